"""The prediction task: do people choose the more predictable function, and err like the model?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from inducta.behavior import individuals
from inducta.behavior.displays import Displays, Process
from inducta.behavior.individuals import MeanTest, mean_test
from inducta.display import Block, Result, Table, Verdict
from inducta.report.rounding import decimals, p_words

SIDES = ("a", "b")
_FACTORS = ("n", "s", "noise", "kernel", "inputs")
_TIE = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class PredictionAnalysis(Result):
    """Choices between two functions, and predictions of the one chosen.

    Attributes:
        tests: Means over participants. `choice` is the share of choices of the function with the
            lower error by Eq. 6, tested against one half. `error` is the correlation of the
            absolute error with the model's standard deviation, and `prediction` that of the
            prediction with the model's mean.
        by_participant: Each participant's value of those.
        preferences: The share of choices that go one way, among pairs that differ in that way.
        regions: Root-mean-square errors inside and outside the points: the `participants'`, the
            `model`'s on the same trials, and the one it `expected`; and their correlation test.
        verdicts: On the choices and on the errors.
        notes: What was left out, in sentences.
    """

    tests: pd.DataFrame
    by_participant: pd.DataFrame
    preferences: pd.DataFrame
    regions: pd.DataFrame
    verdicts: list[Verdict]
    notes: list[str]
    _trials: pd.DataFrame

    @property
    def trials(self) -> pd.DataFrame:
        """The trials analysed, with `a_error`, `b_error`, `model_mean` and `model_sd`."""
        return self._trials

    def summary(self) -> list[Block]:
        errors = self.regions[["participants", "model", "expected"]].map(decimals, digits=3)
        return [
            *individuals.verdict_lines(self.verdicts),
            Table.from_frame(errors, title="Root-mean-square error of the predictions"),
            *self.notes,
        ]


def forecast(displays: Displays, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The model's mean and standard deviation at each target. The mean needs the outputs."""
    outputs = displays.y or [np.zeros(len(x)) for x in displays.x]
    trials = zip(displays.gps, displays.x, outputs, targets, strict=True)
    mean, variance = np.array([gp.condition(x, y).predict([t]) for gp, x, y, t in trials]).T[0]
    return (mean if displays.y else np.full(len(mean), np.nan)), np.sqrt(variance.clip(0))


def measures(who: np.ndarray, trials: pd.DataFrame | dict) -> dict[str, np.ndarray]:
    """Each participant's `choice`, `error` and `prediction`, as `PredictionAnalysis` has them."""
    a, b, prediction = (np.asarray(trials[name]) for name in ("a_error", "b_error", "prediction"))
    better = np.where(_tied(a, b), np.nan, (np.asarray(trials["choice"]) == "a") == (a < b))
    return {
        "choice": individuals.means(who, better),
        "error": individuals.correlations(
            who, abs(prediction - trials["truth"]), trials["model_sd"]
        ),
        "prediction": individuals.correlations(who, prediction, trials["model_mean"]),
    }


def tests_of(own: dict[str, np.ndarray]) -> dict[str, MeanTest]:
    """The test of each measure."""
    return {name: mean_test(values, 0.5 * (name == "choice")) for name, values in own.items()}


