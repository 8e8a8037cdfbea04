"""Fit the kernel that people draw with, and compare it with other ways to draw a curve."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.behavior.drawings import columns
from inducta.behavior.drawings.individuals import fit_individuals
from inducta.behavior.drawings.inside import fit_inside
from inducta.behavior.drawings.outside import Extrapolation, fit_outside
from inducta.behavior.drawings.plots import at_steps, count_points, read_plots
from inducta.behavior.drawings.scoring import ranking, score_table
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting, ModelFit
from inducta.checks import Seed, whole
from inducta.display import Block, Table, Verdict
from inducta.errors import InputError
from inducta.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class DrawingFit(Findings):
    """The kernel that people draw with, and held-out errors inside and outside the points.

    The attributes from `length_scale` to `curves` are about the mean drawing inside the points.
    They are None or empty if nobody drew there.

    Attributes:
        order: That of the Matérn kernel.
        length_scale: As a share of the range of the points' x.
        noise_variance: As a share of the kernel's variance.
        straightening: Times r² of the points, the weight that a straight line gets.
        scores: By model, `rmse` (the mean over plots) with its 95% interval `low` to `high`, and
            its `excess` over the first model, with `excess_low` and `excess_high`.
        plots: By item, its stimulus, its number of drawings and each model's RMSE.
        curves: item, x, the mean drawing (`drawn`) and the held-out `predicted` one.
        points: item, x, y.
        drawings: Their number.
        drawn_points: How many were scored `inside` and `outside`, and how many were `left_out`.
        outside: For drawings beyond the points: their `scores`, the structure assumed in each of
            the `stimuli`, and their `curves`. None if there are none.
        models: With a fit by participant or models of your own, their comparison and fits.
        regions: Those models' held-out log-likelihood per step, `inside` and `outside`.
    """

    order: int
    length_scale: float | None = None
    noise_variance: float | None = None
    straightening: float | None = None
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    plots: pd.DataFrame = field(default_factory=pd.DataFrame)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    points: pd.DataFrame
    drawings: int
    drawn_points: dict[str, int]
    outside: Extrapolation | None = None
    models: ModelFit | None = None
    regions: pd.DataFrame | None = None

    def headlines(self) -> list[str | Verdict]:
        lines: list[str | Verdict] = [str(block) for block in self._inside()[:1]]
        if self.outside:
            lines.append(self.outside.headline())
        if self.models:
            best = self.models.comparisons["drawn"].conclusion()
            lines.append(f"Scored on each person's drawings by likelihood, {best}")
            lines += self.models.headlines()[1:]
        return lines

    def summary(self) -> list[Block]:
        blocks = [self._counts(), *self._inside()]
        if self.outside:
            blocks += self.outside.summary()
        if self.models:
            blocks += [*self._regions(), *self.models.summary()]
        return blocks

    def plot(self) -> Figure:
        """The models' errors, above the first 48 plots with their mean and predicted drawings."""
        from inducta.behavior.drawings.figures import drawings_figure

        return drawings_figure(self)

    def sections(self) -> list[Section]:
        from inducta.report.page import Item, Plate, Section, Sheet

        caption = "The models' errors, and each plot's mean drawing beside its held-out prediction."
        sections = [Section("Drawings", [self._counts(), Plate("drawings", self.plot(), caption)])]
        if len(self.scores):
            plots = Sheet("plots-inside", self.plots, "The errors on each plot", folded=True)
            sections.append(Section("Inside the points", [*self._inside(), plots]))
        if self.outside:
            stimuli = Sheet("structures", self.outside.stimuli, "Every stimulus", folded=True)
            items: list[Item] = [*self.outside.summary(), stimuli]
            sections.append(Section("Outside the points", items))
        if self.models:
            sections += [Section("Each drawing", [*self._regions()]), *self.models.sections()]
        return sections

    def _counts(self) -> str:
        inside, outside, left_out = self.drawn_points.values()
        text = (
            f"{self.drawings:,} drawings of {self.points['item'].nunique()} plots. Drawn points "
            f"scored: {inside:,} inside the points shown, and {outside:,} outside."
        )
        if left_out:
            text += f" Left out: {left_out:,}, where too few or too short drawings reach."
        return text

    def _inside(self) -> list[Block]:
        if self.scores.empty:
            return []
        stimuli = self.plots["stimulus"].nunique()
        return [
            f"Inside the points, {ranking(self.scores)}",
            score_table(
                self.scores,
                f"Error to the mean drawing inside, each of {stimuli} stimuli held out in turn",
            ),
            f"The Matérn kernel of order {self.order} that comes closest has a length scale of "
            f"{self.length_scale:.2g} × the range of x and a noise variance of "
            f"{self.noise_variance:.2g} × its own. Its curve is moved {self.straightening:.2g} × "
            "r² of the way to a straight line.",
        ]

    def _regions(self) -> list[Block]:
        assert self.regions is not None
        title = "Each person's drawings: held-out log-likelihood per step"
        return [Table.from_frame(self.regions.map("{:.4f}".format), title=title)]


