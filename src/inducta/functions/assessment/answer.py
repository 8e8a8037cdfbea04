"""What `predictability` returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from inducta import checks
from inducta.display import Block, Result
from inducta.errors import InputError
from inducta.functions.assessment import wording
from inducta.functions.assessment.coverage import Coverage
from inducta.functions.assessment.growth import LARGEST_N, Growth
from inducta.functions.assessment.predictor import Predictor
from inducta.functions.assessment.scoring import summarize
from inducta.functions.assessment.validation import Check

if TYPE_CHECKING:
    from inducta.functions.assessment.search import Structure

Interval = tuple[float, float]


@dataclass(frozen=True)
class Outliers:
    """Rows that are grossly out of line, their y, and the answer without them."""

    rows: list[Any]
    values: list[float]
    score: float
    interval: Interval
    error: float
    target: SampleSize | None


@dataclass(frozen=True, repr=False)
class SampleSize(Result):
    """The rows needed in all for a root mean square error of `error`, with a 90% interval.

    `n` and the interval's ends are infinite where noise may rule the target out. It is not
    `reachable` only when it lies below the 5% quantile of the noise.
    """

    error: float
    n: float
    interval: Interval
    reachable: bool
    probability: float
    _rows: int
    _least_noise: float

    def summary(self) -> list[Block]:
        return [wording.sample_size(self, self._rows, self._least_noise)]


@dataclass(frozen=True, repr=False, eq=False)
class Predictability(Result):
    """How much of a new observation can be predicted, and what more data would buy.

    Intervals are 90%. Errors are root mean squares for a new observation, in y's units.

    Attributes:
        score: 1 − (mean (f − f̂)² + σ²) / (Var f + σ²), over the input density.
        ceiling: The score with unlimited data, Var f / (Var f + σ²).
        signal_variance: Var f over the input density.
        signal_probability: The posterior probability that y depends on x at all.
        order: The most probable Matérn order, and `length_scale` its median; None with no signal.
        inputs: The input density, in words.
        cross_validation: Leaving out each row; `cross_validation_by_x` leaves out whole x values.
        held_out_end: For a series, its last fifth forecast from the rest.
        more_data: The error with 2, 4 and 10 times the rows: n, error, lower, upper.
        next_inputs: Where new observations would cut the error most, best first.
        forecastability: Goerg's Ω, if x is evenly spaced.
        structure: The kernel that `search=True` found.
    """

    x: list[str]
    y: str
    n: int
    dropped: int
    score: float
    interval: Interval
    error: float
    error_interval: Interval
    ceiling: float
    ceiling_interval: Interval
    noise_variance: float
    signal_variance: float
    signal_probability: float
    order: int | None
    length_scale: float | list[float] | None
    inputs: str
    cross_validation: Check
    cross_validation_by_x: Check | None
    held_out_end: Check | None
    outliers: Outliers | None
    more_data: pd.DataFrame
    target: SampleSize | None
    next_inputs: list[Any]
    forecastability: float | None
    structure: Structure | None
    _predictor: Predictor
    _coverage: Coverage
    _growth: Growth
    _next_labels: list[str]

    def predict(self, x: Any, *, include_noise: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the function at each new x, in the data's own units."""
        return self._predictor.predict(x, include_noise=include_noise)

    def learning_curve(self, n: ArrayLike) -> pd.DataFrame:
        """The error to expect with each number of rows in all: n, error, lower, upper."""
        return learning_curve(self._predictor, self._growth, n)

    def sample_size(self, error: float) -> SampleSize:
        """The rows needed for this root mean square error."""
        return sample_size(self._predictor, self._growth, error)

    def summary(self) -> list[Block]:
        return wording.summary(self)


def learning_curve(predictor: Predictor, growth: Growth, n: ArrayLike) -> pd.DataFrame:
    sizes = np.array([checks.whole("n", size, least=1) for size in checks.finite("n", n).ravel()])
    if not len(sizes) or sizes.max() > LARGEST_N:
        raise InputError(f"n must hold one or more sample sizes, up to {LARGEST_N:.0e}.")
    error, lower, upper = np.sqrt(summarize(growth.error(sizes))) * predictor.data.response.unit
    return pd.DataFrame({"n": sizes, "error": error, "lower": lower, "upper": upper})


def sample_size(predictor: Predictor, growth: Growth, error: float) -> SampleSize:
    unit = predictor.data.response.unit
    error = checks.positive("The target error", error)
    goal = min(error / unit, 1e100) ** 2
    least = summarize(growth.noise)[1]
    n, low, high = (math.ceil(s) if s < np.inf else math.inf for s in summarize(growth.size(goal)))
    return SampleSize(
        error=error,
        n=n,
        interval=(low, high),
        reachable=bool(goal >= least),
        probability=float(np.mean(growth.noise < goal)),
        _rows=len(predictor.data),
        _least_noise=float(unit * np.sqrt(least)),
    )
