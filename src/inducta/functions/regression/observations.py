"""The complete rows of the user's columns, checked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.regression.columns import Column, holds_categories, named_columns
from inducta.tables.columns import folded

MIN_ROWS = 5
MAX_INPUTS = 1000
_MOST_SORTED = 20_000


@dataclass(frozen=True)
class Observations:
    """Rows in their own units, with a column of `x` for each input. One input is sorted.

    `outcome` is "number", "count" or "yes/no". `rows` holds each row's pandas label, or else its
    position. `groups` numbers the groups of repeated measures from 0, if there are any.
    """

    x: Array
    y: Array
    rows: np.ndarray
    groups: np.ndarray | None
    columns: tuple[Column, ...]
    response: str
    outcome: str
    group_name: str | None
    left_out: list[tables.LeftOut]
    dropped: int
    is_series: bool

    def __len__(self) -> int:
        return len(self.y)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def one_axis(self) -> bool:
        """Whether the only input is numbers or dates."""
        return len(self.columns) == 1 and not self.columns[0].levels

    @property
    def units(self) -> np.ndarray:
        """For each row, the number of what it is held out with: its group, or itself."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def take(self, which: Any) -> Observations:
        """Some of the rows."""
        groups = None if self.groups is None else pd.factorize(self.groups[which])[0]
        return replace(self, x=self.x[which], y=self.y[which], rows=self.rows[which], groups=groups)

    def encode(self, x: Any) -> Array:
        """New inputs, in any form that the data's own could take. Named ones are matched."""
        given = named_columns(x, "x")
        columns = list(given.values())
        if isinstance(x, Mapping) or hasattr(x, "columns"):
            spelled = {folded(name): column for name, column in given.items()}
            lacking = [name for name in self.names if folded(name) not in spelled]
            if not lacking:
                columns = [given.get(name, spelled[folded(name)]) for name in self.names]
            elif len(lacking) < len(self.names) or not (_unnamed(self.names) or _unnamed(given)):
                raise InputError(
                    f"The new rows lack the column {lacking[0]!r}, which the data had. "
                    f"Their columns are: {', '.join(given)}."
                )
        if len(columns) != len(self.names):
            raise InputError(
                f"x needs {len(self.names)} column(s), as in the data, not {len(columns)}."
            )
        values = [own.encode(new) for own, new in zip(self.columns, columns, strict=True)]
        if len({len(column) for column in values} - {1}) > 1:
            raise InputError("The new columns differ in length. Give each one value, or all.")
        return np.column_stack(np.broadcast_arrays(*values))


def _unnamed(names: Iterable[str]) -> bool:
    """Whether columns are only numbered, as those of an array are."""
    names = list(names)
    places = range(len(names))
    return names in (["x"], [f"x{i + 1}" for i in places], [str(i) for i in places])