def analyze_predictions(
    trials: pd.DataFrame, points: pd.DataFrame | None = None, *, process: Process | None = None
) -> PredictionAnalysis:
    """Analyse complete rows of `participant`, `choice` (a or b), `target`, `truth`, `prediction`.

    Each function has the columns `a_n`, `a_s` and `a_noise`, or the same for b. `points` holds the
    `x` and `y` shown, by `participant`, `trial` and `function`.
    """
    process, first = process or Process(), (trials["choice"] == "a").to_numpy()
    a, b = (_side(trials, points, side, process) for side in SIDES)

    shown = a.where(first, b)
    targets = trials["target"].to_numpy(float)
    mean, sd = forecast(shown, targets)
    inside = [x[0] <= target <= x[-1] for x, target in zip(shown.x, targets, strict=True)]
    trials = trials.assign(
        region=np.where(inside, "inside", "outside"),
        a_error=a.eq6,
        b_error=b.eq6,
        model_mean=mean,
        model_sd=sd,
    )
    who, names = pd.factorize(trials["participant"], sort=True)
    own = measures(who, trials)
    notes = sorted(a.notes | b.notes)
    if points is None:
        del own["prediction"]
        notes.append("Without the points shown, the model's own predictions are unknown.")
    if ties := int(_tied(a.eq6, b.eq6).sum()):
        notes.append(f"Pairs of equally predictable functions, left out of the choices: {ties:,}.")
    tests = tests_of(own)
    choice, error = tests["choice"], tests["error"]
    verdicts = [
        Verdict.of(
            "Participants choose the more predictable function.",
            f"Of their choices, {choice.mean:.0%} go to the lower error by Eq. 6, where chance is "
            f"50% ({p_words(choice.p)}).",
            [choice.above],
        ),
        Verdict.of(
            "Their error follows the model's.",
            f"Absolute error against the model's standard deviation: {error.words()}.",
            [error.above],
        ),
    ]
    verdicts = [
        v for v, test in zip(verdicts, (choice, error), strict=True) if test.participants > 1
    ]
    if len(verdicts) < 2:
        notes.append(
            "A verdict takes two participants, and trials that differ in the model's error."
        )
    return PredictionAnalysis(
        tests=individuals.tests_frame(tests, "measure"),
        by_participant=pd.DataFrame(own, pd.Index(names, name="participant")),
        preferences=_preferences(trials, who),
        regions=_regions(trials, who),
        verdicts=verdicts,
        notes=notes,
        _trials=trials,
    )


def _tied(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(a - b) <= _TIE * np.maximum(a, b)


def _side(
    trials: pd.DataFrame, points: pd.DataFrame | None, side: str, process: Process
) -> Displays:
    factors = {name: trials[f"{side}_{name}"] for name in _FACTORS if f"{side}_{name}" in trials}
    keys = {name: trials[name] for name in ("participant", "trial") if name in trials}
    own = None if points is None else points[points["function"] == side]
    return Displays.of(pd.DataFrame(keys | factors), own, process)


def _preferences(trials: pd.DataFrame, who: np.ndarray) -> pd.DataFrame:
    n, s, noise = (
        np.sign((trials[f"a_{name}"] - trials[f"b_{name}"]).to_numpy(float, na_value=0.0))
        for name in ("n", "s", "noise")
    )
    ways = {
        "the smoother": s,
        "the less noisy": -noise,
        "the one with more points": n,
        "the smoother, when it is also noisier": np.where(s == noise, s, 0),
    }
    picked = np.where(trials["choice"] == "a", 1, -1)
    lower = np.sign(trials["b_error"] - trials["a_error"]).to_numpy()
    ways = {name: way for name, way in ways.items() if way.any()}

    def shares(way: np.ndarray, choices: np.ndarray) -> np.ndarray:
        return individuals.means(who, np.where(way == 0, np.nan, way == choices))

    tests = {name: mean_test(shares(way, picked), 0.5) for name, way in ways.items()}
    model = [np.nanmean(shares(way, lower)) for way in ways.values()]
    return individuals.tests_frame(tests, "choice of").assign(model=model)


def _regions(trials: pd.DataFrame, who: np.ndarray) -> pd.DataFrame:
    rows = {}
    for region, at in trials.groupby("region").indices.items():
        part = trials.iloc[at]
        misses = [part["prediction"] - part["truth"], part["model_mean"] - part["truth"]]
        test = mean_test(individuals.correlations(who[at], misses[0].abs(), part["model_sd"]))
        errors = [np.sqrt((values**2).mean()) for values in (*misses, part["model_sd"])]
        rows[region] = (len(part), *errors, test.mean, test.p)
    columns = ["trials", "participants", "model", "expected", "r", "p"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="region"), columns)
