"""The prediction task: do people choose the more predictable function, and err like the model?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from inducta.behavior import individuals, regression
from inducta.behavior.columns import cells, with_points, without_arrays
from inducta.behavior.displays import Displays, Process, with_process
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting
from inducta.behavior.individuals import MeanTest, mean_test
from inducta.behavior.paradigm import Cells, Found
from inducta.behavior.prediction.models import SIDES, chosen, with_errors
from inducta.display import Block, Table, Verdict
from inducta.errors import InputError
from inducta.report.rounding import decimals, p_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section

_TIE = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class PredictionAnalysis(Findings):
    """Choices between two functions, and predictions of the one chosen.

    Attributes:
        tests: Means over participants. `choice` is the share of choices of the function with the
            lower error by Eq. 6, tested against one half in a logistic mixed model. `error` is
            the correlation of the absolute error with the model's standard deviation, and
            `prediction` that of the prediction with the model's mean.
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

    def headlines(self) -> list[str | Verdict]:
        rule = [individuals.VERDICT_RULE] if self.verdicts else []
        return [*self.verdicts, *rule, *self.notes]

    def sections(self) -> list[Section]:
        from inducta.behavior.prediction.report import prediction_sections

        return prediction_sections(self)

    def plot(self) -> Figure:
        """Choices against the difference in predictability, and errors against the model's."""
        from inducta.behavior.prediction.figures import predictions_figure

        return predictions_figure(self)


def outcomes(trials: Cells) -> dict[str, np.ndarray]:
    """Whether the more predictable function was chosen (NaN in a tie), and the absolute error."""
    a, b = (np.asarray(trials[f"{side}_error"]) for side in SIDES)
    truth = chosen(trials, "truth") if "a_truth" in trials else trials["truth"]
    better = (np.asarray(trials["choice"]) == "a") == (a < b)
    return {
        "choice accuracy": np.where(_tied(a, b), np.nan, better),
        "absolute error": np.abs(np.asarray(trials["prediction"] - truth)),
    }


class _Tests:
    """The three measures of `PredictionAnalysis`, for participants numbered `who`."""

    def __init__(self, who: np.ndarray) -> None:
        self.who = who
        self.choices = regression.MixedModel("right", "1 + (1 | participant)", {"participant": who})

    def __call__(
        self, trials: Cells, mean: np.ndarray, sd: np.ndarray
    ) -> tuple[dict[str, np.ndarray], dict[str, MeanTest]]:
        """Each participant's values, and the test of each measure."""
        right, error = outcomes(trials).values()
        own = {
            "choice": individuals.means(self.who, right),
            "error": individuals.correlations(self.who, error, sd),
            "prediction": individuals.correlations(self.who, trials["prediction"], mean),
        }
        tests = {name: mean_test(v, 0.5 if name == "choice" else 0.0) for name, v in own.items()}
        share = tests["choice"]
        # Choices that all go one way have infinite log odds, and the test of shares stands.
        if share.participants > 1 and 0 < share.mean < 1:
            odds = regression.coefficients(self.choices.fit(right)).iloc[0]
            tests["choice"] = share._replace(t=odds["t"], p=odds["p"])
        return own, tests


def power_tests(trials: pd.DataFrame) -> Callable[[Cells], Found]:
    """The tests of the analysis, for `power`."""
    run = _Tests(pd.factorize(trials["participant"])[0])

    def test(cohort: Cells) -> Found:
        tests = run(cohort, chosen(cohort, "mean"), chosen(cohort, "sd"))[1]
        return {name: (found.mean, found.p) for name, found in tests.items()}

    return test


def by_side(trials: pd.DataFrame) -> pd.DataFrame:
    """Split each trial's points into `a_x`, `a_y`, `b_x` and `b_y`, by the column `function`."""
    if "function" not in trials:
        return trials
    split = {
        f"{side}_{name}": cells(
            [v[f == side] for v, f in zip(trials[name], trials["function"], strict=True)]
        )
        for side in SIDES
        for name in "xy"
    }
    return trials.drop(columns=["function", "x", "y"]).assign(**split)


def analyze_predictions(
    trials: pd.DataFrame, points: pd.DataFrame | None = None, *, process: Process | None = None
) -> PredictionAnalysis:
    """Analyse choices between two functions, and predictions of the one chosen.

    Args:
        trials: Complete rows of `participant`, `choice` (a or b), `target`, `truth`, `prediction`,
            and for each function `a_n`, `a_s` and `a_noise`, or the same for b.
        points: The `x` and `y` shown, by `participant`, `trial` and `function`.
        process: The input density and the length scale, if they are not the paper's.

    Returns:
        The tests, and the errors inside and outside the points.

    Example:
        >>> from inducta import behavior, study, workflows
        >>> data = workflows.simulate(study.make_design("prediction"), participants=5).data
        >>> list(behavior.analyze_predictions(data.trials, data.points).tests.index)
        ['choice', 'error', 'prediction']
    """
    if points is not None:
        trials = by_side(with_points(trials, points))
    for side in SIDES:
        trials = with_process(trials, process or Process(), f"{side}_")
    return analyze(trials)


def analyze(trials: pd.DataFrame, fitting: Fitting | None = None) -> PredictionAnalysis:
    """The analysis of a table of trials."""
    if not trials["choice"].isin(SIDES).all():
        raise InputError("Every choice must be a or b.")
    known = [name for name in ("gp", "x", "y") if f"a_{name}" in trials and f"b_{name}" in trials]
    shown = Displays.of(
        trials[["density"]].assign(**{name: chosen(trials, name) for name in known})
    )
    targets = trials["target"].to_numpy(float)
    forecast = shown.forecast(targets)
    inside = [x[0] <= target <= x[-1] for x, target in zip(shown.x, targets, strict=True)]
    trials = without_arrays(with_errors(trials)).drop(columns="unit")
    trials = trials.assign(
        region=np.where(inside, "inside", "outside"),
        model_mean=forecast["mean"],
        model_sd=forecast["sd"],
    )
    who, names = pd.factorize(trials["participant"], sort=True)
    own, tests = _Tests(who)(trials, forecast["mean"], forecast["sd"])
    notes = []
    if shown.y is None:
        del own["prediction"], tests["prediction"]
        notes.append("Without the points shown, the model's own predictions are unknown.")
    if ties := int(_tied(trials["a_error"], trials["b_error"]).sum()):
        notes.append(f"Pairs of equally predictable functions, left out of the choices: {ties:,}.")
    choice, error = tests["choice"], tests["error"]
    verdicts = [
        Verdict.of(
            "Participants choose the more predictable function.",
            f"Of their choices, {choice.mean:.0%} go to the one on which an ideal learner errs "
            f"less, where chance is 50% ({p_words(choice.p)}).",
            [choice.above],
        ),
        Verdict.of(
            "Their error follows the ideal learner's.",
            f"Absolute error against the standard deviation that it expects: {error.words()}.",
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
