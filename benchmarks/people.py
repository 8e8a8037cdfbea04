"""The speed of fitting models to people, on simulated responses shaped like the public data."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.harness import Call, Contest, Scaling, best_time


def _numbers(sets: int) -> list[Any]:
    from benchmarks.people_simulated import questions
    from inducta import behavior

    return [behavior.human_numbers().simulate(questions(sets), people=11, rng=0)]


def _choices(people: int) -> list[Any]:
    from benchmarks.people_simulated import choices

    return list(choices(people, stimuli=4 * people))


def _drawings(people: int) -> list[Any]:
    from benchmarks.people_simulated import drawings

    return list(drawings(people))


def _forecasts(people: int) -> list[Any]:
    from benchmarks.people_simulated import forecasts

    return list(forecasts(people))


def contests() -> Iterator[Contest]:
    import numpy as np
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF

    from inducta import behavior

    folds = partial(behavior.cross_validate_numbers, *_numbers(255), workers=1)
    yield Contest(
        "Five folds of the number model and its seven rivals, 255 example sets",
        best_time(folds),
        note="One core.",
    )

    points, trials = _choices(200)
    problems = trials.drop_duplicates("stimulus").set_index("stimulus")

    def variances() -> dict[float, float]:
        found = {}
        for stimulus, seen in points.groupby("stimulus"):
            problem = problems.loc[stimulus]
            gp = GaussianProcessRegressor(RBF(problem["length_scale"]), alpha=0.01, optimizer=None)
            gp.fit(seen[["x"]].to_numpy(), seen["y"].to_numpy())
            found[stimulus] = gp.predict([[problem["x_target"]]], return_std=True)[1].item() ** 2
        return found

    cells = behavior.fit_choices(points, trials).cells
    ours = np.average(cells["log_variance"], weights=cells["trials"])
    np.testing.assert_allclose(ours, np.log(trials["stimulus"].map(variances())).mean())
    yield Contest(
        "Fit and cross-validate 40,000 choices on 800 stimuli",
        best_time(partial(behavior.fit_choices, points, trials)),
        peers={"scikit-learn": best_time(variances)},
        targets={"scikit-learn": 2},
        note="scikit-learn computes the 800 posteriors and fits nothing.",
    )


def _call(name: str, tables: Callable[[int], list[Any]], size: int) -> Call:
    from inducta import behavior

    return partial(getattr(behavior, name), *tables(size))


def _command(name: str, tables: Callable[[int], list[Any]], size: int) -> list[str]:
    files = {f"table{i}.csv": table for i, table in enumerate(tables(size))}
    for file, table in files.items():
        table.to_csv(file, index=False, float_format="%.6f")
    return ["fit", *name.split(), *files]


def _p_yes(examples: int) -> Call:
    from inducta import behavior

    return lambda: behavior.human_numbers().p_yes(range(2, 2 * examples + 1, 2))


_SETS, _PEOPLE = ("example sets", (8, 255, 2550)), ("participants", (10, 200, 2000))
SCALING = [
    Scaling("human_numbers().p_yes", "examples", (1, 4, 40), _p_yes),
    Scaling("behavior.fit_numbers", *_SETS, partial(_call, "fit_numbers", _numbers)),
    Scaling(
        "inducta fit numbers --folds 2", *_SETS, partial(_command, "numbers --folds 2", _numbers)
    ),
    Scaling("behavior.fit_choices", *_PEOPLE, partial(_call, "fit_choices", _choices)),
    Scaling("inducta fit choices", *_PEOPLE, partial(_command, "choices", _choices)),
    Scaling("behavior.fit_drawings", *_PEOPLE, partial(_call, "fit_drawings", _drawings)),
    Scaling("inducta fit drawings", *_PEOPLE, partial(_command, "drawings", _drawings)),
    Scaling("inducta fit drawings, outside", *_PEOPLE, partial(_command, "drawings", _forecasts)),
]
