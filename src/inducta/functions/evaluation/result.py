"""What `predictability` and `rank_predictability` return."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from inducta.checks import Array
from inducta.display import Block, Result, plain
from inducta.functions.evaluation import summary, validation
from inducta.functions.evaluation.comparisons import Score
from inducta.functions.evaluation.forecast import Forecast, Groups, SampleSize
from inducta.functions.evaluation.new_rows import NewRows
from inducta.functions.evaluation.score import Interval
from inducta.functions.evaluation.validation import Check
from inducta.functions.regression.findings import Findings
from inducta.functions.regression.predictor import Predictor
from inducta.tables import LeftOut

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.functions.regression.search import Structure


@dataclass(frozen=True)
class Outliers:
    """Rows that are grossly out of line, their y, and the answer without them."""

    rows: list[Any]
    values: list[float]
    score: float
    interval: Interval
    error: float
    target: SampleSize | None


@dataclass(frozen=True, repr=False, eq=False)
class Predictability(Result):
    """How much of a new observation can be predicted, and what more data would buy.

    Intervals are 90%. Errors are root mean squares for a new observation, in y's units.

    Attributes:
        score: 1 − (mean squared error) / Var y for new rows, from held-out ones.
        inputs: Where the new rows are taken to fall, in words.
        ceiling: The score with unlimited rows.
        noise_variance: The mean squared error that would then remain, and `signal_variance` the
            rest of y's variance.
        found: What the predictor found: logarithms, form, cycles and noise.
        importance: Each input's share of the predictions' variation: input, share.
        straight_line: The held-out score of least squares, unless `inputs=` was given.
        on_logarithms: The score for ln y, where a few large values rule y's variance.
        groups: With `group=`, what more groups and what more rows of each would buy.
        signal_probability: The probability that y depends on x at all.
        order: The most probable Matérn order, and `length_scale` its scale; None with no signal.
        cross_validation: Leaving out each row or group; `cross_validation_by_x` leaves out whole
            x values.
        more_data: The error with 2, 4 and 10 times the rows: n, error, lower, upper.
        next_inputs: The possible rows that would cut the error most, best first.
        forecastability: Goerg's Ω, if x is evenly spaced.
        structure: The kernel that `search=True` found.
        left_out: The rows that were not used, and why.
    """

    x: list[str]
    y: str
    n: int
    dropped: int
    score: float
    interval: Interval
    error: float
    error_interval: Interval
    inputs: str
    ceiling: float
    ceiling_interval: Interval
    noise_variance: float
    signal_variance: float
    found: Findings
    importance: pd.DataFrame
    straight_line: Score | None
    on_logarithms: Score | None
    groups: Groups | None
    signal_probability: float
    order: int | None
    length_scale: float | list[float] | None
    cross_validation: Check
    cross_validation_by_x: Check | None
    outliers: Outliers | None
    more_data: pd.DataFrame
    target: SampleSize | None
    next_inputs: list[Any]
    forecastability: float | None
    structure: Structure | None
    left_out: list[LeftOut]
    _predictor: Predictor
    _new_rows: NewRows
    _forecast: Forecast
    _next_rows: Array

    @property
    def predictor(self) -> Predictor:
        """The predictor that was scored."""
        return self._predictor

    @property
    def headline(self) -> str:
        """The score and its interval, as text."""
        return summary.scored(self.score, self.interval)

    @cached_property
    def held_out_end(self) -> Check | None:
        """For a series, its last fifth forecast from the rest. That takes a second fit."""
        return validation.forecast_end(self._predictor.data)

    def predict(self, x: Any, *, include_noise: bool = False) -> tuple[Array, Array]:
        """The mean and the variance at each new x: see `Predictor.predict`.

        Args:
            x: The inputs, in any form that the data's could take. Columns are matched by name.
            include_noise: Give the variance of a new observation, not that of its mean.

        Returns:
            The two arrays, in y's units.

        Example:
            >>> from inducta import functions
            >>> result = functions.predictability([1, 2, 3, 4, 5, 6], [2.1, 3.9, 6, 8.1, 9.9, 12])
            >>> print(result.predict([3.5])[0].round())
            [7.]
        """
        return self._predictor.predict(x, include_noise=include_noise)

    def predict_interval(self, x: Any, *, level: float = 0.9) -> tuple[Array, Array]:
        """The band that holds new observations: see `Predictor.predict_interval`.

        Args:
            x: The inputs, in any form that the data's could take. Columns are matched by name.
            level: The share of new observations that it should hold.

        Returns:
            The lower and the upper end for each row.

        Example:
            >>> from inducta import functions
            >>> result = functions.predictability([1, 2, 3, 4, 5, 6], [2.1, 3.9, 6, 8.1, 9.9, 12])
            >>> lower, upper = result.predict_interval([3.5])
            >>> bool(lower[0] < 7 < upper[0])
            True
        """
        return self._predictor.predict_interval(x, level=level)

    def learning_curve(self, n: ArrayLike) -> pd.DataFrame:
        """The error to expect with other numbers of rows.

        Args:
            n: Numbers of rows in all. With groups, the groups keep their size.

        Returns:
            A row for each: n, error, and the 90% interval's lower and upper end.

        Example:
            >>> from inducta.functions import predictability
            >>> result = predictability([1, 2, 3, 5, 8, 9], [2.1, 3.9, 6.0, 10.3, 15.8, 18.1])
            >>> result.learning_curve([12, 60]).columns.tolist()
            ['n', 'error', 'lower', 'upper']
        """
        return self._forecast.learning_curve(n)

    def sample_size(self, error: float) -> SampleSize:
        """The rows needed for an error.

        Args:
            error: A root mean square error, in y's units.

        Returns:
            The rows in all with a 90% interval, and whether the noise allows the error.

        Example:
            >>> from inducta.functions import predictability
            >>> result = predictability([1, 2, 3, 5, 8, 9], [2.1, 3.9, 6.0, 10.3, 15.8, 18.1])
            >>> result.sample_size(5)
            An error of 5 is met already.
        """
        return self._forecast.sample_size(error)

    def summary(self) -> list[Block]:
        return summary.answer(self)

    def details(self) -> list[Block]:
        """What `--details` adds: the models, their weights, and the checks."""
        return summary.details(self)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"held_out_end": plain(self.held_out_end)}

    def plot(self) -> Figure:
        """The data with the fit, beside the error to expect as they grow."""
        from inducta.report.figures.predictability import predictability_figure

        return predictability_figure(self)


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """One answer for each column of y, the most predictable first."""

    results: list[Predictability]

    def summary(self) -> list[Block]:
        return summary.ranking(self.results)

    def details(self) -> list[Block]:
        """What `--details` adds, for each column."""
        return [block for r in self.results for block in (f"Details for {r.y}", *r.details())]

    def plot(self) -> Figure:
        """Each column's score with its interval, and its ceiling."""
        from inducta.report.figures.predictability import ranking_figure

        return ranking_figure(self)
