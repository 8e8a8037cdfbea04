import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from inducta import InputError, modeling, tables
from tests.modeling.examples import design, level, threshold

INTERVAL = ["estimate", "lower", "upper"]


@modeling.model(response="yes", rate=modeling.Between(0, 1))
def coin(trials, rate):
    return modeling.Bernoulli(rate)


def quantiles(grid, density):
    return np.interp([0.5, 0.025, 0.975], (density.cumsum() - density / 2) / density.sum(), grid)


def test_a_pooled_fit_matches_quadrature():
    logit = np.linspace(-6, 6, 2001)
    exact = expit(
        quantiles(logit, stats.norm.pdf(logit, 0, 1.5) * stats.binom.pmf(9, 40, expit(logit)))
    )
    fit = modeling.fit(coin, {"yes": [1] * 9 + [0] * 31})
    assert fit.population.loc["rate", INTERVAL].tolist() == pytest.approx(exact, abs=0.006)
    assert fit.individuals.empty


def test_counts_fit_as_single_answers_do():
    counts = modeling.Model(
        lambda trials, rate: modeling.Binomial(rate, trials["n"]),
        response="yes",
        parameters=coin.parameters,
    )
    fit = modeling.fit(counts, {"yes": [4, 5], "n": [10, 30]})
    single = modeling.fit(coin, {"yes": [1] * 9 + [0] * 31})
    assert fit.population.to_numpy() == pytest.approx(single.population.to_numpy())
    assert fit.responses == 40


def test_a_fit_by_participant_matches_the_exact_hierarchical_posterior():
    data = level.simulate(design(12, 4), values={"level": 1}, spread={"level": 0.8}, rng=0)
    means = data.groupby("participant")["y"].mean().to_numpy()
    μ, σ = np.meshgrid(np.linspace(-2, 4, 301), np.linspace(0.005, 4, 400), indexing="ij")
    joint = stats.norm.pdf(μ, 0, 2) * stats.norm.pdf(σ, 0, 1.2)
    joint *= stats.norm.pdf(means[:, None, None], μ, np.sqrt(σ**2 + 0.25)).prod(axis=0)
    fit = modeling.fit(level, data)
    exact = [*quantiles(μ[:, 0], joint.sum(axis=1)), *quantiles(σ[0], joint.sum(axis=0))]
    assert fit.population.loc["level"].tolist() == pytest.approx(exact, abs=0.04)
    trust = σ**2 / (σ**2 + 0.25)
    people = [(joint * (μ + trust * (mean - μ))).sum() / joint.sum() for mean in means]
    assert fit.individuals["estimate"].tolist() == pytest.approx(people, abs=0.12)  # ¼ of an SD
    assert fit.predict(data)[::4] == pytest.approx(people, abs=0.15)
    assert fit.predict({"participant": ["new"]}) == pytest.approx([exact[0]], abs=0.04)


def test_intervals_hold_peoples_values():
    found = modeling.recover(threshold, design(30, 80), repeats=4, workers=1)
    assert 0.9 < found.parameters["coverage"].mean() < 0.99
    assert found.parameters.loc[("threshold", "bias"), "correlation"] > 0.85


@pytest.mark.parametrize("within", [False, True])
def test_a_difference_agrees_with_the_t_test(within):
    trials = design(60, 20)
    trials["group"] = np.where((trials.index if within else trials["participant"]) % 2, "b", "a")
    data = level.simulate(trials, values={"level": {"a": 0, "b": 0.3}}, condition="group", rng=1)
    means = data.groupby(["group", "participant"])["y"].mean()
    test = (stats.ttest_rel if within else stats.ttest_ind)(means["b"], means["a"])
    found = modeling.fit(level, data, condition="group").differences.iloc[0]
    assert (found["condition"], found["reference"]) == ("b", "a")
    assert (found["lower"], found["upper"]) == pytest.approx(test.confidence_interval(), abs=0.025)
    assert stats.norm.isf(found["p"] / 2) == pytest.approx(
        stats.norm.isf(test.pvalue / 2), abs=0.25
    )


def test_a_shared_parameter_is_fitted_beside_personal_ones():
    @modeling.model(response="y", level=modeling.Real(), slope=modeling.Real(shared=True))
    def line(trials, level, slope):
        return modeling.Normal(level + slope * trials["x"], 1.0)

    data = line.simulate(design(60, 30), values={"slope": 0.7}, rng=0)
    x, y = (data[k] - data.groupby("participant")[k].transform("mean") for k in "xy")
    expected = x @ y / (x @ x) + np.array([0, -1.96, 1.96]) / math.sqrt(x @ x)
    slope = modeling.fit(line, data).population.loc["slope"]
    assert slope[INTERVAL].tolist() == pytest.approx(expected, abs=0.005)
    assert slope["spread"] == 0


def test_values_far_from_the_prior_are_found():
    data = level.simulate(design(20, 10), values={"level": 300}, spread={"level": 40}, rng=0)
    fit, means = modeling.fit(level, data), data.groupby("participant")["y"].mean()
    assert fit.individuals["estimate"].tolist() == pytest.approx(means.tolist(), abs=0.2)
    assert fit.population.loc["level", "estimate"] == pytest.approx(means.mean(), abs=2)
    assert fit.population.loc["level", "spread"] == pytest.approx(means.std(), rel=0.2)


