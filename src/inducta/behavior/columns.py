"""The columns of a table of trials: how each is found, checked and read."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.errors import InputError, choose

MOST_POINTS = 10_000
_KINDS = ("any", "number", "whole", "rating", "label", "yes-no", "list")


@dataclass(frozen=True)
class Column:
    """One column of a paradigm's table of trials.

    Attributes:
        meaning: What it holds, in a few words.
        kind: `number`, `whole`, `label`, `yes-no`, `list` (of numbers, in each cell), `rating` (a
            number that `scale` brings to the range from `low` to `high`), `any` (as it is), or a
            mapping from each spelling, in lower case, to its value.
        low: The least number allowed.
        high: The greatest.
        required: Whether a table must have it.
        response: Whether it holds the participant's response. A trial without one is left out.
        blank: Whether a cell may be empty. An empty response then stays, in a learner's history.

    Example:
        >>> from inducta import behavior
        >>> behavior.Column("The number of dots", "whole", low=0).required
        True
    """

    meaning: str
    kind: str | Mapping[str, Any] = "any"
    _: KW_ONLY
    low: float = -math.inf
    high: float = math.inf
    required: bool = True
    response: bool = False
    blank: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.kind, str):
            choose("kind of column", self.kind, _KINDS)

    def read(
        self, frame: pd.DataFrame, name: str, scale: tuple[float, float] | None = None
    ) -> pd.Series:
        """The values in the frame's column `name`."""
        cells = frame[name]
        if not isinstance(self.kind, str):
            words = tables.labels(frame, name, required=False).str.lower()
            wrong = words.notna() & ~words.isin(list(self.kind))
            tables.refuse(cells, wrong, f"It must be one of: {', '.join(self.kind)}.")
            values = words.map(self.kind)
        elif self.kind == "list":
            return _lists(cells)
        elif self.kind == "label":
            values = tables.labels(frame, name, required=False)
        elif self.kind == "yes-no":
            values = tables.yes_no(frame, name)
        elif self.kind == "rating":
            values = self._rescaled(tables.numbers(frame, name), scale)
        elif self.kind != "any":
            values = self._in_range(tables.numbers(frame, name))
        elif cells.dtype != object and tables.mostly_numbers(frame, name):
            values = tables.numbers(frame, name)
        else:
            values = cells
        if not (self.blank or self.response):
            tables.refuse(cells, values.isna(), "Fill it in, or remove the row.")
        return values.astype(int) if self.kind == "whole" and not values.hasnans else values

    def _in_range(self, values: pd.Series) -> pd.Series:
        wrong, what = (values < self.low) | (values > self.high), "number"
        if self.kind == "whole":
            wrong, what = wrong | (values % 1 > 0), "whole number"
        if math.isfinite(self.high):
            what += f" from {self.low:g} to {self.high:g}"
        elif math.isfinite(self.low):
            what += f" of at least {self.low:g}"
        tables.refuse(values, wrong, f"It must be a {what}.")
        return values

    def _rescaled(self, rating: pd.Series, scale: tuple[float, float] | None) -> pd.Series:
        ends = (self.low, self.high) if scale is None else scale
        if np.shape(ends) != (2,) or not -math.inf < ends[0] < ends[1] < math.inf:
            raise InputError(f"A scale is a lower and a higher number, such as 1 7, not {scale}.")
        (low, high), remedy = ends, "Give the scale's ends, as in --scale 1 7."
        outside = (rating < low) | (rating > high)
        tables.refuse(rating, outside, f"That is outside {low:g} to {high:g}. {remedy}")
        if scale is None and low < rating.max() <= high / 10 and high > 1:
            raise InputError(f"No rating is above {rating.max():g}. {remedy}")
        return self.low + (rating - low) * ((self.high - self.low) / (high - low))


PEOPLE = {
    "participant": Column("the participant", "label", required=False),
    "condition": Column("the condition", "label", required=False, blank=True),
    "block": Column("the block", "label", required=False, blank=True),
}
"""The columns that any paradigm's table may have."""


@dataclass(frozen=True)
class Spelling:
    """The user's names for columns. With `size` for `n`, `a_size` stands for `a_n`."""

    names: Mapping[str, str]

    def of(self, role: str) -> str:
        """The name to look for."""
        prefix, _, last = role.rpartition("_")
        if role not in self.names and prefix and last in self.names:
            return f"{prefix}_{self.names[last]}"
        return self.names.get(role, role)

    def offers(self, frame: pd.DataFrame, role: str) -> bool:
        """Whether the column is there, or the user says that it is."""
        return self.of(role) != role or role in self.names or tables.has(frame, role)

    def find(self, frame: pd.DataFrame, role: str) -> str:
        """The frame's own spelling."""
        try:
            return tables.find_column(frame, self.of(role))
        except InputError as error:
            raise InputError(f"{error} Name it with --{role.replace('_', '-')}.") from None