def fit_drawings(
    points: Any, drawings: Any, *, order: int = 2, by: str | None = None, rng: Seed = 0
) -> DrawingFit:
    """Fit the curves that people draw, inside the points and outside them.

    Inside, the mean drawing is (1 − w) · GP mean + w · line, with w = straightening · r² of the
    points. The GP has a Matérn kernel, and the points' mean as its own. The line is the one that
    the eye picks: through the centre, with slope ± sd(y) / sd(x). Outside, smooth, spectral and
    compositional learners are fitted to each stimulus, and scored on held-out participants.

    Args:
        points: What was shown: item, x, y. Items that share a `stimulus` are held out together;
            without that column, so are items whose points differ only in zoom.
        drawings: participant, item, x, y.
        order: That of the Matérn kernel.
        by: "participant" also fits each person's own kernel.
        rng: Seeds the folds and the intervals.

    Returns:
        The kernel, and each model's held-out error.

    Example:
        >>> from inducta import behavior
        >>> points = {"item": [1] * 4 + [2] * 4, "x": [0, 1, 2, 3] * 2}
        >>> points["y"] = [0, 2, 1, 3, 3, 0, 2, 2]
        >>> fit = behavior.fit_drawings(points, points | {"participant": "a"})
        >>> fit.scores["rmse"].idxmin()
        'join the dots'
    """
    joined = columns.join(tables.as_frame(points), tables.as_frame(drawings))
    return fit(columns.complete(joined, None)[0], Fitting(by=by, rng=rng), order=order)


@one_thread()
def fit(
    trials: pd.DataFrame,
    fitting: Fitting,
    *,
    order: Annotated[int, "The order of the Matérn kernel."] = 2,
) -> DrawingFit:
    """The fit to a table of drawings."""
    order, rng = whole("order", order, 1, 10), np.random.default_rng(fitting.rng)
    plots = read_plots(trials)
    fields: dict[str, Any] = {}
    counts = count_points(trials, plots)
    inside = [plot for plot in plots if len(plot.grid)]
    stimuli = len({plot.stimulus for plot in inside})
    outside = [plot for plot in plots if len(plot.beyond)]
    rows = at_steps(trials, outside, inside=False) if outside else None
    if rows is not None and rows["participant"].nunique() > 1:
        fields["outside"] = fit_outside(rows, order, fitting, rng)
    elif stimuli > 1:
        counts |= {"outside": 0, "left_out": counts["left_out"] + counts["outside"]}
    elif stimuli:
        raise InputError("Holding out stimuli needs at least two, and there is one.")
    else:
        raise InputError("Holding out participants needs at least two who draw outside the points.")
    if stimuli > 1:
        fields |= fit_inside(inside, order, rng)
    else:
        counts |= {"inside": 0, "left_out": counts["left_out"] + counts["inside"]}
    if fitting.by or fitting.models or fitting.hold_out:
        rows = at_steps(trials, plots, inside=True)
        fields["models"], fields["regions"] = fit_individuals(rows, order, fitting)
    points = {"item": np.repeat([plot.item for plot in plots], [len(plot.x) for plot in plots])}
    points |= {name: np.concatenate([getattr(plot, name) for plot in plots]) for name in "xy"}
    return DrawingFit(
        order=order,
        points=pd.DataFrame(points),
        drawings=len(trials),
        drawn_points=counts,
        **fields,
    )