def test_a_function_of_single_numbers_gives_the_same_fit():
    def plain(trials, rate):
        return modeling.Bernoulli([rate if rate > 0 else 0 for _ in trials["x"]])

    data = coin.simulate(design(4, 10), rng=0)
    slow = modeling.fit(modeling.Model(plain, response="yes", parameters=coin.parameters), data)
    pd.testing.assert_frame_equal(slow.population, modeling.fit(coin, data).population)


def test_what_is_not_identified_is_said():
    @modeling.model(response="y", a=modeling.Real(), b=modeling.Real(), idle=modeling.Real())
    def muddled(trials, a, b, idle):
        return modeling.Normal(a + b, 1.0)

    for by in ("participant", None):
        notes = " ".join(modeling.fit(muddled, level.simulate(design(20, 20), rng=0), by=by).notes)
        assert "a, b and idle are not identified" in notes
        assert "a and b are not identified separately" in notes


def test_mirror_solutions_are_not_trusted():
    @modeling.model(response="y", root=modeling.Real())
    def square(trials, root):
        return modeling.Normal(root**2, 1.0)

    data = level.simulate(design(10, 50), values={"level": 4}, rng=0)
    for by in ("participant", None):
        fit = modeling.fit(square, data, by=by)
        assert not fit.trusted
        assert "mirror image in root" in fit.notes[0]


def test_exchangeable_parameters_are_named():
    @modeling.model(response="y", a=modeling.Positive(), b=modeling.Positive(), c=modeling.Real())
    def decays(trials, a, b, c):
        t = abs(trials["x"])
        return modeling.Normal(np.exp(-a * t) + np.exp(-b * t) + c, 0.05)

    data = decays.simulate(design(6, 60), values={"a": 0.3, "b": 4}, rng=0)
    assert "mirror image in a and b," in " ".join(modeling.fit(decays, data).notes)


def test_a_rare_events_long_tail_matches_quadrature():
    """With few events the median may be far smaller, if the spread is larger."""
    events = np.array([0] * 14 + [1] * 4 + [2, 3])
    data = design(20, 25).assign(yes=(np.arange(25) < events[:, None]).ravel())
    μ, σ = np.meshgrid(np.linspace(-8, 0, 201), np.linspace(0.01, 4, 100), indexing="ij")
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    rates = expit(μ[..., None] + σ[..., None] * nodes)
    centred = modeling.Model(
        coin.function, response="yes", parameters={"rate": modeling.Between(0, 1, typical=0.03)}
    )
    joint = stats.norm.pdf(μ, math.log(0.03 / 0.97), 1.5) * stats.norm.pdf(σ, 0, 0.9)
    for count, people in enumerate(np.bincount(events)):
        joint *= (stats.binom.pmf(count, 25, rates) @ weights) ** people
    found = modeling.fit(centred, data).population.loc["rate", INTERVAL].to_numpy(float)
    exact = quantiles(μ[:, 0], joint.sum(axis=1))
    assert np.log(found / (1 - found)) == pytest.approx(exact, abs=0.06)


def test_a_code_for_missing_in_a_stimulus_is_refused(tmp_path):
    data = threshold.simulate(design(4, 20), rng=0)
    data.loc[30, "x"] = -99
    data.to_csv(tmp_path / "trials.csv", index=False)
    with pytest.raises(InputError, match=r"^x is -99 in row 32"):
        modeling.fit(threshold, tables.read_table(tmp_path / "trials.csv"))
    assert modeling.fit(coin, tables.read_table(tmp_path / "trials.csv")).trusted


def test_a_model_that_reads_one_value_a_draw_is_searched_person_by_person():
    def line(first):
        def function(trials, a, b):
            return modeling.Normal((a[:, :1] if first else a) + b * trials["x"], 0.02)

        real = modeling.Real()
        return modeling.Model(function, response="y", parameters={"a": real, "b": real})

    data = line(False).simulate(design(12, 40), rng=0)
    least_squares = [np.polyfit(p["x"], p["y"], 1)[::-1] for _, p in data.groupby("participant")]
    for first in (False, True):
        found = modeling.fit(line(first), data).individuals["estimate"].to_numpy()
        assert found == pytest.approx(np.ravel(least_squares), abs=0.002)


def test_a_fit_describes_and_draws_itself():
    data = threshold.simulate(design(8, 30), rng=0).astype({"yes": float})
    data.loc[3, "yes"] = np.nan
    fit = modeling.fit(threshold, data)
    assert "239 responses of 8 participants" in str(fit)
    assert "simulated" in str(fit)
    assert "Left out row 3: there is no response to score." in str(fit)
    assert json.loads(json.dumps(fit.to_dict()))["population"][0]["parameter"] == "lapse"
    figure = fit.plot("x")
    assert figure.get_suptitle() == "Simulated participants"
    assert [axes.get_title("left") for axes in figure.axes][2:] == ["lapse", "slope", "bias"]
    with pytest.raises(InputError, match="mix simulated and real"):
        modeling.fit(threshold, data.assign(simulated=data.index < 30))


@pytest.mark.parametrize(("fitted", "asked"), [("P1", "p1"), (7, "7"), ("7", 7.0), ("12", "１２")])
def test_a_participant_is_known_again_however_the_id_is_typed(fitted, asked):
    data = {"participant": [fitted] * 40 + [98] * 40 + [99] * 40, "yes": [1] * 40 + [0] * 80}
    fit = modeling.fit(coin, data)
    assert fit.predict({"participant": [asked]})[0] > 0.9
    assert fit.predict({"participant": ["new"]})[0] < 0.7
