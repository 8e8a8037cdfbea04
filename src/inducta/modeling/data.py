"""A table of trials, cut up by participant and condition."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.errors import InputError

AUTO = "auto"


class BadColumn(InputError):
    """A model read a column that cannot be used. The fault is the table's, not the model's."""


class MissingColumn(InputError, KeyError):
    """A model asked for a column that the table lacks."""

    __str__ = InputError.__str__


class Columns:
    """A frame's columns as read-only NumPy arrays, each converted when a model first reads it."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.read: dict[str, np.ndarray] = {}

    def get(self, name: str) -> np.ndarray:
        if name not in self.read:
            try:
                column = self.frame[tables.find_column(self.frame, name)]
            except InputError as error:
                raise MissingColumn(str(error)) from None
            numeric = pd.api.types.is_numeric_dtype(column)
            if numeric and self.frame.attrs.get("check_codes"):
                # This refuses a code for missing values, such as −99. A model may use infinity.
                finite = ~np.isinf(column.to_numpy(float, na_value=np.nan))
                try:
                    tables.numbers(column[finite].to_frame(), column.name)
                except InputError as error:
                    raise BadColumn(str(error)) from None
            nullable = numeric and column.hasnans
            self.read[name] = (
                column.to_numpy(float, na_value=np.nan) if nullable else column.to_numpy()
            )
        return self.read[name]


class Trials(Mapping[str, np.ndarray]):
    """What a model's function gets: the columns of one participant's trials, in order."""

    def __init__(
        self, columns: Columns, rows: np.ndarray, given: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.columns, self.rows = columns, rows
        self._given = dict(given or {})
        self._taken: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._taken:
            values = self._given[name] if name in self._given else self.columns.get(name)[self.rows]
            # The same arrays serve every call, so a model must not write to them.
            self._taken[name] = values.view()
            self._taken[name].flags.writeable = False
        return self._taken[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self.columns.frame, *self._given]))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def has_read(self, name: str) -> bool:
        """Whether the model has asked for this column."""
        return name in self._taken


class Groups(NamedTuple):
    """Each row's place among a column's sorted, distinct values."""

    column: str | None
    codes: np.ndarray
    names: pd.Index

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str | None) -> Groups:
        """The groups of a column, or without one a single group."""
        if name is None:
            return cls(None, np.zeros(len(frame), np.intp), pd.Index(["all"]))
        column = frame[tables.find_column(frame, name)]
        found = tables.levels(column, ids=True)
        tables.refuse(column, found.isna(), "Fill it in, or remove the row.")
        codes = ((np.bincount(found.codes) > 0).cumsum() - 1)[found.codes]
        first = np.full(codes.max(initial=-1) + 1, len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        return cls(str(column.name), codes, pd.Index(column.iloc[first].to_numpy()))

    def rows(self) -> list[np.ndarray]:
        """Each group's rows, in the table's order."""
        return split(np.arange(len(self.codes)), self.codes)[1]

    def among(self, known: pd.Index) -> np.ndarray:
        """Each group's place in `known`, or −1."""
        names = pd.Index(tables.levels(pd.Series(known), ids=True).astype(str))
        return names.get_indexer(tables.levels(pd.Series(self.names), ids=True, like=names))


class Cells(NamedTuple):
    """The combinations of participant and condition that occur, each with its own values.

    Attributes:
        codes: Each row's cell.
        person: Each cell's participant, in ascending order.
        level: Each cell's condition.
    """

    people: Groups
    conditions: Groups
    codes: np.ndarray
    person: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame, by: str | None, condition: str | None) -> Cells:
        people, conditions = participants(frame, by), Groups.of(frame, condition)
        count = len(conditions.names)
        pairs, codes = np.unique(people.codes * count + conditions.codes, return_inverse=True)
        return cls(people, conditions, codes, pairs // count, pairs % count)

    def who(self, person: int) -> Any:
        """A participant's name for a message, or None if the table names nobody."""
        return self.people.names[person] if self.people.column else None

    def table(self) -> pd.DataFrame:
        """Each cell's participant, and its condition if there are any."""
        table = pd.DataFrame({"participant": self.people.names[self.person]})
        if self.conditions.column:
            table["condition"] = self.conditions.names[self.level]
        return table


def split(rows: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The codes that occur in `keys`, in ascending order, and the rows that have each."""
    counts = np.bincount(keys)
    present = np.flatnonzero(counts)
    parts = np.split(rows[np.argsort(keys, kind="stable")], counts[present].cumsum())
    return present, parts[:-1]


def participants(frame: pd.DataFrame, by: str | None) -> Groups:
    """The people of a table: from the column `by`, or else from `participant` if there is one."""
    if by in (AUTO, None):
        by = "participant" if tables.has(frame, "participant") else None
    return Groups.of(frame, by)


def trial_table(data: Any) -> pd.DataFrame:
    """A frame with at least one row."""
    frame = tables.as_frame(data)
    if not len(frame):
        raise InputError("The table has no rows.")
    return frame


def is_simulated(frame: pd.DataFrame) -> bool:
    """Whether a table's participants are marked as simulated. A mixture is refused."""
    if not tables.has(frame, "simulated"):
        return False
    marks = tables.yes_no(frame, "simulated") == 1
    if marks.any() and not marks.all():
        raise InputError(
            "The data mix simulated and real participants (see the column simulated). "
            "Analyse each kind apart."
        )
    return bool(marks.any())
