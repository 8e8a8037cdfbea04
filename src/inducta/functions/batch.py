"""Eq. 6 for thousands of small designs at once, as the trials of a study need it.

A job is one design under one GP: `designs[rows[k]]` under `gps[models[k]]`. Designs are arrays of
finite floats on one input, and nothing is checked.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inducta.checks import Array
from inducta.functions.components import markov_order
from inducta.functions.curves import generalization_error
from inducta.functions.densities import Continuous, gauss_legendre
from inducta.functions.gp import GP
from inducta.functions.mismatch import errors_of_learners
from inducta.functions.statespace import batch_loops
from inducta.functions.statespace.backend import WIDTH
from inducta.functions.statespace.solver import rate_of

Indices = NDArray[np.intp]

_BLOCK = 200_000  # nodes, so that a block's arrays stay in the cache
_MOST_PANELS = 2000


def generalization_errors(
    designs: Sequence[Array],
    gps: Sequence[GP],
    rows: Indices,
    models: Indices,
    *,
    inputs: Continuous,
    nodes: int = 10,
) -> Array:
    """Each job's Eq. 6, with `nodes` Gauss–Legendre nodes between neighbouring inputs.

    Ten give the accuracy of `generalization_error`, and three about 1%.
    """
    orders, settings, variances = _markov(gps, inputs)
    out, fast = np.empty(len(rows)), np.flatnonzero(orders[models])
    for k in np.flatnonzero(orders[models] == 0):
        out[k] = generalization_error(gps[models[k]], designs[rows[k]], inputs=inputs)

    def run(jobs: Indices, places: Indices, *rule: Any) -> None:
        for order, some in _groups(orders[models[jobs]]):
            own = models[jobs[some]]
            errors = _in_lanes(batch_loops.errors, [order], places[some], settings[own], *rule)
            out[jobs[some]] = variances[own] * errors

    grid = _grid(inputs, [gps[m] for m in np.unique(models[fast])])
    _by_blocks(run, designs, rows, fast, grid, inputs, nodes)
    return out


def mismatched_errors(
    designs: Sequence[Array],
    gps: Sequence[GP],
    rows: Indices,
    models: Indices,
    learners: Sequence[GP],
    *,
    inputs: Continuous,
    nodes: int = 10,
) -> Array:
    """For each learner, a row: its error in each job, whose GP makes the data.

    The learners have noise, and every mean is zero.
    """
    (orders, settings, variances), (own_orders, own, _) = (
        _markov(gps, inputs),
        _markov(learners, inputs),
    )
    markov = (orders[models] > 0) & own_orders.all()
    out, fast, slow = (
        np.empty((len(learners), len(rows))),
        np.flatnonzero(markov),
        np.flatnonzero(~markov),
    )
    for row, some in _groups(rows[slow]):
        truths = [gps[model] for model in models[slow[some]]]
        width = min(gp.kernel.resolution for gp in [*truths, *learners])
        rule = inputs.quadrature(designs[row], width, gauss_legendre(nodes))
        out[:, slow[some]] = errors_of_learners(truths, learners, designs[row], *rule)

    def run(jobs: Indices, places: Indices, *rule: Any) -> None:
        for order, some in _groups(orders[models[jobs]]):
            true = models[jobs[some]]
            for i, learner in enumerate(own):
                both = np.column_stack([np.tile(learner, (len(true), 1)), settings[true]])
                shapes = [own_orders[i], order]
                errors = _in_lanes(batch_loops.mismatched_errors, shapes, places[some], both, *rule)
                out[i, jobs[some]] = variances[true] * errors

    if len(fast):
        grid = _grid(inputs, [*learners, *(gps[m] for m in np.unique(models[fast]))])
        _by_blocks(run, designs, rows, fast, grid, inputs, nodes)
    return out


def _markov(gps: Sequence[GP], inputs: Continuous) -> tuple[Indices, Array, Array]:
    """Each GP's order (0 if the loops do not take it), rate and noise ratio, and variance."""
    orders, settings, variances = np.zeros(len(gps), int), np.ones((len(gps), 2)), np.ones(len(gps))
    for i, gp in enumerate(gps):
        kernel: Any = gp.kernel
        if (order := markov_order(kernel)) and inputs.length < _MOST_PANELS * kernel.length_scale:
            orders[i], variances[i] = order, kernel.variance
            settings[i] = rate_of(order, kernel.length_scale), gp.noise_variance / kernel.variance
    return orders, settings, variances


def _groups(keys: Indices) -> Iterator[tuple[int, Indices]]:
    """Each distinct key, with its places."""
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)


def _grid(inputs: Continuous, gps: Sequence[GP]) -> Array:
    """The edges that every design has: the density's ends, and no two a length scale apart."""
    width = min([inputs.widest_panel, *(gp.kernel.resolution for gp in gps)])
    parts = [np.linspace(a, b, 1 + max(math.ceil((b - a) / width), 1)) for a, b in inputs.support]
    return np.concatenate(parts)


def _by_blocks(
    run: Callable[..., None],
    designs: Sequence[Array],
    rows: Indices,
    jobs: Indices,
    grid: Array,
    inputs: Continuous,
    nodes: int,
) -> None:
    """Call `run` on blocks of designs of one size: their jobs, each job's design, and the rule."""
    shares, unit_weights = gauss_legendre(nodes)
    steps, ends = np.diff([0, *shares, 1]), inputs.support.ravel()

    def block(jobs: Indices) -> None:
        used, places = np.unique(rows[jobs], return_inverse=True)
        x = np.array([designs[row] for row in used])
        edges = np.column_stack([x, np.tile(grid, (len(x), 1))])
        order = np.argsort(edges, axis=1)
        edges = np.take_along_axis(edges, order, axis=1)
        widths = np.diff(edges, append=edges[:, -1:])
        inside = np.searchsorted(ends, edges + widths / 2) % 2
        weights = inputs.pdf((edges[..., None] + widths[..., None] * shares).ravel())
        weights = weights.reshape(*edges.shape, nodes) * (
            (widths * inside)[..., None] * unit_weights
        )
        run(jobs, places, (widths, (order < x.shape[1]).astype(float), weights), steps)

    sizes, blocks = np.array([len(x) for x in designs], dtype=int), []
    for n, some in _groups(sizes[rows[jobs]]):
        places = np.unique(rows[jobs[some]], return_inverse=True)[1]
        per_block = max(_BLOCK // ((n + len(grid)) * nodes), WIDTH)
        blocks += [jobs[some[part]] for _, part in _groups(places // per_block)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        list(pool.map(block, blocks))


def _in_lanes(loop: Any, orders: list[int], rows: Indices, settings: Array, *rule: Any) -> Array:
    """Run a loop on jobs, with the last one repeated to fill the lanes."""
    filled = np.minimum(np.arange(math.ceil(len(rows) / WIDTH) * WIDTH), len(rows) - 1)
    groups, out = filled.reshape(-1, WIDTH), np.empty(len(filled))
    shapes = [(0.0,) * order for order in orders]
    loop(*shapes, rows[groups], np.ascontiguousarray(settings[groups].mT), *rule, out)
    return np.maximum(out[: len(rows)], 0)
