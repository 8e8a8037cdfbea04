"""Choose the solver: linear time where the kernel allows it, and dense matrices elsewhere."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from inducta.checks import Array
from inducta.functions.algebra import Kernel
from inducta.functions.dense import Dense
from inducta.functions.kernels import Matern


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
    def choose(self, x: Array, nodes: Array, weights: Array, count: int) -> list[int]: ...


def markov_order(kernel: Kernel) -> int | None:
    """The order of a Matérn kernel on one input that the Kalman filter takes; else None."""
    if type(kernel) is Matern and isinstance(kernel.length_scale, float):
        return int(kernel.nu + 0.5) if kernel.nu in (0.5, 1.5, 2.5) else None
    return None


def solver(kernel: Kernel, noise_variance: Any, x: Array) -> Solver:
    """The solver for points like `x`. The noise is one variance, or one for each point."""
    if x.ndim == 1 and (order := markov_order(kernel)):
        from inducta.functions.statespace.solver import StateSpace

        return StateSpace(order, kernel.length_scale, kernel.variance, noise_variance)  # type: ignore[attr-defined]
    return Dense(kernel, noise_variance)