def read_columns(
    data: Any,
    columns: Mapping[str, Column],
    *,
    names: Mapping[str, str] | None = None,
    scale: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """The `columns` that a table has, checked and under their own names, in rows with a response.

    `names` gives the table's name for a column, and `scale` the ends of its ratings.
    """
    frame, spelling = tables.as_frame(data), Spelling(names or {})
    found = {
        role: spelling.find(frame, role)
        for role, column in columns.items()
        if column.required or spelling.offers(frame, role)
    }
    if scale is not None and not any(columns[role].kind == "rating" for role in found):
        raise InputError("A scale is for ratings, and this table has none. Leave it out.")
    responses = {r: columns[r].read(frame, found[r], scale) for r in found if columns[r].response}
    given = [values.notna() for role, values in responses.items() if not columns[role].blank]
    answered = np.all([np.ones(len(frame), bool), *given], axis=0)
    if not answered.all():
        frame, responses = frame[answered], {r: v[answered] for r, v in responses.items()}
    read = {
        role: (responses[role] if role in responses else columns[role].read(frame, name)).array
        for role, name in found.items()
    }
    return pd.DataFrame(read, frame.index)


@contextmanager
def reading(table: str) -> Iterator[None]:
    """Say which of several tables an error is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"The table of {table}: {error}") from None


def with_points(
    trials: pd.DataFrame, points: pd.DataFrame, keys: Sequence[str] = ("participant", "trial")
) -> pd.DataFrame:
    """`trials` with each other column of `points` as an array in one cell, matched by `keys`."""
    keys = list(keys)
    names = [name for name in points if name not in (*keys, "simulated")]
    each = pd.MultiIndex.from_frame(trials[keys])
    distinct = each.unique()
    codes = distinct.get_indexer(each)
    if "trial" in keys and len(distinct) < len(trials):
        twice = trials[trials.duplicated(keys)].iloc[0]
        raise InputError(f"{name_of(twice, keys)} has more than one row.")
    owner = distinct.get_indexer(pd.MultiIndex.from_frame(points[keys]))
    order = np.argsort(owner, kind="stable")[(owner < 0).sum() :]
    ends = np.bincount(owner[order], minlength=len(distinct)).cumsum().tolist()
    spans = list(map(slice, [0, *ends], ends))
    arrays = {name: points[name].to_numpy()[order] for name in names}
    return trials.assign(**{k: cells([v[s] for s in spans])[codes] for k, v in arrays.items()})


def cells(values: Sequence[Any]) -> np.ndarray:
    """A column that holds one of `values`, such as an array, in each cell."""
    return np.fromiter(values, dtype=object, count=len(values))


def without_arrays(trials: pd.DataFrame) -> pd.DataFrame:
    """The columns that a CSV file can hold."""
    first = trials.select_dtypes(object, exclude="str").head(1)
    return trials.drop(columns=[k for k in first if not pd.api.types.is_scalar(first[k].iloc[0])])


def name_of(row: pd.Series, keys: Sequence[str] = ("participant", "trial")) -> str:
    """A trial in a message, such as "Participant 7, trial 2"."""
    text = ", ".join(f"{key} {row[key]}" for key in keys if key in row) or f"row {row.name}"
    return text[0].upper() + text[1:]


def _lists(column: pd.Series) -> pd.Series:
    given = column.to_numpy(object)
    back, distinct = pd.factorize(np.fromiter(map(id, given), np.intp, len(given)))
    first = np.empty(len(distinct), np.intp)
    first[back] = np.arange(len(given))
    lists = []
    for cell in given[first]:
        try:
            lists.append(np.asarray(json.loads(cell) if isinstance(cell, str) else cell, float))
        except (ValueError, TypeError, RecursionError):
            lists.append(np.empty(0))
    wrong = [
        v.ndim != 1 or not 1 <= len(v) <= MOST_POINTS or not np.isfinite(v).all() for v in lists
    ]
    remedy = f"It must list 1 to {MOST_POINTS:,} numbers, as in [0, 2.5, 5]."
    tables.refuse(column, np.array(wrong, bool)[back], remedy)
    return pd.Series(cells(lists)[back], column.index, name=column.name)
