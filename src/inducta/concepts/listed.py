"""Hypotheses that are listed one by one: any sets, or intervals given by their ends."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Set
from functools import cached_property
from typing import Any

import numpy as np

from inducta.concepts.domain import Domain
from inducta.concepts.parts import UNDERFLOW, Candidate, Members, Sums, WeightCache, largest, pick
from inducta.concepts.sampling import Data

Label = Callable[[int], tuple[str, str]]
"""The type and name of the hypothesis in a row. Names are made only when they are shown."""

_MANY = 1000
"""From this many rows on, it pays to arrange a table for speed."""


class Listed(ABC):
    """A part with one row for each hypothesis."""

    def __init__(self, domain: Domain, sizes: np.ndarray, prior: np.ndarray, label: Label) -> None:
        self.domain, self.sizes, self.prior, self.label = domain, sizes, prior, label
        self.count, self.mass = len(prior), float(prior.sum())
        self._possible = prior > 0
        with np.errstate(divide="ignore"):
            self._log_prior = np.log(prior)
        self._cache = WeightCache(self._log_prior, sizes, np.asarray)

    @abstractmethod
    def members(self, row: int) -> np.ndarray:
        """The positions that a hypothesis holds."""

    @abstractmethod
    def _set(self, row: int) -> Set[Any]:
        """The items that a hypothesis holds."""

    @abstractmethod
    def _count_inside(self, positions: list[int]) -> np.ndarray:
        """How many of the positions each hypothesis holds."""

    @abstractmethod
    def _profile(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each item, the sum of the weights of the rows that hold it."""

    def _consistent(self, data: Data) -> np.ndarray:
        return (
            self._possible
            & (self._count_inside(data.yes) == len(data.yes))
            & (self._count_inside(data.no) == 0)
        )

    def _log_joint(self, data: Data) -> tuple[np.ndarray, np.ndarray]:
        """The rows that can explain the data, and their log(prior × likelihood)."""
        if not data.assumptions.outlier_rate:
            rows = self._consistent(data).nonzero()[0]
            fit = data.log_likelihood_by_size().take(self.sizes.take(rows))
            return rows, self._log_prior.take(rows) + fit
        rows = self._possible.nonzero()[0]
        hits, false_alarms = self._count_inside(data.yes)[rows], self._count_inside(data.no)[rows]
        return rows, self._log_prior[rows] + data.log_likelihood(
            self.sizes[rows], hits, false_alarms
        )

    def sums(self, data: Data, *, per_member: bool = False) -> Sums | None:
        if not per_member and (cached := self._cache.get(data)):
            rows = self._consistent(data).nonzero()[0]
            if not len(rows):
                return None
            weights = cached[1].take(rows)
            if (total := sum(weights.tolist())) > UNDERFLOW:
                return Sums(cached[0], total, self._profile(rows, weights))
        rows, log_weights = self._log_joint(data)
        if not len(rows):
            return None
        log_scale = log_weights.item(log_weights.argmax())
        weights = np.exp(log_weights - log_scale)
        if per_member:
            weights /= self.sizes[rows]
        return Sums(log_scale, float(np.add.reduce(weights)), self._profile(rows, weights))

    def best(self, data: Data, n: int) -> list[Candidate]:
        rows, log_weights = self._log_joint(data)
        return [
            Candidate(float(log_weights[i]), *self.label(int(rows[i])))
            for i in largest(log_weights, n)
        ]

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return self.prior.cumsum()

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return self.members(pick(self._cumulative, rng))

    def rows(self) -> Iterator[tuple[str, Set[Any], str, float]]:
        for row, prior in enumerate(self.prior.tolist()):
            kind, name = self.label(row)
            yield name, self._set(row), kind, prior


class SetTable(Listed):
    """Any sets, as a Boolean matrix with a row for each hypothesis and a column for each item."""

    def __init__(self, domain: Domain, matrix: np.ndarray, prior: np.ndarray, label: Label) -> None:
        super().__init__(domain, np.count_nonzero(matrix, axis=1), prior, label)
        self.matrix = matrix
        self._columns = matrix.T if self.count < _MANY else np.ascontiguousarray(matrix.T)
        self._rows = matrix.astype(float) if matrix.size < 1e5 else matrix

    @cached_property
    def _slices(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each slice of the items: which pattern each row has there, and the patterns.

        Related concepts look alike over a short stretch, so there are far fewer patterns than rows.
        """
        slices, start, width = [], 0, 25
        while start < self.domain.size:
            columns = self._columns[start : start + width]
            keys = np.zeros(self.count, dtype=np.uint32)
            for column in columns:
                keys += keys
                keys += column
            distinct, codes = np.unique(keys, return_inverse=True)
            if width > 8 and 8 * len(distinct) > self.count:
                width = max(8, width * 2 // 3)
                continue
            patterns = distinct >> np.arange(len(columns))[::-1, None] & 1
            slices.append((codes.astype(np.min_scalar_type(len(distinct))), patterns.astype(float)))
            start += width
        return slices

    def members(self, row: int) -> np.ndarray:
        return self.matrix[row].nonzero()[0]

    def _set(self, row: int) -> Set[Any]:
        members = Members(self.domain, self.matrix[row])
        return frozenset(members) if self.count < _MANY else members

    def _count_inside(self, positions: list[int]) -> np.ndarray:
        hits = np.zeros(self.count, dtype=np.int32)
        for position in positions:
            hits += self._columns[position]
        return hits

    def _consistent(self, data: Data) -> np.ndarray:
        consistent = self._possible
        for position in data.yes:
            consistent = consistent & self._columns[position]
        for position in data.no:
            consistent = consistent & ~self._columns[position]
        return consistent

    def _profile(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if len(rows) >= _MANY:
            return np.concatenate(
                [
                    patterns @ np.bincount(codes.take(rows), weights, patterns.shape[1])
                    for codes, patterns in self._slices
                ]
            )
        chosen: Any = self._rows.take(rows, axis=0)
        # A dot product would first copy the rows as floats.
        return weights.dot(chosen) if chosen.size < 1e5 else np.einsum("h,hi->i", weights, chosen)


class SpanTable(Listed):
    """Short intervals, as their first and last positions, for domains too large for a matrix."""

    def __init__(self, domain: Domain, ends: np.ndarray, prior: np.ndarray, label: Label) -> None:
        self._first, self._last = ends
        super().__init__(domain, self._last - self._first + 1, prior, label)

    def members(self, row: int) -> np.ndarray:
        return np.arange(self._first[row], self._last[row] + 1)

    def _set(self, row: int) -> Set[Any]:
        return Members(self.domain, slice(self._first[row], self._last[row] + 1))

    def _count_inside(self, positions: list[int]) -> np.ndarray:
        observed: Any = np.sort(positions)
        return observed.searchsorted(self._last, side="right") - observed.searchsorted(self._first)

    def _profile(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        sizes = self.sizes[rows]
        positions = np.arange(sizes.sum()) + np.repeat(self._last[rows] + 1 - sizes.cumsum(), sizes)
        return np.bincount(positions, np.repeat(weights, sizes), self.domain.size)