def observe(x: Any, y: Any, group: Any = None, *, log: bool = False) -> Observations:
    """Check the columns, and drop the rows with a missing value. `log` takes y's logarithm."""
    inputs, responses = named_columns(x, "x"), named_columns(y, "y")
    grouping = {} if group is None else named_columns(group, "group")
    if len(responses) != 1:
        raise InputError("y must be one column. To compare several, use rank_predictability.")
    if isinstance(group, str) or len(grouping) > 1:
        raise InputError("group must be one column, with a label for each row.")
    if not 1 <= len(inputs) <= MAX_INPUTS:
        raise InputError(f"x has {len(inputs):,} columns. Give 1 to {MAX_INPUTS:,}.")
    [(response, series)] = responses.items()
    for name, column in [*inputs.items(), *grouping.items()]:
        if len(column) != len(series):
            raise InputError(
                f"{name} has {len(column):,} values and {response} has {len(series):,}. "
                "Give one of each for every observation."
            )
    columns, values = zip(*(Column.read(c, name) for name, c in inputs.items()), strict=True)
    response, outcomes = _read_outcome(series, response, log)
    table = np.column_stack([*values, outcomes])
    labels = [tables.levels(column, ids=True).codes for column in grouping.values()]
    complete = ~np.isnan(table.sum(axis=1))
    if labels:
        complete &= labels[0] >= 0
    kept = np.flatnonzero(complete)
    if len(kept) < MIN_ROWS:
        gaps = [*np.isnan(table).sum(axis=0), *((codes < 0).sum() for codes in labels)]
        emptiest = [*inputs, response, *grouping][np.argmax(gaps)]
        raise InputError(
            f"Too few rows: {len(kept)} of {len(complete)} are complete, and at least {MIN_ROWS} "
            "must be." + (f" {emptiest} is missing in {max(gaps):,}." if max(gaps) else "")
        )
    steps = np.diff(table[kept, 0])
    ordered = columns[0].kind == "dates" or (steps > 0).all() or (steps < 0).all()
    if len(kept) <= _MOST_SORTED:  # So that the order of the rows changes nothing.
        kept = kept[np.lexsort(table[kept].T[::-1])]
    elif len(columns) == 1:
        kept = kept[np.argsort(table[kept, 0], kind="stable")]
    table = table[kept]
    _check_spread([*inputs, response], table)
    data = Observations(
        x=table[:, :-1],
        y=table[:, -1].copy(),
        rows=series.index.to_numpy()[kept],
        groups=pd.factorize(labels[0][kept])[0] if labels else None,
        columns=columns,
        response=response,
        outcome=_outcome(table[:, -1]),
        group_name=next(iter(grouping), None),
        left_out=tables.left_out(series, ~complete),
        dropped=int((~complete).sum()),
        is_series=bool(ordered) and len(columns) == 1 and not columns[0].levels and not labels,
    )
    if data.groups is not None and data.groups.max() < 2:
        raise InputError(
            f"{data.group_name} has {data.groups.max() + 1} group(s). "
            "To score new groups, at least 3 are needed."
        )
    return _without_copies(data, series.attrs.get("file", ""))


def _read_outcome(series: pd.Series, name: str, log: bool) -> tuple[str, Array]:
    """y's name and values. Of two categories, "yes" or else the later one counts as 1."""
    if holds_categories(series):
        found = tables.levels(series, ids=series.dtype.kind == "O").remove_unused_categories()
        levels = list(found.categories)
        if len(levels) != 2:
            raise InputError(
                f"{name} holds {len(levels):,} kind(s) of text, such as {levels[0]!r}. "
                "y must be numbers, or two categories such as yes and no."
            )
        try:
            values = tables.yes_no(series.to_frame(name), name).to_numpy(float)
        except InputError:
            name, values = f"{name} = {levels[1]}", np.where(found.codes < 0, np.nan, found.codes)
    else:
        column, values = Column.read(series, name)
        if column.kind == "dates":
            raise InputError(f"{name} holds dates. Only x can; y must be numbers.")
    if not log:
        return name, values
    tables.refuse(series.rename(name), values <= 0, "A logarithm needs values above 0.")
    return f"ln({name})", np.log(values)


def _outcome(y: Array) -> str:
    if y.min() < 0 or (y % 1).any():
        return "number"
    return "yes/no" if y.max() == 1 else "count"


def _check_spread(names: list[str], table: Array) -> None:
    """y must vary, and at least one input."""
    spans = np.ptp(table, axis=0)
    constant = spans <= 4 * np.spacing(np.abs(table).max(axis=0))
    if constant[-1] or constant[:-1].all():
        name = names[-1 if constant[-1] else 0]
        raise InputError(f"{name} is constant: every row has the same value. It needs to vary.")
    for j in np.flatnonzero(~constant & ((spans < 1e-100) | (spans > 1e100)))[:1]:
        raise InputError(
            f"{names[j]} spans {spans[j]:.3g}, which is too extreme. Change its units."
        )


def _without_copies(data: Observations, file: str) -> Observations:
    """Drop copied rows, which would predict each other when one is held out.

    Rows can agree by chance, but not if y takes many values and always agrees where x does.
    """
    same_x = (data.x[1:] == data.x[:-1]).all(axis=1)
    if same_x.mean() < 0.3 or np.diff(data.y)[same_x].any() or len(np.unique(data.y)) < 20:
        return data
    copies = np.append(False, same_x)
    note = tables.LeftOut(file, tuple(np.sort(data.rows[copies]).tolist()), "each copies another")
    return replace(data.take(~copies), left_out=[*data.left_out, note])
