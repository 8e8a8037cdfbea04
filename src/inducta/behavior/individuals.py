"""One number for each participant, and a test of their mean."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from inducta.display import Verdict
from inducta.report.rounding import decimals, p_words

ALPHA = 0.05
VERDICT_RULE = (
    "A hypothesis holds if all its tests are significant at 5% in its direction, and fails if none "
    "is or if one is significant the other way. With few participants, a true one can fail."
)


class MeanTest(NamedTuple):
    """A mean over participants, its 95% interval, and a two-sided t test.

    `participants` counts those who have a value, and `undefined` those who do not.
    """

    mean: float
    lower: float
    upper: float
    t: float
    p: float
    participants: int
    undefined: int
    null: float = 0.0

    @property
    def above(self) -> bool:
        """Whether the mean is significantly above the null value."""
        return self.p < ALPHA and self.mean > self.null

    @property
    def below(self) -> bool:
        """Whether the mean is significantly below the null value."""
        return self.p < ALPHA and self.mean < self.null

    def words(self, name: str = "r", *, test: bool = True) -> str:
        """Such as "r = 0.36, p < 0.001"."""
        if not self.participants:
            return f"{name} is undefined for every participant"
        return f"{name} = {decimals(self.mean)}".replace("-", "−") + test * f", {p_words(self.p)}"


def mean_test(values: ArrayLike, null: float = 0.0) -> MeanTest:
    """Student's t test of the values that are not NaN. It takes two of them."""
    given = np.asarray(values, dtype=float)
    known = given[~np.isnan(given)]
    count = len(known)
    mean = float(known.mean()) if count else np.nan
    half = t = p = np.nan
    if count > 1:
        se = float(known.std(ddof=1) / np.sqrt(count))
        t = (mean - null) / se if se else np.copysign(np.inf, mean - null) if mean != null else 0.0
        half, p = se * stdtrit(count - 1, 1 - ALPHA / 2), float(2 * stdtr(count - 1, -abs(t)))
    return MeanTest(mean, mean - half, mean + half, t, p, count, len(given) - count, null)


def tests_frame(tests: Mapping[str, MeanTest], index: str) -> pd.DataFrame:
    """One row for each test of correlations, or of shares against one half.

    An interval ends where those values do.
    """
    frame = pd.DataFrame(list(tests.values()), pd.Index(list(tests), name=index), MeanTest._fields)
    least = np.where(frame.pop("null") == 0, -1, 0)
    return frame.assign(lower=frame["lower"].clip(least), upper=frame["upper"].clip(upper=1))


def verdict_lines(verdicts: Sequence[Verdict]) -> list[str]:
    """A paragraph for each verdict and, if one fails, a word on how little that may mean."""
    lines = [f"{v.outcome.capitalize()}: {v.claim} {v.computed}" for v in verdicts]
    return [*lines, VERDICT_RULE] if any(v.outcome == "fails" for v in verdicts) else lines


def means(who: np.ndarray, values: ArrayLike) -> np.ndarray:
    """Each participant's mean of the values that are not NaN. `who` numbers them from 0."""
    given = np.asarray(values, dtype=float)
    known = ~np.isnan(given)
    counts = np.bincount(who, known)
    return np.bincount(who, np.where(known, given, 0.0)) / np.where(counts, counts, np.nan)


def centered(who: np.ndarray, values: ArrayLike) -> np.ndarray:
    """The values, less each participant's own mean."""
    return np.asarray(values, dtype=float) - means(who, values)[who]


def correlations(who: np.ndarray, a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Each participant's Pearson correlation: NaN with under three trials or no variation."""
    deviations, spreads = [], []
    for values in (a, b):
        deviations.append(centered(who, values))
        squares = means(who, deviations[-1] ** 2)
        varies = squares > 1e-24 * means(who, np.square(values))
        spreads.append(np.sqrt(np.where(varies & (np.bincount(who) > 2), squares, np.nan)))
    return (means(who, deviations[0] * deviations[1]) / spreads[0] / spreads[1]).clip(-1, 1)
