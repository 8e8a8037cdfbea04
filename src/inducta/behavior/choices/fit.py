"""Predict which of two values people choose for a function, from a GP's posterior."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inducta import modeling, tables
from inducta.behavior.choices import columns
from inducta.behavior.choices.models import CONSTANT, MAIN, MODELS
from inducta.behavior.columns import PEOPLE, read_columns, reading
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting, ModelFit, own_fits
from inducta.checks import Seed
from inducta.display import Block, Table, Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section


@dataclass(frozen=True, repr=False, eq=False)
class ChoiceFit(Findings):
    """How well a GP's posterior predicts two-choice accuracy.

    Attributes:
        conditions: By condition, the `correlation` over its cells between accuracy and mean log
            posterior variance, and the fitted `attention`, `response_sd` (as a share of the gap
            between the options) and `variance_weight`.
        scores: By model, the held-out `log_likelihood` per trial, the `gain` over a constant
            rate, and the gain's standard error `se` over participants.
        participants: Each participant's trials and held-out log-likelihood under each model.
        cells: By condition, n, length_scale and (if given) near: trials, accuracy,
            log_variance and the held-out `predicted` accuracy.
        folds: The number of folds.
        models: The comparison in full, and the fits with their intervals.
    """

    conditions: pd.DataFrame
    scores: pd.DataFrame
    participants: pd.DataFrame
    cells: pd.DataFrame
    folds: int
    models: ModelFit

    def headlines(self) -> list[str | Verdict]:
        return self.models.headlines()

    def summary(self) -> list[Block]:
        return [
            f"{self.participants['trials'].sum():,} choices of {len(self.participants):,} "
            "participants. The correlation is between accuracy and mean log posterior variance, "
            "over cells.",
            Table.from_frame(self.conditions[["cells", "correlation"]].round(3)),
            *self.models.summary(),
        ]

    def plot(self) -> Figure:
        """Each cell's accuracy against its posterior variance, and against the prediction."""
        from inducta.behavior.choices.figures import choices_figure

        return choices_figure(self)

    def sections(self) -> list[Section]:
        from inducta.report.page import Plate, Section, Sheet

        caption = "Each dot is a cell: one number of points, length scale and distance."
        cells = Sheet("cells", self.cells, "The cells", folded=True)
        accuracy = Section("Accuracy", [Plate("accuracy", self.plot(), caption), cells])
        return [accuracy, *self.models.sections()]


def fit_choices(
    points: Any,
    trials: Any,
    *,
    noise_variance: float = 0.01,
    by: str | None = None,
    folds: int = 5,
    rng: Seed = 0,
) -> ChoiceFit:
    """Fit P(correct) = ½ + attention · (Φ(m / √(response_sd² + variance_weight · v)) − ½).

    m is how far the posterior mean at `x_target` lies from the options' midpoint toward the right
    one, and v the posterior variance, both in units of the gap between the options. The GP has a
    squared-exponential kernel of variance 1. Each condition has its own parameters.

    Args:
        points: What was shown: stimulus, x, y.
        trials: participant, stimulus, length_scale, x_target, y_right, y_wrong, correct (0 or 1),
            and optionally condition and near.
        noise_variance: The GP's noise variance.
        by: "participant" fits each person's own values.
        folds: Groups of participants to hold out in turn.
        rng: Deals them into the folds.

    Returns:
        The parameters, and the held-out scores of the GP and four simpler models.

    Example:
        >>> from inducta import behavior
        >>> points = {"stimulus": [1, 1], "x": [0, 1], "y": [0.2, 0.6]}
        >>> trials = {"participant": [1, 1, 2, 2], "correct": [1, 0, 1, 1], "x_target": 0.5}
        >>> trials |= {"stimulus": 1, "length_scale": 1, "y_right": 0.4, "y_wrong": -0.4}
        >>> len(behavior.fit_choices(points, trials).scores)
        5
    """
    joined = columns.join(tables.as_frame(points), tables.as_frame(trials))
    with reading("trials"):
        table = read_columns(joined, PEOPLE | columns.COLUMNS)
        table = columns.complete(table, None, noise_variance=noise_variance)[0]
    return fit(table, Fitting(by=by, folds=folds, rng=rng))


def fit(trials: pd.DataFrame, fitting: Fitting) -> ChoiceFit:
    """The fit to a table of trials."""
    tables.find_column(trials, "participant")
    if "condition" not in trials:
        trials = trials.assign(condition="all")
    entries = fitting.beside(MODELS)
    if fitting.by:
        entries[f"{MAIN}, pooled"] = MODELS[MAIN].pooled()
    comparison = fitting.compare(entries, trials, "participant", condition="condition")
    main = fitting.fit(MODELS[MAIN], trials)

    held_out = comparison.predictions["predicted"][comparison.predictions["model"] == MAIN]
    cells = _cells(trials.assign(predicted=held_out.to_numpy()))
    conditions = pd.DataFrame(
        [(len(part), _correlation(part)) for _, part in cells.groupby("condition")],
        pd.Index(sorted(cells["condition"].unique()), name="condition"),
        ["cells", "correlation"],
    )
    count = trials.groupby("participant").size()
    assert comparison.participants is not None
    each = comparison.participants.div(count, axis=0).rename_axis(columns=None)
    gains = each.sub(each[CONSTANT], axis=0)
    scores = {"log_likelihood": each.mean(), "gain": gains.mean(), "se": gains.sem()}
    each.insert(0, "trials", count)
    return ChoiceFit(
        conditions=conditions.assign(**_by_condition(main)),
        scores=pd.DataFrame(scores).rename_axis("model"),
        participants=each,
        cells=cells,
        folds=comparison.folds["fold"].nunique(),
        models=ModelFit({"correct": comparison}, own_fits(fitting, trials) | {MAIN: main}),
    )


def _by_condition(fit: modeling.Fit) -> dict[str, Any]:
    estimates = fit.population["estimate"]
    return {name: estimates[name] for name in MODELS[MAIN].parameters}


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    keys = [name for name in ("condition", "n", "length_scale", "near") if name in table]
    return (
        table.assign(log_variance=np.log(table["variance"]))
        .groupby(keys, as_index=False)
        .agg(
            trials=("correct", "size"),
            accuracy=("correct", "mean"),
            log_variance=("log_variance", "mean"),
            predicted=("predicted", "mean"),
        )
    )


def _correlation(cells: pd.DataFrame) -> float | None:
    pair = cells[["accuracy", "log_variance"]]
    return pair.corr().iloc[0, 1] if len(pair) > 2 and pair.nunique().min() > 1 else None
