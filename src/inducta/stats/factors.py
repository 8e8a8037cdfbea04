"""Categories: the order of their levels, and the contrasts that turn them into columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from unicodedata import combining, normalize

import numpy as np
import pandas as pd

from inducta.checks import finite
from inducta.errors import InputError, choose
from inducta.stats.functions import learn_polynomials, polynomials
from inducta.tables import levels as categories

SCHEMES = ("treatment", "sum", "poly", "helmert")
_MOST_POLYNOMIALS = 25
_SHOWN_LEVELS = 12

# Signs and accents in the order of the Unicode Collation Algorithm, which R follows.
_SIGNS = " _-–—,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$£€"
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
_LETTERS = str.maketrans(
    {"ø": "o\u0338", "ł": "l\u0338", "đ": "d\u0338", "æ": "a\u0338e", "œ": "o\u0338e"}
)


class Factor(NamedTuple):
    """Categories: each row's position in `levels`, or −1 if it is missing."""

    codes: np.ndarray
    levels: list[str]
    ordered: bool = False

    @classmethod
    def of(cls, column: pd.Series, *, ids: bool = False) -> Factor:
        """Levels in the column's own order if it has one, and else sorted as R sorts them."""
        if column.dtype.kind in "iu" and not column.attrs:
            codes, values = pd.factorize(column.values, sort=True)
            return cls(codes, [str(value) for value in values.tolist()])
        found = categories(column, ids=ids)
        factor = cls(found.codes.astype(np.intp), found.categories.tolist())
        if isinstance(column.dtype, pd.CategoricalDtype):
            return factor._replace(ordered=bool(column.dtype.ordered))
        if ids or column.dtype.kind in "biufmM" or all(map(_is_number, factor.levels)):
            return factor
        return factor.with_levels(sorted(factor.levels, key=_collation_key))

    def subset(self, rows: np.ndarray) -> Factor:
        """Keep these rows, none of them missing, and the levels that they use."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.levels)) > 0
        if used.all():
            return self._replace(codes=codes)
        levels = [self.levels[i] for i in np.flatnonzero(used)]
        return Factor((used.cumsum() - 1)[codes], levels, self.ordered)

    def with_levels(self, levels: list[str]) -> Factor:
        """The same values under other levels. A value that is not among them becomes missing."""
        places = {level: place for place, level in enumerate(levels)}
        codes = np.array([*(places.get(level, -1) for level in self.levels), -1])[self.codes]
        return Factor(codes, levels, self.ordered)

    def level(self, value: Any, name: object) -> str:
        """The level that a user's value names."""
        wanted = level_names([value])[0]
        if wanted not in self.levels:
            raise InputError(f"{name} has no level {wanted!r}. It has: {listed(self.levels)}.")
        return wanted

    def relevel(self, reference: Any, name: object) -> Factor:
        """The same values, with `reference` as the first level."""
        first = self.level(reference, name)
        moved = self.with_levels([first, *(level for level in self.levels if level != first)])
        return moved._replace(ordered=False)


def level_names(values: Sequence[Any]) -> list[str]:
    """Values as levels are spelled: 2.0 is "2", and True is "TRUE"."""
    return [str(name) for name in categories(pd.Series(values, dtype=object))]


def listed(levels: Sequence[str], between: str = ", ") -> str:
    """Levels for a message, cut short if they are many."""
    if len(levels) > _SHOWN_LEVELS:
        levels = [*levels[: _SHOWN_LEVELS - 2], "…", levels[-1]]
    return between.join(levels)


def _is_number(level: str) -> bool:
    try:
        float(level.replace(",", "."))
    except ValueError:
        return False
    return True


def _collation_key(level: str) -> tuple[list[int], list[int], str]:
    """Letters decide first, then accents, and then case, with lower before upper."""
    letters, accents = [], []
    for char in normalize("NFKD", level.casefold()).translate(_LETTERS):
        if combining(char):
            accents.append(_ACCENTS.find(char) + 1 or ord(char))
        else:
            letters.append(_SIGNS.find(char) + 1 or len(_SIGNS) + ord(char))
            accents.append(0)
    return letters, accents, level.swapcase()


