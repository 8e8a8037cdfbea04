import numpy as np
import pandas as pd
import pytest

from inducta import behavior, functions, study, workflows
from inducta.behavior.drawings import learners
from inducta.behavior.drawings.interpolation import interpolate
from inducta.behavior.paradigm import find_paradigm
from inducta.behavior.trials import from_tables

X, Y, AT = np.linspace(0, 1, 5), np.array([0, 0.9, 1.0, 1.2, 2]), np.linspace(0.1, 3, 7)
PERIOD, WEIGHT, SCALE = 1.25 * learners.PERIODS[3], learners.WEIGHTS[4], learners.SCALES[9]
SLOW = functions.Matern(order=2)


@pytest.mark.parametrize(
    ("name", "values", "kernel"),
    [
        (
            "smooth",
            {"length_scale": SCALE, "straightening": 0},
            functions.Matern(order=2, length_scale=SCALE),
        ),
        (
            "spectral",
            {"length_scale": SCALE, "cycle": WEIGHT, "period": PERIOD / 1.25},
            functions.SquaredExponential(length_scale=SCALE)
            + functions.SpectralMixture(
                frequencies=1 / PERIOD, length_scales=SCALE, variances=WEIGHT
            ),
        ),
        (
            "compositional",
            {"trend": WEIGHT, "cycle": WEIGHT, "period": PERIOD / 1.25},
            SLOW
            + functions.Linear(variance=WEIGHT, center=0.5)
            + functions.Periodic(period=PERIOD, variance=WEIGHT),
        ),
    ],
)
def test_a_learner_draws_its_gps_mean_plus_growth(name, values, kernel):
    beyond = (AT - 1).clip(0)
    rows = {"item": "a", "x": [10 * X + 3] * 7, "y": [Y] * 7, "at": 10 * AT + 3}
    rows = pd.DataFrame(rows | {"beyond": beyond, "unit": 2.0})
    model = behavior.models("drawing")[name]
    trials = {key: column.to_numpy() for key, column in model.prepared(rows).items()}
    response = model(trials, noise_variance=0.01, growth=0.5, jitter=0.3, drift=0.4, **values)
    mean, _ = functions.GP(kernel, noise_variance=0.01, mean=Y.mean()).condition(X, Y).predict(AT)
    np.testing.assert_allclose(response.mean()[0], mean + beyond, atol=1e-8)
    np.testing.assert_allclose(response.sd, 2 * np.sqrt(0.09 + 0.16 * beyond))


def test_interpolation_is_exact_for_a_table_linear_in_the_logarithms():
    a, b, c = np.geomspace(1, 100, 4), np.geomspace(0.1, 1, 3), np.arange(1, 6)
    table = np.log(a)[:, None, None] * c - np.log(b)[:, None]
    by_draw = interpolate(table, [a, b], [np.array([[3], [1e6]]), 0.2], np.array([4, 0]))
    np.testing.assert_allclose(by_draw, np.log([[3], [100]]) * [5, 1] - np.log(0.2))
    runs, places = np.array([[3, 3, 7, 7, 7, 3]]), np.array([4, 0, 1, 4, 2, 2])
    alone = [
        interpolate(table, [a, b], [v, 0.2], [i]).item()
        for v, i in zip(runs[0], places, strict=True)
    ]
    assert interpolate(table, [a, b], [runs, 0.2], places)[0].tolist() == alone
    by_row = interpolate(table, [a, b], [np.array([[3, 7]]), 0.2], np.array([4, 0]))
    np.testing.assert_allclose(by_row, np.log([[3, 7]]) * [5, 1] - np.log(0.2))


def test_a_cycle_in_the_points_sets_the_period():
    x = np.linspace(0, 1, 30)
    assert learners.Sketch(x, np.sin(x * 2 * np.pi / 0.3), x).period == pytest.approx(0.3, rel=0.03)
    assert learners.Sketch(x, x**2, x).period == pytest.approx(30 / 29)


def test_each_persons_kernel_is_recovered():
    design = study.make_design("drawing", trials=6, n=[12], region=["inside"], attention_checks=0)
    own = pd.DataFrame({"participant": range(1, 7), "length_scale": [0.1, 1.5] * 3})
    smooth = behavior.models("drawing")["smooth"].fix(straightening=0, growth=0, drift=0)
    paradigm = find_paradigm("drawing")
    cohort = workflows.simulate(design, participants=6, account=smooth).data
    rows = paradigm.response_rows(from_tables(paradigm, cohort, cohort.trials))[0]
    own["participant"] = rows["participant"].unique()
    rows = smooth.simulate(rows, values=own.assign(noise_variance=0.03, jitter=0.05), rng=0)
    points = cohort.points.query("kind == 'shown'").merge(
        cohort.trials[["participant", "trial", "item"]]
    )
    drawn = rows[["participant", "item"]].assign(x=rows["at"], y=rows["drawn"])
    fit = behavior.fit_drawings(points, drawn, by="participant").models.fits["smooth"]
    scales = fit.individuals.query("parameter == 'length_scale'")["estimate"].to_numpy()
    assert scales[::2].max() < 0.3 < scales[1::2].min()
