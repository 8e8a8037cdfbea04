"""What a model returns: the distribution of the response on each trial."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr

from inducta import checks, tables
from inducta.checks import Array, Seed
from inducta.errors import InputError, quote

LEAST = 1e-9
"""No response counts as less probable than this, so that one slip cannot decide a fit."""

_ROUNDING = 1e-6
_WORDS = {"yes": 1.0, "y": 1.0, "true": 1.0, "t": 1.0, "f": 0.0, "no": 0.0, "n": 0.0, "false": 0.0}
_LOG_ROOT = math.log(2 * math.pi) / 2


class Response:
    """Base of response distributions. Trials lie along the last axis, and draws before it."""

    shape: tuple[int, ...]

    def log_probability(self, responses: ArrayLike) -> Array:
        """The log-probability of each response, in nats. A missing one gives NaN."""
        self.check()
        codes = self.encode(pd.Series(np.atleast_1d(responses), name="the response"))
        missing = np.isnan(codes)
        return np.where(missing, np.nan, self.score(np.where(missing, 0, codes)))

    def mean(self) -> Array:
        """The expected response."""
        raise NotImplementedError

    def sample(self, rng: Seed = None) -> np.ndarray:
        """One random response for each trial."""
        raise NotImplementedError

    def check(self) -> None:
        """Refuse values that make no distribution."""
        raise NotImplementedError

    def encode(self, column: pd.Series) -> Array:
        """A column of responses as the numbers that `score` takes, with NaN for missing ones."""
        return tables.numbers(column.to_frame(), column.name).to_numpy()

    def decode(self, codes: Array) -> np.ndarray:
        """Encoded responses as `sample` writes them."""
        return codes

    def score(self, codes: Array) -> Array:
        """The log-probability of encoded responses, none of them missing."""
        raise NotImplementedError


class Bernoulli(Response):
    """A yes or a no, written 1 or 0, true or false, or yes or no.

    Args:
        p: The probability of a yes.

    Example:
        >>> from inducta import modeling
        >>> modeling.Bernoulli([0.5, 0.9]).log_probability([1, 0]).round(2).tolist()
        [-0.69, -2.3]
    """

    def __init__(self, p: ArrayLike) -> None:
        self.p = np.asarray(p, dtype=float)
        self.shape = self.p.shape

    def mean(self) -> Array:
        return self.p

    def sample(self, rng: Seed = None) -> np.ndarray:
        return (np.random.default_rng(rng).random(self.shape) < self.p).astype(np.int64)

    def check(self) -> None:
        _check_probabilities(self.p)

    def encode(self, column: pd.Series) -> Array:
        codes = yes_or_no(column)
        tables.refuse(column, column.notna() & (codes != 0) & (codes != 1), "Write 1 or 0.")
        return codes

    def decode(self, codes: Array) -> np.ndarray:
        return codes.astype(np.int64)

    def score(self, codes: Array) -> Array:
        p = np.atleast_1d(self.p + (codes - 1))
        np.abs(p, out=p)
        return np.log(np.maximum(p, LEAST, out=p), out=p)


class Binomial(Response):
    """A count of yes among `total` answers.

    Its log-probability is that of the answers in the order given, without the binomial
    coefficient. So counts score exactly as they would with one answer to a row.

    Args:
        p: The probability of a yes.
        total: The number of answers, usually a column of `trials`.

    Example:
        >>> from inducta import modeling
        >>> modeling.Binomial([0.5, 0.9], total=[4, 10]).mean().tolist()
        [2.0, 9.0]
    """

    def __init__(self, p: ArrayLike, total: ArrayLike) -> None:
        self.p, self.total = np.asarray(p, dtype=float), np.asarray(total, dtype=float)
        self.shape = np.broadcast_shapes(self.p.shape, self.total.shape)

    def mean(self) -> Array:
        return self.p * self.total

    def sample(self, rng: Seed = None) -> np.ndarray:
        total = self.total.round().astype(np.int64)
        return np.asarray(np.random.default_rng(rng).binomial(total, self.p.clip(0, 1)))

    def check(self) -> None:
        _check_probabilities(self.p)
        _check_range("a total", self.total, 0, np.finfo(float).max, "0 or more")

    def encode(self, column: pd.Series) -> Array:
        codes = super().encode(column)
        tables.refuse(column, codes < 0, "A count must be 0 or more.")
        return codes

    def score(self, codes: Array) -> Array:
        no = self.total - codes
        if no.min(initial=0) < -_ROUNDING:
            yes, total = (
                np.broadcast_to(v, no.shape).flat[no.argmin()] for v in (codes, self.total)
            )
            raise InputError(f"a count of {yes:g} is more than its total of {total:g}")
        return codes * np.log(np.maximum(self.p, LEAST)) + no * np.log(
            np.maximum(1 - self.p, LEAST)
        )


class Categorical(Response):
    """One of several options.

    Args:
        p: The options' probabilities along a last axis of its own, after the trials.
        labels: The options as the response column writes them. By default 0, 1, 2 and so on.

    Example:
        >>> from inducta import modeling
        >>> choice = modeling.Categorical([[0.7, 0.2, 0.1]], labels=["red", "green", "blue"])
        >>> choice.log_probability(["blue"]).round(2).tolist()
        [-2.3]
    """

    def __init__(self, p: ArrayLike, labels: Sequence[Any] | None = None) -> None:
        self.p = np.atleast_1d(np.asarray(p, dtype=float))
        self.shape = self.p.shape[:-1]
        self.labels = tuple(range(self.p.shape[-1]) if labels is None else labels)

    def mean(self) -> Array:
        """Each option's probability."""
        return self.p

    def sample(self, rng: Seed = None) -> np.ndarray:
        uniform = np.random.default_rng(rng).random((*self.shape, 1))
        chosen = (self.p.cumsum(axis=-1)[..., :-1] <= uniform).sum(axis=-1)
        return self.decode(chosen)

    def decode(self, codes: Array) -> np.ndarray:
        return pd.Series(self.labels).to_numpy()[codes.astype(np.intp)]

    def check(self) -> None:
        if len(set(self.labels)) != self.p.shape[-1] or len(self.labels) != self.p.shape[-1]:
            raise InputError(
                f"the last axis has {self.p.shape[-1]} probabilities, which need as many "
                f"different labels, not {quote(self.labels)}"
            )
        _check_probabilities(self.p)
        sums = self.p @ np.ones(len(self.labels))
        _check_range("the sum of the probabilities", sums, 1 - 1e-4, 1 + 1e-4, "1")

    def encode(self, column: pd.Series) -> Array:
        places = {label(option): float(i) for i, option in enumerate(self.labels)}
        which, distinct = pd.factorize(column)
        codes = np.array([*(places.get(label(value), np.nan) for value in distinct), np.nan])[which]
        tables.refuse(
            column, (which >= 0) & np.isnan(codes), f"The options are: {', '.join(places)}."
        )
        return codes

    def score(self, codes: Array) -> Array:
        shape = np.broadcast_shapes(self.shape, codes.shape)
        p = np.broadcast_to(self.p, (*shape, len(self.labels)))
        chosen = p[..., np.arange(shape[-1]), codes.astype(np.intp)]
        return np.log(np.maximum(chosen, LEAST))


