"""Inputs as the models see them: standardised coordinates, and basis functions of each."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inducta.checks import Array
from inducta.functions.regression.observations import Observations

_MOST_LEVELS = 100
_WAVES = np.arange(1, 9)
_HARMONICS = np.arange(2, 6)


class Cycle(NamedTuple):
    """A period along one of the inputs, in its own units."""

    input: int
    period: float


class Encoded(NamedTuple):
    """Rows as coordinates for the Matérn term, and as the values of the basis functions."""

    coordinates: Array
    basis: Array


@dataclass(frozen=True)
class Scale:
    """Standardises values, or ln(value + shift) if `shift` is a number."""

    mean: float
    sd: float
    shift: float | None = None
    least: float = 0.0

    @classmethod
    def of(cls, values: Array, *, log: bool = False) -> Scale:
        if not log:
            return cls(values.mean(), values.std() or 1.0)
        shift = 0.0 if values.min() > 0 else float(np.quantile(values[values > 0], 0.1))
        logs = np.log(values + shift)
        return cls(logs.mean(), logs.std(), shift, (values.min() + shift) / 10)

    def __call__(self, values: Array) -> Array:
        if self.shift is not None:
            values = np.log(np.maximum(values + self.shift, self.least))
        return (values - self.mean) / self.sd


def suits_logarithm(values: Array) -> bool:
    """Whether values are not negative, and span enough for their logarithm to be another shape."""
    low = values.min()
    return bool(low >= 0 and values.max() > 2.5 * low and len(np.unique(values)) > 3)


def skewed_inputs(data: Observations) -> list[int]:
    """The inputs that a logarithm would spread more evenly. A lone input need not be skewed."""

    def skew(z: Array) -> float:
        return float(np.mean(z * z * z))

    return [
        j
        for j, (column, values) in enumerate(zip(data.columns, data.x.T, strict=True))
        if column.kind == "numbers"
        and suits_logarithm(values)
        and (
            (data.one_axis and values.min() > 0)
            or skew(Scale.of(values)(values)) > abs(skew(Scale.of(values, log=True)(values)))
        )
    ]


class Features:
    """The encoding of a table's inputs.

    Basis functions come in terms that share a variance. `terms` gives each term's kind ("line",
    "curve", "cycle" or "detail": a cycle's harmonics and drift). `term_of` gives each basis
    function's term, and `input_of` each coordinate's input.
    """

    def __init__(self, data: Observations, logged: list[int]) -> None:
        self.logged, self._x = logged, data.x
        self.cycles: tuple[Cycle, ...] = ()
        self._scales: dict[int, Scale] = {}
        self._levels: dict[int, np.ndarray] = {}
        self._curved: set[int] = set()
        for j, (column, values) in enumerate(zip(data.columns, data.x.T, strict=True)):
            seen, counts = np.unique(values, return_counts=True)
            if column.levels:
                self._levels[j] = seen[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
                continue
            self._scales[j] = Scale.of(values, log=j in logged)
            if len(seen) > 2:
                self._curved.add(j)
        self._index()

    def with_cycles(self, cycles: tuple[Cycle, ...]) -> Features:
        """The same encoding, with terms for these cycles."""
        other = copy(self)
        other.cycles = cycles
        other._index()
        return other

    def _index(self) -> None:
        self._phases = [Scale.of(self._x[:, cycle.input]) for cycle in self.cycles]
        coordinates, terms = self._parts(self._x[:1])
        self.terms = np.array([kind for kind, _ in terms])
        self.term_of = np.repeat(np.arange(len(terms)), [part.shape[1] for _, part in terms])
        self.input_of = np.repeat(np.arange(len(coordinates)), [c.shape[1] for c in coordinates])

    def __call__(self, x: Array) -> Encoded:
        coordinates, terms = self._parts(x)
        return Encoded(np.hstack(coordinates), np.hstack([part for _, part in terms]))

    def coordinates(self, x: Array) -> Array:
        """The standardised numbers, and an indicator for each category."""
        return np.hstack([self._coordinate(j, values) for j, values in enumerate(x.T[:, :, None])])

    def _coordinate(self, j: int, values: Array) -> Array:
        return 1.0 * (values == self._levels[j]) if j in self._levels else self._scales[j](values)

    def unit(self, j: int) -> float:
        """The length along input j, at its centre, that one unit of its coordinate stands for."""
        if j not in self._scales:
            return 1.0
        scale = self._scales[j]
        return scale.sd if scale.shift is None else scale.sd * float(np.exp(scale.mean))

    def _parts(self, x: Array) -> tuple[list[Array], list[tuple[str, Array]]]:
        coordinates, terms = [], []
        for j, values in enumerate(x.T[:, :, None]):
            z = self._coordinate(j, values)
            coordinates.append(z)
            terms.append(("line", z))
            if j in self._curved:
                terms.append(("curve", cosines(squash(z), _WAVES) * 1.3 / _WAVES**1.5))
        for (j, period), scale in zip(self.cycles, self._phases, strict=True):
            values = x[:, j, None]
            turn = np.exp(2j * np.pi * (values - scale.mean) / period)
            terms.append(("cycle", turn.view(float)))
            terms.append(("detail", (turn**_HARMONICS * 2 / _HARMONICS).view(float)))
            terms.append(("detail", (turn * scale(values)).view(float)))
        return coordinates, terms


def squash(z: Array) -> Array:
    """Standardised values on (0, 1), about evenly, so that far ones have little leverage."""
    return 0.5 + 0.5 * z / np.sqrt(z * z + 2)


def cosines(u: Array, waves: np.ndarray) -> Array:
    """cos(kπu) for a column u on [0, 1] and each k."""
    return np.cos(np.pi * u * waves)
