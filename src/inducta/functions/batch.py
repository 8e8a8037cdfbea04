"""Eq. 6 and likelihoods for thousands of small designs at once, as the trials of a study need it.

A job is one design under one GP: `designs[rows[k]]` under `gps[models[k]]`. Designs are arrays of
finite floats on one input, and nothing is checked.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inducta.checks import Array
from inducta.functions.components import markov_order
from inducta.functions.curves import generalization_error
from inducta.functions.densities import Continuous, gauss_legendre
from inducta.functions.gp import GP
from inducta.functions.likelihood import log_density
from inducta.functions.mismatch import errors_of_learners
from inducta.functions.statespace.plain import WIDTH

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
    rough: bool = False,
) -> Array:
    """Each job's Eq. 6: as accurate as `generalization_error`, or if `rough`, to about 1%."""
    from inducta.functions.statespace import batch_loops

    orders, settings, variances = _markov(gps, inputs)
    out, fast = np.empty(len(rows)), np.flatnonzero(orders[models])
    for k in np.flatnonzero(orders[models] == 0):
        out[k] = generalization_error(gps[models[k]], designs[rows[k]], inputs=inputs)

    def run(jobs: Indices, places: Indices, *rule: Any) -> None:
        for order, some in _groups(orders[models[jobs]]):
            own = models[jobs[some]]
            errors = _in_lanes(batch_loops.errors, [order], places[some], settings[own], *rule)
            out[jobs[some]] = variances[own] * errors

    rule = _rule(inputs, [gps[m] for m in np.unique(models[fast])], rough)
    _by_blocks(run, designs, rows, fast, inputs, *rule)
    return out


def mismatched_errors(
    designs: Sequence[Array],
    gps: Sequence[GP],
    rows: Indices,
    models: Indices,
    learners: Sequence[GP],
    *,
    inputs: Continuous,
    rough: bool = False,
) -> Array:
    """For each learner, a row: its error in each job, whose GP makes the data.

    The learners have noise, and every mean is zero.
    """
    from inducta.functions.statespace import batch_loops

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
        width, nodes = _rule(inputs, [*truths, *learners], rough)
        points = inputs.quadrature(designs[row], width, gauss_legendre(nodes))
        out[:, slow[some]] = errors_of_learners(truths, learners, designs[row], *points)

    def run(jobs: Indices, places: Indices, *rule: Any) -> None:
        for order, some in _groups(orders[models[jobs]]):
            true = models[jobs[some]]
            for i, learner in enumerate(own):
                both = np.column_stack([np.tile(learner, (len(true), 1)), settings[true]])
                shapes = [own_orders[i], order]
                errors = _in_lanes(batch_loops.mismatched_errors, shapes, places[some], both, *rule)
                out[i, jobs[some]] = variances[true] * errors

    rule = _rule(inputs, [*learners, *(gps[m] for m in np.unique(models[fast]))], rough)
    _by_blocks(run, designs, rows, fast, inputs, *rule)
    return out


def deviances(
    designs: Sequence[Array],
    values: Sequence[Array],
    order: int,
    length_scales: Array,
    noise_ratios: Array,
    variance: float,
) -> Array:
    """−2 ln p(values | sorted design) under Matérn models: a row a design, a column a setting."""
    from inducta.functions.statespace.solver import likelihood_terms

    def block(start: int) -> Array:
        x, y = designs[start : start + 500], values[start : start + 500]
        sizes = np.array([len(points) for points in x])
        terms = likelihood_terms(
            order,
            np.concatenate(x),
            np.concatenate(y),
            length_scales,
            noise_ratios,
            ends=sizes.cumsum(),
        )
        log_det = terms.log_det + sizes[:, None] * math.log(variance)
        return -2 * log_density(sizes[:, None], log_det, terms.yy / variance)

    return np.concatenate(_in_threads(block, range(0, len(designs), 500)))


def _in_threads(work: Callable[[Any], Any], blocks: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, blocks))


