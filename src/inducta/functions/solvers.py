"""Choose the solver: linear time where the kernel allows it, and dense matrices elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from inducta.checks import Array
from inducta.functions.algebra import Kernel
from inducta.functions.components import Component, components, markov_order, states
from inducta.functions.dense import DENSE_LIMIT, Dense

Progress = Callable[[int, int], None] | None
"""Takes the work done, and its total."""

_FEW = 200  # A dense matrix of this many points takes under a millisecond, and no compiler.


class Conditioned(Protocol):
    """A zero-mean process given data."""

    @property
    def misfit(self) -> float:
        """How far the mean is from the data, if the noise is too small to allow for that."""

    def predict(self, x_new: Array) -> tuple[Array, Array]: ...
    def covariance(self, x_new: Array) -> Array: ...
    def sample(self, x_new: Array, size: int, rng: np.random.Generator) -> Array: ...
    def inverse(self) -> tuple[Array, Array] | None: ...


class Solver(Protocol):
    """A zero-mean process seen through noise. `Dense` documents the calls."""

    def log_likelihood(self, x: Array, y: Array) -> float | None: ...
    def sample(self, x: Array, size: int, rng: np.random.Generator) -> Array: ...
    def condition(self, x: Array, y: Array) -> Conditioned: ...
    def errors(self, designs: Array, probes: Array, weights: Array, sizes: ArrayLike) -> Array: ...
    def choose(self, x: Array, nodes: Array, weights: Array, count: int) -> Iterator[int]: ...


@dataclass(frozen=True, eq=False)
class SumSolver:
    """What callers know of the solver for sums, without importing its compiler."""

    kernel: Kernel
    parts: list[Component]
    noise_variance: Any


def long_sum(kernel: Kernel, x: Array, size: int) -> list[Component] | None:
    """The kernel's components, if for `size` points like `x` they beat a dense matrix."""
    parts = components(kernel) if x.ndim == 1 and size > _FEW else None
    return parts if parts and size > min(_FEW + states(parts) ** 2 / 16, DENSE_LIMIT) else None


def solver(kernel: Kernel, noise_variance: Any, x: Array, size: int | None = None) -> Solver:
    """The solver for `x`, or for `size` points like it. The noise is one variance, or one each."""
    matern: Any = kernel
    if x.ndim == 1 and (order := markov_order(kernel)):
        from inducta.functions.statespace.solver import StateSpace

        return StateSpace(order, matern.length_scale, matern.variance, noise_variance)
    if parts := long_sum(kernel, x, len(x) if size is None else size):
        from inducta.functions.statespace.sums import StateSpaceSum

        return StateSpaceSum(kernel, parts, noise_variance)
    return Dense(kernel, noise_variance)