class Normal(Response):
    """Any number, with normal noise.

    Args:
        mean: The expected response.
        sd: The noise's standard deviation.

    Example:
        >>> from inducta import modeling
        >>> modeling.Normal(0, 1).log_probability([0.0]).round(3).tolist()
        [-0.919]
    """

    def __init__(self, mean: ArrayLike, sd: ArrayLike) -> None:
        self.centre, self.sd = np.asarray(mean, dtype=float), np.asarray(sd, dtype=float)
        self.shape = np.broadcast_shapes(self.centre.shape, self.sd.shape)

    def mean(self) -> Array:
        return np.broadcast_to(self.centre, self.shape)

    def sample(self, rng: Seed = None) -> np.ndarray:
        return self.centre + self.sd * np.random.default_rng(rng).standard_normal(self.shape)

    def check(self) -> None:
        limits = np.finfo(float)
        _check_range("a mean", self.centre, limits.min, limits.max, "finite")
        _check_range("a standard deviation", self.sd, limits.tiny, limits.max, "above 0")

    def score(self, codes: Array) -> Array:
        z = np.atleast_1d((codes - self.centre) * (1 / self.sd))
        with np.errstate(over="ignore"):
            np.minimum(np.square(z, out=z), 1e100, out=z)
        z *= -0.5
        z -= np.log(self.sd) + _LOG_ROOT
        return z