def _markov(gps: Sequence[GP], inputs: Continuous) -> tuple[Indices, Array, Array]:
    """Each GP's order (0 if the loops do not take it), rate and noise ratio, and variance."""
    from inducta.functions.statespace.solver import rate_of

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


def _rule(inputs: Continuous, gps: Sequence[GP], rough: bool) -> tuple[float, int]:
    """The widest panel, and the number of Gauss–Legendre nodes in each."""
    resolution = min((gp.kernel.resolution for gp in gps), default=math.inf)
    if rough:
        return min(2 * resolution, inputs.widest_panel, inputs.length / 10), 3
    return min(resolution, inputs.widest_panel, inputs.length), 10


def _edges(x: Array, ends: Array, width: float) -> tuple[Array, Array, Indices]:
    """For each design: the panels' edges, which of them are observed, and how many there are.

    They are the design, the `ends` of the density, and a grid within the gaps wider than `width`.
    Rows are filled up with their last edge.
    """
    parts = [
        np.linspace(a, b, 1 + math.ceil((b - a) / width))[1:-1] for a, b in ends.reshape(-1, 2)
    ]
    edges = np.column_stack([x, np.tile(np.concatenate([ends, *parts]), (len(x), 1))])
    order = np.argsort(edges, axis=1)
    edges, own = np.take_along_axis(edges, order, axis=1), order < x.shape[1] + len(ends)
    before = np.maximum.accumulate(np.where(own, edges, -np.inf), axis=1)
    after = np.minimum.accumulate(np.where(own, edges, np.inf)[:, ::-1], axis=1)[:, ::-1]
    kept = own | (after - before > width)
    counts = kept.sum(axis=1)
    filled = np.arange(counts.max()) < counts[:, None]
    compact, seen = np.repeat(edges[:, -1:], counts.max(), axis=1), np.zeros(filled.shape)
    compact[filled], seen[filled] = edges[kept], order[kept] < x.shape[1]
    return compact, seen, counts


def _by_blocks(
    run: Callable[..., None],
    designs: Sequence[Array],
    rows: Indices,
    jobs: Indices,
    inputs: Continuous,
    width: float,
    nodes: int,
) -> None:
    """Call `run` on blocks of designs of one size: their jobs, each job's design, and the rule."""
    shares, unit_weights = gauss_legendre(nodes)
    steps, ends = np.diff([0, *shares, 1]), inputs.support.ravel()

    def block(jobs: Indices) -> None:
        used, places = np.unique(rows[jobs], return_inverse=True)
        edges, seen, counts = _edges(np.array([designs[row] for row in used]), ends, width)
        widths = np.diff(edges, append=edges[:, -1:])
        inside = np.searchsorted(ends, edges + widths / 2) % 2
        weights = inputs.pdf((edges[..., None] + widths[..., None] * shares).ravel())
        weights = weights.reshape(*edges.shape, nodes) * (widths * inside)[..., None] * unit_weights
        run(jobs, places, (widths, seen, weights, counts), steps)

    sizes, blocks = np.array([len(x) for x in designs], dtype=int), []
    for n, some in _groups(sizes[rows[jobs]]):
        places = np.unique(rows[jobs[some]], return_inverse=True)[1]
        per_block = max(_BLOCK // ((n + math.ceil(inputs.length / width)) * nodes), WIDTH)
        blocks += [jobs[some[part]] for _, part in _groups(places // per_block)]
    _in_threads(block, blocks)


def _in_lanes(loop: Any, orders: list[int], rows: Indices, settings: Array, *rule: Any) -> Array:
    """Run a loop on jobs, with the last one repeated to fill the lanes."""
    filled = np.minimum(np.arange(math.ceil(len(rows) / WIDTH) * WIDTH), len(rows) - 1)
    groups, out = filled.reshape(-1, WIDTH), np.empty(len(filled))
    shapes = [(0.0,) * order for order in orders]
    loop(*shapes, rows[groups], np.ascontiguousarray(settings[groups].mT), *rule, out)
    return np.maximum(out[: len(rows)], 0)