@dataclass(frozen=True, eq=False)
class Coding:
    """The contrasts of a factor. `scheme` is one of `SCHEMES`, or "own" with a table in `own`."""

    levels: list[str]
    scheme: str = "treatment"
    own: pd.DataFrame | None = None

    @classmethod
    def of(cls, factor: Factor, wanted: Any, name: object) -> Coding:
        """The contrasts that a user asks for, or R's default if `wanted` is None."""
        levels = factor.levels
        if len(levels) < 2:
            raise InputError(f"{name} is always {levels[0]!r}. Remove it from the model.")
        if wanted is None:
            wanted = "poly" if factor.ordered else "treatment"
        if not isinstance(wanted, str):
            return cls(levels, "own", _own_contrasts(factor, wanted, name))
        scheme = choose("contrasts", wanted.removeprefix("contr."), SCHEMES)
        if scheme == "poly" and len(levels) > _MOST_POLYNOMIALS:
            raise InputError(
                f"{name} has {len(levels):,} ordered levels, and polynomial contrasts take at most "
                f"{_MOST_POLYNOMIALS}. Choose other contrasts, or use it as a number."
            )
        return cls(levels, scheme)

    @property
    def suffixes(self) -> list[str]:
        """What follows the factor's name in the name of each column."""
        numbers = range(1, len(self.levels))
        if self.own is not None:
            return list(self.own.columns)
        if self.scheme == "treatment":
            return self.levels[1:]
        if self.scheme == "poly":
            return [{1: ".L", 2: ".Q", 3: ".C"}.get(j, f"^{j}") for j in numbers]
        return [str(j) for j in numbers]

    @cached_property
    def matrix(self) -> np.ndarray:
        """A row for each level, as R's `contr.sum` and its kin give it."""
        size = len(self.levels)
        if self.own is not None:
            return self.own.to_numpy()
        if self.scheme == "treatment":
            return np.eye(size)[:, 1:]
        if self.scheme == "sum":
            return np.vstack([np.eye(size - 1), -np.ones(size - 1)])
        steps = np.arange(size, dtype=float)
        if self.scheme == "poly":
            return polynomials(steps, *learn_polynomials(steps, size - 1))
        return (np.diag(steps) - np.triu(np.ones((size, size)), 1))[:, 1:]

    def to_frame(self) -> pd.DataFrame:
        """The matrix, by level and column."""
        return pd.DataFrame(self.matrix, pd.Index(self.levels, name="level"), self.suffixes)

    def __str__(self) -> str:
        if self.scheme == "treatment":
            return f"treatment contrasts, against {self.levels[0]}"
        if self.scheme == "poly":
            return f"polynomial contrasts, in the order {listed(self.levels, ' < ')}"
        words = {"sum": "sum", "helmert": "Helmert", "own": "your own"}[self.scheme]
        return f"{words} contrasts, in the order {listed(self.levels)}"


def _own_contrasts(factor: Factor, given: Any, name: object) -> pd.DataFrame:
    """A table with a row for each level, from a matrix, a frame or a dict of columns."""
    size = len(factor.levels)
    try:
        if isinstance(given, Mapping):
            given = {key: _by_level(factor, column, name) for key, column in given.items()}
        table = _by_level(factor, pd.DataFrame(given), name)
    except (TypeError, ValueError) as error:
        raise InputError(f"The contrasts of {name} must be a name or a table: {error}") from None
    matrix = finite(f"The contrasts of {name}", table)
    if len(matrix) != size or not 0 < matrix.shape[1] < size:
        raise InputError(
            f"The contrasts of {name} need a row for each of its {size} levels "
            f"({listed(factor.levels)}) and at most {size - 1} columns, not {matrix.shape}."
        )
    if np.linalg.matrix_rank(matrix - matrix.mean(axis=0)) < matrix.shape[1]:
        raise InputError(f"A contrast of {name} is constant, or follows from the others.")
    numbered = isinstance(table.columns, pd.RangeIndex)
    return pd.DataFrame(matrix, columns=[str(c + 1 if numbered else c) for c in table.columns])


def _by_level(factor: Factor, weights: Any, name: object) -> Any:
    """Weights in the order of the levels. Where they are named, a level without one has 0."""
    if isinstance(weights, Mapping):
        weights = pd.Series(weights)
    if not isinstance(weights, pd.Series | pd.DataFrame) or isinstance(
        weights.index, pd.RangeIndex
    ):
        return weights
    named = weights.set_axis([factor.level(label, name) for label in weights.index])
    return named.reindex(factor.levels, fill_value=0).reset_index(drop=True)
