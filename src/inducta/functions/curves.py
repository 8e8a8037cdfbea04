"""Generalisation error and learning curves (Eq. 6 to 9)."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta import checks
from inducta.checks import Array, Seed
from inducta.errors import InputError, choose
from inducta.functions import theory
from inducta.functions.dense import NEGLIGIBLE, Dense, check_size, warn_of_bound
from inducta.functions.densities import DEFAULT_INPUTS, Density, gauss_legendre, points_from
from inducta.functions.designs import DESIGNS, design_inputs
from inducta.functions.gp import GP, check_gp, solver
from inducta.functions.mismatch import Mismatched
from inducta.functions.simulation import simulate

if TYPE_CHECKING:
    import pandas as pd

    from inducta.functions.statespace.solver import StateSpace

Sizes = NDArray[np.int64]
Mask = NDArray[np.bool_]

METHODS = ("simulate", *theory.FORMULAS)
_MOST_SIZES = 10_000
_MOST_POINTS = 10**7


def generalization_error(
    gp: GP,
    x: ArrayLike,
    *,
    inputs: Density = DEFAULT_INPUTS,
    include_noise: bool = False,
    learner: GP | None = None,
) -> float:
    """The expected squared error at a new input, after observations at `x` (Eq. 6).

    It is the posterior variance of f, averaged over `inputs`. `include_noise` adds the noise of
    the new observation. With a `learner`, data come from `gp` and the learner predicts.
    """
    learner, x = _learner(gp, learner), points_from(inputs, x)
    (origin, inputs), sizes = _centered(gp, learner, inputs), np.array([len(x)])
    error, bounded = _integrate(gp, learner, x - origin, sizes, inputs)
    _warn_of_bounds(gp, inputs, sizes, error, bounded)
    return float(error[0]) + include_noise * gp.noise_variance


def learning_curve(
    gp: GP,
    n: ArrayLike,
    *,
    inputs: Density = DEFAULT_INPUTS,
    design: str = "random",
    method: str = "simulate",
    trials: int = 10_000,
    include_noise: bool = False,
    learner: GP | None = None,
    rng: Seed = None,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """The expected error after each number of examples in `n` (Eq. 7): columns n, error, se.

    `design` is one of `DESIGNS` and `method` one of `METHODS`. `simulate` averages Eq. 6 over
    `trials` random designs, or evaluates it at the one equidistant or directed design. The other
    methods are formulas for random designs. `se` is the standard error of the average, and 0
    where nothing is drawn. A `learner` other than `gp` takes `simulate` or `sollich-lc`.
    """
    import pandas as pd

    learner, none = _learner(gp, learner), points_from(inputs, [])
    inputs = _centered(gp, learner, inputs)[1]
    choose("design", design, DESIGNS)
    choose("method", method, METHODS)
    wanted = _sizes(n, _MOST_POINTS if method == "simulate" else 10**9)
    sizes, back = np.unique(wanted, return_inverse=True)
    se, bounded = np.zeros(len(sizes)), np.zeros(len(sizes), dtype=bool)
    if method != "simulate":
        error = _formula(gp, learner, sizes.astype(float), inputs, design, method)
    elif design == "random":
        trials = checks.whole("trials", trials, least=2, most=10**8)
        path = _path(gp, learner, none, sizes[-1])
        error, se = simulate(path, sizes, inputs, trials, np.random.default_rng(rng), progress)
        designs = (inputs.sample(sizes[-1], rng=seed) for seed in range(min(trials, 100)))
        bounded = _bounded(path, designs, sizes)
    else:
        _path(gp, learner, none, sizes[-1])
        error, bounded = _fixed(gp, learner, sizes, inputs, design)
    _warn_of_bounds(gp, inputs, sizes, error, bounded)
    error = error + include_noise * gp.noise_variance
    return pd.DataFrame({"n": wanted, "error": error[back], "se": se[back]})


def _learner(gp: GP, learner: GP | None) -> GP:
    check_gp(gp)
    if learner is not None:
        check_gp(learner, "learner")
    return learner or gp


def _centered(gp: GP, learner: GP, inputs: Density) -> tuple[float, Density]:
    """An origin near the inputs and their density from there, if the origin does not matter."""
    movable = all(model.kernel.stationary and not callable(model.mean) for model in (gp, learner))
    return inputs.centered() if movable else (0.0, inputs)


def _sizes(n: ArrayLike, most: int) -> Sizes:
    if isinstance(n, range) and len(n) > _MOST_SIZES:
        n = n[: _MOST_SIZES + 1]
    values = checks.finite("n", n)
    if values.ndim > 1 or not 1 <= len(values) <= _MOST_SIZES:
        raise InputError(f"n must list from 1 to {_MOST_SIZES:,} sample sizes, such as [10, 20].")
    return np.array([checks.whole("n", int(v) if v % 1 == 0 else v, most=most) for v in values])


def _path(gp: GP, learner: GP, x: Array, most: int) -> Dense | Mismatched | StateSpace:
    """What computes errors for up to `most` points like `x`; too many are refused at once."""
    path = solver(gp, x) if learner == gp else Mismatched(gp, learner)
    if isinstance(path, Dense | Mismatched):
        check_size(most)
    return path


def _bounded(path: Dense | Mismatched | StateSpace, designs: Iterable[Array], sizes: Sizes) -> Mask:
    """The sizes at which rounding hides part of a point, in more than one design in twenty."""
    if not isinstance(path, Dense):
        return np.zeros(len(sizes), dtype=bool)
    return np.mean([sizes > path.resolved(x) for x in designs], axis=0) > 0.05


def _warn_of_bounds(gp: GP, inputs: Density, sizes: Sizes, error: Array, bounded: Mask) -> None:
    if not bounded.any():
        return
    nodes, weights = inputs.grid(100)
    for n in sizes[bounded & (error > NEGLIGIBLE * (gp.kernel.diagonal(nodes) @ weights))][:1]:
        warn_of_bound(f"The error at n = {n:,} and beyond")


def _integrate(gp: GP, learner: GP, x: Array, sizes: Sizes, inputs: Density) -> tuple[Array, Mask]:
    """Eq. 6 after the first n of `x`, and where it is only an upper bound.

    The error is smooth between inputs, so panels end there.
    """
    path = _path(gp, learner, x, len(x))
    width = min(gp.kernel.resolution, learner.kernel.resolution)
    if isinstance(path, Dense | Mismatched):
        # Nodes crowd towards the inputs, where a kernel of any ν has its one rough spot.
        u, w = gauss_legendre(24 if len(x) <= 1000 else 10)
        rule = u * u * (3 - 2 * u), 6 * u * (1 - u) * w
    else:
        rule = gauss_legendre(10 if len(x) <= 100_000 else 6)
    nodes, weights = inputs.quadrature(x, width, rule)
    return path.errors(x[None], nodes[None], weights, sizes)[0], _bounded(path, [x], sizes)


def _fixed(gp: GP, learner: GP, sizes: Sizes, inputs: Density, design: str) -> tuple[Array, Mask]:
    if design == "directed":
        x = design_inputs(learner, sizes[-1], design=design, inputs=inputs)
        return _integrate(gp, learner, x, sizes, inputs)
    rows = [_integrate(gp, learner, inputs.equidistant(n), np.array([n]), inputs) for n in sizes]
    errors, bounded = zip(*rows, strict=True)
    return np.concatenate(errors), np.concatenate(bounded)


def _formula(gp: GP, learner: GP, n: Array, inputs: Density, design: str, method: str) -> Array:
    if design != "random":
        raise InputError(
            f"The method {method} holds for random inputs only. Simulate the {design} design: "
            "that is exact."
        )
    x = inputs.grid(100)[0]
    Dense(learner.kernel, learner.noise_variance).check_contrast(
        x, learner.kernel.diagonal(x).max()
    )
    if learner == gp:
        return theory.FORMULAS[method](gp, n, inputs)
    if method != "sollich-lc":
        raise InputError(
            f"The method {method} assumes that the learner knows the true process. "
            "For another learner, use simulate or sollich-lc."
        )
    return theory.sollich_mismatched(gp, learner, n, inputs)
