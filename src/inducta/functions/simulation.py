"""Eq. 7 by Monte Carlo over random designs.

One trial draws the largest design, and serves every n with its first n points. It tests at evenly
spaced quantiles of the density, all shifted by one random amount. So a trial is an unbiased
estimate, trials are independent, and their standard error covers the test points too.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions import precise
from inducta.functions.components import states
from inducta.functions.dense import DENSE_LIMIT, TOLERANCE, Dense
from inducta.functions.densities import Density
from inducta.functions.mismatch import Mismatched
from inducta.functions.solvers import Progress, Solver, SumSolver
from inducta.threads import one_thread

# Work is counted in steps of the filter, each for eight sizes.
_BATCH = 500_000
_MOST_WORK = 10**11


def _work(path: Solver | Mismatched, sizes: NDArray[np.int64]) -> tuple[int, int]:
    """The number of test points in a trial, and the trial's work."""
    most = int(sizes[-1])
    tests = max(48, 2 * most // 3)
    if isinstance(path, Dense | Mismatched):
        tests = min(tests, 1024)
        return tests, (most + tests) * (10 + most + most**2 // 1000)
    if isinstance(path, SumSolver):
        return tests, int(np.sum(sizes + tests + 500)) * (40 + states(path.parts) ** 2 // 4)
    return tests, (most + tests) * (3 + len(sizes) // 8)


def simulate(
    path: Solver | Mismatched,
    sizes: NDArray[np.int64],
    inputs: Density,
    trials: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Array, Array]:
    """The mean error at each of the sorted `sizes`, and its standard error."""
    most, (nodes, masses) = int(sizes[-1]), inputs.grid(100)
    if isinstance(path, SumSolver) and most <= DENSE_LIMIT:
        # One Cholesky factor serves every size, where the filter of a sum passes once for each.
        matrices = Dense(path.kernel, path.noise_variance)
        if matrices.lacks_noise(nodes) or _work(matrices, sizes)[1] < _work(path, sizes)[1]:
            path = matrices
    dense, (tests, work) = isinstance(path, Dense | Mismatched), _work(path, sizes)
    if trials * work > _MOST_WORK:
        raise InputError(
            f"{trials:,} trials of up to {most:,} points are too many. Lower trials to at most "
            f"{_MOST_WORK // work:,} (large designs vary little), or use the method sollich-lc."
        )
    batches = min(trials, math.ceil(trials * work / _BATCH))
    counts = np.diff(np.arange(batches + 1) * trials // batches)
    seeds, weights = rng.integers(2**63, size=batches), np.full(tests, 1 / tests)

    def average(errors: Callable[..., Array], used: int = batches) -> tuple[Array, Array]:
        def run(count: int, seed: int) -> Array:
            stream = np.random.default_rng(seed)
            designs = inputs.quantile(stream.random((count, most)))
            probes = inputs.quantile((np.arange(tests) + stream.random((count, 1))) / tests)
            return errors(designs, probes, weights, sizes)

        with ExitStack() as stack:
            # Large matrices are left to the threads of the linear algebra library.
            threads = 1 if dense and most > 1000 else min(os.cpu_count() or 1, 8)
            if dense and threads > 1:
                stack.enter_context(one_thread())
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(run, counts[:used], seeds[:used])
            return _mean_and_se(
                results, int(counts[:used].sum()), progress if used == batches else None
            )

    if isinstance(path, Dense) and path.lacks_noise(nodes):
        # Floats will do if their bias is within the tolerance, or well within the standard error.
        # A pilot saves the wait where they plainly will not.
        bounded, tolerance = path.bounded_errors, TOLERANCE * path.kernel.diagonal(nodes) @ masses
        for used in sorted({min(max(batches // 30, 2), batches), batches}):
            (error, doubt), (se, _) = average(lambda *job: np.stack(bounded(*job), axis=1), used)
            if (doubt > np.maximum(tolerance, se / 4 if used == batches else se / 2)).any():
                break
        else:
            return error, se
        bearable = precise.affordable(most, tests)
        if trials > bearable:
            fewer = f", or lower trials to {bearable:,}" if bearable > 1 else ""
            raise precise.rounding_error(fewer if precise.supports(path.kernel) else "")
    return average(path.errors)


def _mean_and_se(batches: Iterable[Array], trials: int, progress: Progress) -> tuple[Array, Array]:
    total: Any = 0
    squares: Any = 0
    done = 0
    for errors in batches:
        if not done:
            first = errors[0]  # Sums about one trial do not cancel.
        done += len(errors)
        total += (errors - first).sum(axis=0)
        squares += np.square(errors - first).sum(axis=0)
        if progress:
            progress(done, trials)
    variance = np.maximum(squares - total**2 / trials, 0) / (trials - 1)
    return first + total / trials, np.sqrt(variance / trials)
