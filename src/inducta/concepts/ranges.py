"""All N(N + 1)/2 ranges of a domain, summed without listing them.

A range's weight depends only on its size and on which examples it holds. So the ranges fall into
blocks that hold the same examples, and within a block every sum is a cumulative sum over sizes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence, Set
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from inducta.concepts.domain import Domain
from inducta.concepts.parts import UNDERFLOW, Candidate, Members, Sums, WeightCache, largest, pick
from inducta.concepts.sampling import Data
from inducta.errors import InputError

_accumulate = np.add.accumulate
_NEGLIGIBLE = 100.0
"""With outliers, a block is left out if it is sure to weigh less than e⁻¹⁰⁰ of another."""
_MIN_ITEMS_PER_EXAMPLE = 40
"""With outliers, blocks cost more than they save below this many items per example."""
_MAX_EXAMPLES, _MAX_WORK = 1000, 2e9


class Block(NamedTuple):
    """The ranges that start in `start`…`low` and end in `high`…`end`."""

    start: int
    low: int
    high: int
    end: int
    hits: int = 0
    false_alarms: int = 0

    def sizes(self) -> tuple[int, int]:
        return self.high - self.low + 1, self.end - self.start + 1

    def starts(self, size: int) -> range:
        return range(max(self.start, self.high - size + 1), min(self.low, self.end - size + 1) + 1)

    def add_to(self, weights: np.ndarray, profile: np.ndarray) -> float:
        """Add the block to the profile, given a weight for each size, and return its total."""
        start, low, high, end, _, _ = self
        total, cover = _cover(_tails(weights), low - start, high - start, end - start + 1)
        profile[start : end + 1] += cover
        return total


def _tails(weights: np.ndarray) -> np.ndarray:
    """The sums of the last 0, 1, 2, … weights. Those are the small ones, so no digits are lost."""
    tails = np.zeros(len(weights) + 1)
    _accumulate(weights[::-1], out=tails[1:])
    return tails


def _cover(tails: np.ndarray, low: int, high: int, length: int) -> tuple[float, np.ndarray]:
    """Among `length` items, the weight of the ranges that hold `low`…`high`: in all, and by item.

    The ranges that share a start, or an end, have a run of sizes, so they weigh a difference of two
    `tails`. An item before `low` lies in all that have started, and one past `high` in all that
    have not ended.
    """
    left, right = low + 1, length - high
    cover = np.empty(length)
    _accumulate(tails[right : right + left] - tails[:left], out=cover[:left])
    _accumulate(tails[left : left + right - 1] - tails[: right - 1], out=cover[:high:-1])
    cover[left : high + 1] = total = cover.item(low)
    return total, cover


class Gap(NamedTuple):
    """The ranges that lie within `start`…`end`, where there is no example."""

    start: int
    end: int
    hits: int = 0
    false_alarms: int = 0

    def sizes(self) -> tuple[int, int]:
        return 1, self.end - self.start + 1

    def starts(self, size: int) -> range:
        return range(self.start, self.end - size + 2)

    def add_to(self, weights: np.ndarray, profile: np.ndarray) -> float:
        """The t-th item from the nearer edge lies in min(t, s, L + 1 − s) ranges of size s."""
        length = len(weights)
        half = (length + 1) // 2
        folded = weights[:half].copy()
        folded[: length // 2] += weights[: half - 1 : -1]
        cover = _accumulate(_accumulate(folded[::-1])[::-1])
        profile[self.start : self.start + half] += cover
        profile[self.start + half : self.end + 1] += cover[: length // 2][::-1]
        return float(weights @ np.arange(length, 0, -1.0))


class RangeSums:
    """The part for ranges. Their prior is equal, or ∝ |h| exp(−|h| / `size_scale`)."""

    def __init__(self, domain: Domain, kind: str, mass: float, size_scale: float | None) -> None:
        self.domain, self.kind, self.mass = domain, kind, mass
        self.count = domain.size * (domain.size + 1) // 2
        sizes = np.arange(1.0, domain.size + 1)
        shape = 0 * sizes if size_scale is None else np.log(sizes) - (sizes - 1) / size_scale
        self._cumulative = (np.exp(shape) * sizes[::-1]).cumsum()
        log_share = math.log(mass) - math.log(self._cumulative[-1]) if mass else -math.inf
        self._log_prior = np.concatenate([[-math.inf], shape + log_share])
        self._cache = WeightCache(self._log_prior[1:], np.arange(1, domain.size + 1), _tails)

    @cached_property
    def _log_prior_from(self) -> np.ndarray:
        """The largest log prior of any size from each size up."""
        return np.maximum.accumulate(self._log_prior[::-1])[::-1]

    def _blocks(self, data: Data) -> Sequence[Block | Gap]:
        if not self.mass:
            return []
        if data.assumptions.outlier_rate:
            return [*self._blocks_with_outliers(data), *_gaps(data)]
        if not data.yes:
            return _gaps(data)
        start, low, high, end = 0, min(data.yes), max(data.yes), data.size - 1
        for position in data.no:
            if position < low:
                start = max(start, position + 1)
            elif position > high:
                end = min(end, position - 1)
            else:
                return []
        return [Block(start, low, high, end)]

    def _blocks_with_outliers(self, data: Data) -> list[Block]:
        """With outliers: a block for each run of neighbouring examples that could matter."""
        observed = np.array(sorted({*data.yes, *data.no}), dtype=int)
        if not len(observed):
            return []
        if len(observed) > _MAX_EXAMPLES:
            raise _too_much(len(observed), data)
        bounds = np.concatenate([[-1], observed, [data.size]])
        i, j = np.triu_indices(len(observed))
        start, low, high, end = bounds[i] + 1, observed[i], observed[j], bounds[j + 2] - 1
        hits, false_alarms = (
            shown.searchsorted(observed, side="right")[j] - shown.searchsorted(observed)[i]
            for shown in (np.sort(data.yes), np.sort(data.no))
        )
        smallest = high - low + 1
        fit = data.log_likelihood(smallest, hits, false_alarms)  # falls as a range grows
        at_most = fit + self._log_prior_from[smallest] + 2 * math.log(data.size)
        keep = at_most > (fit + self._log_prior[smallest]).max() - _NEGLIGIBLE
        work = low - start + end - high + 500.0
        if data.assumptions.sampling == "strong" and not data.assumptions.replacement:
            work *= 1 + 3 * hits
        if work[keep].sum() > _MAX_WORK:
            raise _too_much(len(observed), data)
        columns = np.array([start, low, high, end, hits, false_alarms])[:, keep]
        return [Block(*block) for block in columns.T.tolist()]

    def _log_weights(self, block: Block | Gap, data: Data) -> np.ndarray:
        """log(prior × likelihood) of one range of each size in the block, smallest first."""
        smallest, biggest = block.sizes()
        if data.assumptions.outlier_rate:
            fit = data.log_likelihood(
                np.arange(smallest, biggest + 1), block.hits, block.false_alarms
            )
        else:
            fit = data.log_likelihood_by_size()[smallest : biggest + 1]
        return self._log_prior[smallest : biggest + 1] + fit

    def sums(self, data: Data, *, per_member: bool = False) -> Sums | None:
        if data.yes and not data.no and not per_member and (cached := self._cache.get(data)):
            total, profile = _cover(cached[1], min(data.yes), max(data.yes), data.size)
            if total > UNDERFLOW:
                return Sums(cached[0], total, profile)
        if data.assumptions.outlier_rate and self.mass:
            observed = len({*data.yes, *data.no})
            if data.size <= min(_MIN_ITEMS_PER_EXAMPLE * observed, 1000):
                return self._sums_on_grid(data, per_member)
        log_scale, total, profile = -math.inf, 0.0, np.zeros(data.size)
        for block in self._blocks(data):
            log_weights = self._log_weights(block, data)
            peak = log_weights.item(log_weights.argmax())
            if not total:
                log_scale = peak
            elif peak > log_scale + 50:
                shrink, log_scale = math.exp(log_scale - peak), peak
                total *= shrink
                profile *= shrink
            weights = np.exp(log_weights - log_scale)
            if per_member:
                weights /= np.arange(len(weights)) + block.sizes()[0]
            total += block.add_to(weights, profile)
        return Sums(log_scale, total, profile) if total else None

    def _sums_on_grid(self, data: Data, per_member: bool) -> Sums:
        """Where examples lie so close that blocks are tiny, one pass over a grid is quicker."""
        first, last, sizes, cells = _grid(data.size)
        hits, false_alarms = (
            (before := np.sort(shown).searchsorted(np.arange(data.size + 1)))[last + 1]
            - before[first]
            if shown
            else 0
            for shown in (data.yes, data.no)
        )
        log_weights = self._log_prior[sizes] + data.log_likelihood(sizes, hits, false_alarms)
        log_scale = float(log_weights.max())
        weights = np.exp(log_weights - log_scale) / (sizes if per_member else 1)
        grid = np.zeros((data.size, data.size))
        grid.ravel()[cells] = weights
        # Row x now sums the ranges that start by x; those that end at x or later hold it.
        profile = np.triu(grid.cumsum(axis=0)).sum(axis=1)
        return Sums(log_scale, float(weights.sum()), profile)

    def best(self, data: Data, n: int) -> list[Candidate]:
        found: list[tuple[float, int, int]] = []
        floor = -math.inf
        for block in self._blocks(data):
            log_weights = self._log_weights(block, data)
            if log_weights.max() < floor:
                continue
            room = n
            for i in largest(log_weights, n).tolist():
                size = block.sizes()[0] + i
                starts = block.starts(size)[:room]
                found += [(-log_weights.item(i), size, start) for start in starts]
                if not (room := room - len(starts)):
                    break
            if len(found) >= n:
                found = sorted(found)[:n]
                floor = -found[-1][0]
        return [Candidate(-cost, self.kind, self._name(a, a + size - 1)) for cost, size, a in found]

    def _name(self, first: int, last: int) -> str:
        return span_name("range", self.domain, first, last)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        size = pick(self._cumulative, rng) + 1
        return np.arange(size) + rng.integers(self.domain.size - size + 1)

    def rows(self) -> Iterator[tuple[str, Set[Any], str, float]]:
        prior = np.exp(self._log_prior).tolist()
        for first in range(self.domain.size):
            for last in range(first, self.domain.size):
                members = Members(self.domain, slice(first, last + 1))
                yield self._name(first, last), members, self.kind, prior[last - first + 1]


def span_name(word: str, domain: Domain, first: int, last: int) -> str:
    """`range 2-8`, or `range Monday to Friday` where a dash could mislead."""
    link = "-" if domain.numeric and domain.items[0] >= 0 else " to "
    return f"{word} {domain.items[first]}{link}{domain.items[last]}"


@lru_cache(maxsize=2)
def _grid(size: int) -> tuple[np.ndarray, ...]:
    first, last = np.triu_indices(size)
    return first, last, last - first + 1, first * size + last


def _gaps(data: Data) -> list[Gap]:
    bounds = [-1, *sorted({*data.yes, *data.no}), data.size]
    return [Gap(a + 1, b - 1) for a, b in pairwise(bounds) if b - a > 1]


def _too_much(observed: int, data: Data) -> InputError:
    return InputError(
        f"{observed:,} different examples among {data.size:,} items are too many to weigh every "
        "range with outliers. Use fewer examples, or an outlier_rate of 0."
    )
