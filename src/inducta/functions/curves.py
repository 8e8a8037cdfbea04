"""Generalisation error and learning curves (Eq. 6 to 9)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta import checks
from inducta.checks import Array, Seed
from inducta.errors import InputError, choose
from inducta.functions import theory
from inducta.functions.dense import Dense, check_size
from inducta.functions.densities import DEFAULT_INPUTS, Density, gauss_legendre, points_from
from inducta.functions.designs import DESIGNS, directed_inputs
from inducta.functions.gp import GP, check_gp
from inducta.functions.mismatch import Mismatched
from inducta.functions.simulation import simulate
from inducta.functions.solvers import Progress, Solver, solver

if TYPE_CHECKING:
    import pandas as pd

Sizes = NDArray[np.int64]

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

    Args:
        gp: The process that the data come from.
        x: The points observed. Their outputs do not matter.
        inputs: The density of the new input.
        include_noise: Add the noise of the new observation.
        learner: The GP that predicts, if it is not `gp`.

    Returns:
        The mean squared error. For `gp` as the learner, it is the mean posterior variance of f.

    Example:
        >>> from inducta import functions
        >>> gp = functions.GP(functions.Matern(order=2), noise_variance=0.1)
        >>> round(functions.generalization_error(gp, [1, 3, 5, 7, 9]), 3)
        0.396
    """
    learner, x = _learner(gp, learner), points_from(inputs, x, gp.columns)
    (origin, inputs), sizes = _centered(gp, learner, inputs), np.array([len(x)])
    error = float(_integrate(gp, learner, x - origin, sizes, inputs)[0])
    return error + gp.noise_variance if include_noise else error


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
    rng: Seed = 0,
    progress: Progress = None,
) -> pd.DataFrame:
    """The expected error after each number of examples in `n` (Eq. 7).

    Args:
        gp: The process that the data come from.
        n: The numbers of examples.
        inputs: The density of the examples, and of the new input.
        design: One of `DESIGNS`.
        method: One of `METHODS`. `simulate` averages Eq. 6 over random designs, or evaluates it at
            the one equidistant or directed design. The others are formulas for random designs.
        trials: How many random designs to average.
        include_noise: Add the noise of the new observation.
        learner: The GP that predicts, if it is not `gp`. It takes `simulate` or `sollich-lc`.
        rng: A seed or a NumPy generator.
        progress: Called with the work done and its total, as a simulation goes.

    Returns:
        The columns n, error and se: the standard error of the average, and 0 if nothing is drawn.

    Example:
        >>> from inducta import functions
        >>> gp = functions.GP(functions.Matern(order=2), noise_variance=0.1)
        >>> functions.learning_curve(gp, [10, 50])["error"].round(2).tolist()
        [0.34, 0.06]
    """
    import pandas as pd

    columns = curve_columns(gp, n, inputs, design, method, trials, learner, rng, progress)
    if include_noise:
        columns["error"] += gp.noise_variance
    return pd.DataFrame(columns)


def curve_columns(
    gp: GP,
    n: ArrayLike,
    inputs: Density,
    design: str,
    method: str,
    trials: int,
    learner: GP | None,
    rng: Seed,
    progress: Progress,
) -> dict[str, Any]:
    """`learning_curve` as plain arrays, for a command that has no time to import pandas."""
    learner, none = _learner(gp, learner), points_from(inputs, [], gp.columns)
    inputs = _centered(gp, learner, inputs)[1]
    choose("design", design, DESIGNS)
    choose("method", method, METHODS)
    wanted = _sizes(n, _MOST_POINTS if method == "simulate" else 10**9)
    sizes, back = np.unique(wanted, return_inverse=True)
    se = np.zeros(len(sizes))
    if method != "simulate":
        error = _formula(gp, learner, sizes.astype(float), inputs, design, method)
    elif design == "random":
        trials = checks.whole("trials", trials, least=2, most=10**8)
        path = _path(gp, learner, none, sizes[-1])
        error, se = simulate(path, sizes, inputs, trials, np.random.default_rng(rng), progress)
    else:
        _path(gp, learner, none, sizes[-1])
        error = _fixed(gp, learner, sizes, inputs, design, progress)
    return {"n": wanted, "error": error[back], "se": se[back]}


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


def _path(gp: GP, learner: GP, x: Array, most: int) -> Solver | Mismatched:
    """What computes errors for up to `most` points like `x`; too many are refused at once."""
    path: Solver | Mismatched = Mismatched(gp, learner)
    if learner == gp:
        path = solver(gp.kernel, gp.noise_variance, x, most)
    if isinstance(path, Dense | Mismatched):
        check_size(most)
    return path


def _integrate(gp: GP, learner: GP, x: Array, sizes: Sizes, inputs: Density) -> Array:
    """Eq. 6 after the first n of `x`. The error is smooth between inputs, so panels end there."""
    path = _path(gp, learner, x, len(x))
    width = min(gp.kernel.resolution, learner.kernel.resolution)
    if isinstance(path, Dense | Mismatched):
        # Nodes crowd towards the inputs, where a kernel of any ν has its one rough spot.
        u, w = gauss_legendre(24 if len(x) <= 1000 else 10)
        rule = u * u * (3 - 2 * u), 6 * u * (1 - u) * w
    else:
        rule = gauss_legendre(10 if len(x) <= 100_000 else 6)
    nodes, weights = inputs.quadrature(x, width, rule)
    return path.errors(x[None], nodes[None], weights, sizes)[0]


def _fixed(
    gp: GP, learner: GP, sizes: Sizes, inputs: Density, design: str, progress: Progress
) -> Array:
    if design == "directed":
        x = directed_inputs(learner, [], sizes[-1], inputs, progress)
        return _integrate(gp, learner, x, sizes, inputs)
    errors = np.empty(len(sizes))
    # In a shuffled order, the time so far says how long the rest will take.
    for done, i in enumerate(np.random.default_rng(0).permutation(len(sizes)), start=1):
        (errors[i],) = _integrate(gp, learner, inputs.equidistant(sizes[i]), sizes[[i]], inputs)
        if progress:
            progress(done, len(sizes))
    return errors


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
