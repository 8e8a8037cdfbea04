"""Input densities: where a learner's examples, and its tests, come from."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array, Seed
from inducta.errors import InputError
from inducta.functions.frames import Columns, column_names, named_points

Rule = tuple[Array, Array]
"""Points and their weights."""

_MOST_PANELS = 2_000_000


@cache
def gauss_legendre(count: int) -> Rule:
    """Nodes and weights on [0, 1]."""
    if count < 50:
        nodes, weights = np.polynomial.legendre.leggauss(count)
    else:
        from scipy.special import roots_legendre

        nodes, weights = roots_legendre(count)
    return (nodes + 1) / 2, weights / 2


class Density:
    """A distribution of inputs: the base of `Uniform`, `UniformUnion`, `Normal` and `Empirical`.

    Example:
        >>> from inducta import functions
        >>> functions.Uniform(0, 10).sample(4, rng=0).shape
        (4,)
    """

    columns: Columns = None

    def quantile(self, share: ArrayLike) -> Array:
        """The input below which each share of the mass lies."""
        raise NotImplementedError

    def centered(self) -> tuple[float, Density]:
        """An origin near the inputs, and their density from there, which keeps more digits."""
        return 0.0, self

    def sample(self, n: int, *, rng: Seed = None) -> Array:
        """`n` independent inputs."""
        return self.quantile(np.random.default_rng(rng).random(checks.whole("n", n)))

    def equidistant(self, n: int) -> Array:
        """`n` inputs with equal mass between neighbours, from end to end; one is the median."""
        return self.quantile(np.linspace(0, 1, n) if n != 1 else [0.5])

    def grid(self, count: int) -> Rule:
        """About `count` sorted points that stand for the density, and their weights."""
        return self.quantile((np.arange(count) + 0.5) / count), np.full(count, 1 / count)

    def quadrature(self, breaks: Array, width: float, rule: Rule) -> Rule:
        """Points and weights for the mean of a function that is smooth between `breaks`."""
        raise NotImplementedError


class Continuous(Density):
    """A density on intervals of one input."""

    @property
    def support(self) -> Array:
        """The intervals that hold the mass, one (low, high) a row."""
        raise NotImplementedError

    @property
    def length(self) -> float:
        """The total length of `support`."""
        return float(np.diff(self.support).sum())

    @property
    def widest_panel(self) -> float:
        """The longest stretch over which the density itself is nearly a polynomial."""
        return math.inf

    def pdf(self, x: Array) -> Array:
        """The density at points of `support`."""
        raise NotImplementedError

    def spectral_rule(self, level: int) -> tuple[Array, Array, float]:
        """About 128 × `level` points that vary smoothly in spacing, weights, and that spacing."""
        lengths = np.diff(self.support)[:, 0]
        counts = level * np.maximum(np.round(128 * lengths / self.length), 2).astype(int)
        rules = zip(self.support[:, 0], lengths, map(gauss_legendre, counts), strict=True)
        x, weights = np.hstack([(low + size * u, size * w) for low, size, (u, w) in rules])
        return x, weights * self.pdf(x), 1 / (counts.mean() + 0.5)

    def quadrature(self, breaks: Array, width: float, rule: Rule) -> Rule:
        """`rule` applied to panels of at most `width` that end at every break."""
        ends, width = self.support.ravel(), min(width, self.widest_panel)
        edges = np.unique(np.concatenate([ends, breaks[(breaks > ends[0]) & (breaks < ends[-1])]]))
        inside = np.searchsorted(ends, edges[:-1], side="right") % 2 == 1
        starts, gaps = edges[:-1][inside], np.diff(edges)[inside]
        if self.length > _MOST_PANELS * width:
            raise InputError(
                f"The inputs span {self.length / width:.3g} length scales, and the limit is "
                f"{_MOST_PANELS:,}. Narrow them, or lengthen the length scale."
            )
        counts = np.maximum(np.ceil(gaps / width), 1).astype(int)
        widths = np.repeat(gaps / counts, counts)
        steps = np.arange(len(widths)) - np.repeat(np.cumsum(counts) - counts, counts)
        unit, weights = rule
        x = ((np.repeat(starts, counts) + steps * widths)[:, None] + widths[:, None] * unit).ravel()
        return x, np.outer(widths, weights).ravel() * self.pdf(x)


@dataclass(frozen=True)
class UniformUnion(Continuous):
    """Inputs spread evenly over several intervals.

    Args:
        intervals: Pairs (low, high). Those that overlap are merged.

    Example:
        >>> from inducta import functions
        >>> print(functions.UniformUnion([(0, 1), (5, 6)]).quantile([0.25, 0.75]))
        [0.5 5.5]
    """

    intervals: Iterable[tuple[float, float]]

    def __post_init__(self) -> None:
        pairs = checks.finite("intervals", list(self.intervals))
        if pairs.shape[1:] != (2,):
            raise InputError("intervals must be pairs, such as [(0, 2), (5, 10)].")
        merged: list[tuple[float, float]] = []
        for low, high in sorted(pairs.tolist()):
            if not 0 < high - low < math.inf:
                raise InputError(f"The range {low:g} to {high:g} is empty. Put the low end first.")
            if merged and low <= merged[-1][1]:
                low, high = merged[-1][0], max(high, merged.pop()[1])
            merged.append((low, high))
        object.__setattr__(self, "intervals", tuple(merged))

    @property
    def support(self) -> Array:
        return np.array(self.intervals)

    def pdf(self, x: Array) -> Array:
        return np.full(len(x), 1 / self.length)

    def centered(self) -> tuple[float, Density]:
        origin = float(self.support[0, 0])
        return origin, UniformUnion((self.support - origin).tolist()) if origin else self

    def quantile(self, share: ArrayLike) -> Array:
        low, high = self.support.T
        ends = np.cumsum(high - low)
        along = np.asarray(share) * ends[-1]
        i = np.searchsorted(ends[:-1], along) if len(ends) > 1 else 0
        return np.minimum(low[i] + (along - np.append(0, ends)[i]), high[i])


class Uniform(UniformUnion):
    """Inputs spread evenly over an interval.

    Args:
        low: Its lower end.
        high: Its upper end.

    Example:
        >>> from inducta import functions
        >>> print(functions.Uniform(0, 4).equidistant(3))
        [0. 2. 4.]
    """

    def __init__(self, low: float = 0.0, high: float = 10.0) -> None:
        super().__init__([(checks.number("low", low), checks.number("high", high))])

    @property
    def low(self) -> float:
        return float(self.support[0, 0])

    @property
    def high(self) -> float:
        return float(self.support[0, 1])

    def __repr__(self) -> str:
        return f"Uniform({self.low:.15g}, {self.high:.15g})"


@dataclass(frozen=True)
class Normal(Continuous):
    """Normally distributed inputs.

    Args:
        mean: Their mean.
        sd: Their standard deviation.

    Example:
        >>> from inducta import functions
        >>> print(functions.Normal(0, 2).quantile([0.5, 0.975]).round(2))
        [0.   3.92]
    """

    mean: float = 0.0
    sd: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "mean", checks.number("mean", self.mean))
        object.__setattr__(self, "sd", checks.positive("sd", self.sd))

    @property
    def support(self) -> Array:
        return self.mean + self.sd * np.array([[-8.0, 8.0]])  # All but 10⁻¹⁵ of the mass.

    def pdf(self, x: Array) -> Array:
        return np.exp(-0.5 * ((x - self.mean) / self.sd) ** 2) / (self.sd * math.sqrt(2 * math.pi))

    def centered(self) -> tuple[float, Density]:
        return self.mean, Normal(0, self.sd)

    def spectral_rule(self, level: int) -> tuple[Array, Array, float]:
        angles, step = np.linspace(-2.1, 2.1, 128 * level, retstep=True)
        x = self.mean + 2 * self.sd * np.sinh(angles)
        return x, 2 * self.sd * np.cosh(angles) * step * self.pdf(x), float(step)

    def quantile(self, share: ArrayLike) -> Array:
        from scipy.special import ndtri

        return self.mean + self.sd * np.clip(ndtri(share), -8, 8)

    def equidistant(self, n: int) -> Array:
        """The density has no ends, so these are the middles of `n` slices of equal mass."""
        return self.quantile((np.arange(n) + 0.5) / max(n, 1))

    @property
    def widest_panel(self) -> float:
        return self.sd


class Empirical(Density):
    """Inputs drawn, with replacement, from the given points.

    Args:
        points: Of shape (n,) or (n, inputs). Later frames are matched to a frame by column name.

    Example:
        >>> from inducta import functions
        >>> print(functions.Empirical([1, 2, 2, 7]).quantile([0.1, 0.5, 0.9]))
        [1. 2. 7.]
    """

    def __init__(self, points: ArrayLike) -> None:
        given = checks.points("points", points)
        if not len(given):
            raise InputError("An empirical density needs at least one point.")
        self.columns = column_names(points)
        axis = 0 if given.ndim > 1 else None
        self.points, counts = np.unique(given, axis=axis, return_counts=True)
        self.weights = counts / len(given)
        self._shares = np.cumsum(counts)[:-1] / len(given)

    def quantile(self, share: ArrayLike) -> Array:
        return self.points[np.searchsorted(self._shares, share, side="right")]

    def equidistant(self, n: int) -> Array:
        """The middles of `n` slices of equal mass, so that levels get their shares of points."""
        if self.points.ndim > 1:
            raise InputError("Equidistant designs need one input. Use a random or directed one.")
        return self.quantile((np.arange(n) + 0.5) / max(n, 1))

    def grid(self, count: int) -> Rule:
        return (self.points, self.weights) if len(self.points) <= count else super().grid(count)

    def quadrature(self, breaks: Array, width: float, rule: Rule) -> Rule:
        return self.points, self.weights

    def __repr__(self) -> str:
        return f"Empirical({len(self.points):,} distinct points)"


DEFAULT_INPUTS = Uniform(0, 10)


def check_density(inputs: object) -> None:
    """Refuse anything but a density."""
    if not isinstance(inputs, Density):
        raise InputError(
            "inputs must be a density, such as Uniform(0, 10), Normal(0, 1) or Empirical(x), "
            f"not a {type(inputs).__name__}."
        )


def points_from(inputs: Density, x: ArrayLike, columns: Columns) -> Array:
    """`x`, checked to have the density's inputs, which are a GP's `columns` if it names them."""
    check_density(inputs)
    if columns and inputs.columns and columns != inputs.columns:
        raise InputError(
            f"The GP's inputs are {list(columns)}, and the density's are {list(inputs.columns)}. "
            "Build the density from the GP's columns, in that order."
        )
    points, example = named_points("x", x, columns or inputs.columns), inputs.quantile([0.5])
    if not len(points):
        return example[:0]
    checks.same_inputs("x", points, "the input density", example)
    return points
