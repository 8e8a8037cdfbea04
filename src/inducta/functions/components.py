"""Write a kernel on one input as a sum of Matérn processes, each times a known function of x.

A trend or a cycle is a sum of known functions (1, x, a cosine and a sine) with random weights. A
Matérn factor lets each weight drift along x. Without one, the weight is a process that stays put.
"""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from inducta.checks import Array
from inducta.functions.algebra import Kernel, Product, Sum
from inducta.functions.kernels import Constant, Cosine, Linear, Matern, Periodic

_MOST_STATES = 400


def markov_order(kernel: Kernel) -> int | None:
    """The order of a Matérn kernel on one input that the Kalman filter takes; else None."""
    if type(kernel) is Matern and isinstance(kernel.length_scale, float):
        return int(kernel.nu + 0.5) if kernel.nu in (0.5, 1.5, 2.5) else None
    return None


class Component(NamedTuple):
    """Independent Matérn processes, one for each basis function of the product of `factors`."""

    order: int = 1
    length_scale: float = math.inf
    variance: float = 1.0
    factors: tuple[Any, ...] = ()

    @property
    def processes(self) -> int:
        return math.prod(map(_count, self.factors))

    def largest_variance(self, x: Array) -> float:
        """A bound on this component's variance over the range of `x`."""
        centers = [factor.center for factor in self.factors if type(factor) is Linear]
        return self.variance * math.prod(np.abs(x - c).max(initial=0) ** 2 for c in centers)


def states(parts: list[Component]) -> int:
    """The length of the filter's state."""
    return sum(part.order * part.processes for part in parts)


def components(kernel: Any) -> list[Component] | None:
    """The kernel's components, those that drift first; None if it has none of a bearable size."""
    kind = type(kernel)
    if order := markov_order(kernel):
        return [Component(order, kernel.length_scale, kernel.variance)]
    if kind is Constant:
        return [Component(variance=kernel.variance)]
    if kind is Periodic and kernel.length_scale < 0.04:
        return None
    if kind in (Cosine, Periodic) or (kind is Linear and isinstance(kernel.center, float)):
        return [Component(variance=kernel.variance, factors=(kernel,))]
    if kind not in (Sum, Product):
        return None
    parts: list[Any] = [components(part) for part in kernel.parts]
    if None in parts:
        return None
    if kind is Sum:
        found = [component for part in parts for component in part]
    elif math.prod(map(len, parts)) <= _MOST_STATES:
        found = [_multiply(choice) for choice in product(*parts)]
    else:
        return None
    if None in found or states(found) > _MOST_STATES:
        return None
    return sorted(found, key=lambda part: part.length_scale == math.inf)


def _multiply(parts: tuple[Component, ...]) -> Component | None:
    drifting = [part for part in parts if part.length_scale < math.inf]
    if len(drifting) > 1:
        return None
    return (drifting[0] if drifting else Component())._replace(
        variance=math.prod(part.variance for part in parts),
        factors=tuple(factor for part in parts for factor in part.factors),
    )


@lru_cache(maxsize=64)
def harmonics(length_scale: float) -> Array:
    """Each harmonic's share of a periodic kernel's variance, from the 0th, down to rounding."""
    angles = np.linspace(0, np.pi, 1024, endpoint=False)
    shares = np.fft.rfft(np.exp(-2 * (np.sin(angles) / length_scale) ** 2)).real / 512
    shares[0] /= 2
    return shares[: np.argmax(shares < 1e-15)]


def _count(factor: Any) -> int:
    if type(factor) is Periodic:
        return 2 * len(harmonics(factor.length_scale)) - 1
    return 2 if type(factor) is Cosine else 1