class Rating(Normal):
    """A rating on a bounded scale: a normal response, moved to the nearer end if it falls outside.

    Args:
        mean: The centre before the ends cut it off. It may lie outside the scale.
        sd: The noise's standard deviation.
        low: The scale's lower end.
        high: Its upper end.
        step: The distance between allowed ratings, such as 1 on a scale from 1 to 7. Without
            it, ratings between the ends are continuous, and score by their density.

    Example:
        >>> from inducta import modeling
        >>> modeling.Rating(100, 10).log_probability([100]).round(2).tolist()
        [-0.69]
    """

    def __init__(
        self,
        mean: ArrayLike,
        sd: ArrayLike,
        low: float = 0.0,
        high: float = 100.0,
        *,
        step: float | None = None,
    ) -> None:
        super().__init__(mean, sd)
        self.low, self.high = checks.number("low", low), checks.number("high", high)
        self.step = None if step is None else checks.positive("step", step)
        if low >= high:
            raise InputError(f"A rating needs low below high, not {low:g} and {high:g}.")
        if step and abs((steps := (high - low) / step) - round(steps)) > _ROUNDING:
            raise InputError(f"Steps of {step:g} do not lead from {low:g} to {high:g}.")

    def mean(self) -> Array:
        if self.step:
            edges = np.arange(self.low + self.step / 2, self.high, self.step)
            passed = sum(ndtr((self.centre - edge) / self.sd) for edge in edges)
            return self.low + self.step * np.asarray(passed)

        def beyond(end: float) -> Array:
            z = np.clip((self.centre - end) / self.sd, -40, 40)
            return (self.centre - end) * ndtr(z) + self.sd * np.exp(-z * z / 2 - _LOG_ROOT)

        return np.clip(self.low + beyond(self.low) - beyond(self.high), self.low, self.high)

    def sample(self, rng: Seed = None) -> np.ndarray:
        values = super().sample(rng)
        if self.step:
            values = self.low + self.step * np.round((values - self.low) / self.step)
        return np.clip(values, self.low, self.high)

    def encode(self, column: pd.Series) -> Array:
        codes = super().encode(column)
        outside = (codes < self.low) | (codes > self.high)
        tables.refuse(column, outside, f"The scale runs from {self.low:g} to {self.high:g}.")
        if self.step:
            steps = (codes - self.low) / self.step
            between = abs(steps - steps.round()) > _ROUNDING
            tables.refuse(column, between, f"The scale has steps of {self.step:g}.")
        return codes

    def score(self, codes: Array) -> Array:
        bottom, top = codes <= self.low, codes >= self.high
        if self.step:
            a = (np.where(bottom, -np.inf, codes - self.step / 2) - self.centre) / self.sd
            b = (np.where(top, np.inf, codes + self.step / 2) - self.centre) / self.sd
            return np.log(np.maximum(ndtr(b) - ndtr(a), LEAST))
        scores = super().score(codes)
        ends = np.flatnonzero(np.broadcast_to(bottom | top, scores.shape[-1:]))
        if len(ends):
            z = np.where(top, -1, 1) * (codes - self.centre) / self.sd
            scores[..., ends] = log_ndtr(np.maximum(z[..., ends], -1e50))
        return scores


def label(value: Any) -> str:
    """An identifier as text, so that 7 in one table matches "7" and 7.0 in another."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return str(value).strip()


def yes_or_no(column: pd.Series) -> Array:
    """A column as numbers, with yes and true as 1, no and false as 0, and other text as NaN."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    text = column.astype(str).str.strip().str.casefold()
    return text.map(_WORDS).fillna(pd.to_numeric(text, errors="coerce")).to_numpy(float)


def _check_probabilities(p: Array) -> None:
    _check_range("a probability", p, -_ROUNDING, 1 + _ROUNDING, "from 0 to 1")


def _check_range(what: str, values: Array, low: float, high: float, rule: str) -> None:
    if values.size and not (values.min() >= low and values.max() <= high):
        wrong = values[~((values >= low) & (values <= high))].flat[0]
        found = "NaN" if np.isnan(wrong) else f"{wrong:g}"
        raise InputError(f"{what} is {found}, and must be {rule}")
