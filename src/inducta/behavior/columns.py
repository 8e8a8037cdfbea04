"""Columns of people's responses, checked row by row, and the folds that hold some out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import whole
from inducta.errors import InputError

Seed = int | np.random.Generator | None
_WHOLE = re.compile(r"^(-?\d+)[.,]0+$")


def has(frame: pd.DataFrame, name: str) -> bool:
    """Whether there is a column of this name, in any letter case."""
    return any(str(column).strip().casefold() == name for column in frame)


@contextmanager
def reading(table: str) -> Iterator[None]:
    """Say which of several tables an error is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"The table of {table}: {error}") from None


def refuse(column: pd.Series, wrong: Any, remedy: str) -> None:
    """Name the first row at which `wrong` holds, if there is one."""
    for i in np.flatnonzero(wrong)[:1]:
        value = column.iloc[i]
        shown = f"{value:g}" if isinstance(value, float) else str(value)[:40]
        found = "is empty" if pd.isna(value) else f"is {shown}"
        raise InputError(f"In row {column.index[i]}, {column.name} {found}. {remedy}")


def filled(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column of numbers with none missing."""
    column = tables.numbers(frame, name)
    refuse(column, column.isna(), "Fill it in, or remove the row.")
    return column


def labels(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column of identifiers as text, so that 7 in one table matches "7" and 7.0 in another."""
    column = frame[tables.find_column(frame, name)]
    refuse(column, column.isna(), "Fill it in, or remove the row.")
    codes, distinct = pd.factorize(column)
    text = np.array([_WHOLE.sub(r"\1", str(value).strip()) for value in distinct], dtype=object)
    return pd.Series(text[codes], column.index, name=column.name)


def deal(places: np.ndarray, folds: int) -> np.ndarray:
    """The fold of each group, from its place in a shuffle. With few groups, each is a fold."""
    return places % whole("folds", folds, 2, 1000)


def log_likelihood(yes: Any, total: Any, p: Any) -> Any:
    """The log-likelihood of each count of `yes` among `total` answers, in nats."""
    p = np.clip(p, 1e-9, 1 - 1e-9)
    return yes * np.log(p) + (total - yes) * np.log1p(-p)
