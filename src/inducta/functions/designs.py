"""Where a learner's examples lie: at random, evenly spaced, or where they teach most."""

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array, Seed
from inducta.errors import choose
from inducta.functions.dense import Dense, check_size
from inducta.functions.densities import (
    DEFAULT_INPUTS,
    Continuous,
    Density,
    check_density,
    gauss_legendre,
    points_from,
)
from inducta.functions.gp import GP, check_gp
from inducta.functions.solvers import Progress, SumSolver, solver

DESIGNS = ("random", "equidistant", "directed")
_MOST_DIRECTED = 5000


def design_inputs(
    gp: GP, n: int, *, design: str = "random", inputs: Density = DEFAULT_INPUTS, rng: Seed = None
) -> Array:
    """The `n` inputs of a design. A directed one depends on `gp`, and a random one on `rng`.

    Args:
        gp: The learner.
        n: How many inputs.
        design: One of `DESIGNS`.
        inputs: Their density.
        rng: A seed or a NumPy generator.

    Returns:
        The inputs; for a directed design, in the order chosen.

    Example:
        >>> from inducta import functions
        >>> gp = functions.GP(functions.Matern())
        >>> print(functions.design_inputs(gp, 3, design="equidistant"))
        [ 0.  5. 10.]
    """
    n = checks.whole("n", n)
    check_density(inputs)
    if choose("design", design, DESIGNS) == "directed":
        return next_inputs(gp, [], n, inputs=inputs)
    return inputs.sample(n, rng=rng) if design == "random" else inputs.equidistant(n)


def next_inputs(gp: GP, x: ArrayLike, count: int = 1, *, inputs: Density = DEFAULT_INPUTS) -> Array:
    """Where to measure next, given observations at `x`: `count` inputs, in the order chosen.

    Each is the one that cuts the generalisation error (Eq. 6) most, given those before it: it
    maximises ∫ Cov(f(c), f(x′))² p(x′) dx′ / (Var f(c) + σ²) over a fine grid of candidates c
    from the density (Cohn, Ghahramani and Jordan 1996). The outputs do not matter.

    Args:
        gp: The learner.
        x: The points observed so far.
        count: How many inputs to choose.
        inputs: The density of the inputs at which the error counts, and of the candidates.

    Returns:
        The inputs, in the order chosen.

    Example:
        >>> from inducta import functions
        >>> gp = functions.GP(functions.Matern(length_scale=3), noise_variance=0.1)
        >>> print(functions.next_inputs(gp, [0, 10]).round(1))
        [5.]
    """
    return directed_inputs(gp, x, count, inputs)


def directed_inputs(
    gp: GP, x: ArrayLike, count: int, inputs: Density, progress: Progress = None
) -> Array:
    """`next_inputs`, which can report how many it has chosen."""
    check_gp(gp)
    x = points_from(inputs, x, gp.columns)
    count = checks.whole("The number of directed inputs", count, most=_MOST_DIRECTED)
    path = solver(gp.kernel, gp.noise_variance, x)
    dense = isinstance(path, Dense | SumSolver)  # They choose from the candidates' covariance.
    if isinstance(path, Dense):
        check_size(len(x))
    origin, inputs = inputs.centered() if gp.kernel.stationary else (0.0, inputs)
    x = x - origin
    if isinstance(inputs, Continuous):
        panels = max(256, 2 * count, 2 * inputs.length / gp.kernel.resolution)
        # An odd number of panels puts a candidate at the very middle.
        width = inputs.length / (min(panels, 800 if dense else 300_000) // 2 * 2 + 0.999)
        rule = gauss_legendre(3 if len(x) <= 100_000 else 1)
        nodes, weights = inputs.quadrature(x[:0] if dense else x, width, rule)
    else:
        nodes, weights = inputs.grid(1024 if dense else 10**6)
    chosen = np.empty(count, dtype=int)
    for done, node in enumerate(path.choose(x, nodes, weights, count)):
        chosen[done] = node
        if progress:
            progress(done + 1, count)
    return origin + nodes[chosen]
