"""Take columns from a frame by name, as numbers or dates."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from inducta.errors import InputError
from inducta.tables import dates, numerals


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas frame from a pandas or Polars frame, a dict of columns or a list of rows."""
    if isinstance(data, pd.DataFrame):
        return data
    try:
        return data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Expected a table, such as a DataFrame or a dict of columns: {error}"
        ) from None


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The frame's own spelling of `name`, whatever its letter case or word separators."""
    if name in frame.columns:
        return name
    matches = [known for known in frame if folded(str(known)) == folded(name)]
    if len(matches) == 1:
        return matches[0]
    cause = "Several columns are called" if matches else "There is no column"
    raise InputError(f"{cause} {name!r}. The columns are: {', '.join(map(str, frame))}.")


def has(frame: pd.DataFrame, name: str) -> bool:
    """Whether a table has a column that `find_column` would match.

    Args:
        frame: The table.
        name: The column, in any letter case.

    Returns:
        True if there is one.

    Example:
        >>> has(pd.DataFrame({"Length Scale": [1]}), "length_scale")
        True
    """
    return name in frame.columns or folded(name) in {folded(str(known)) for known in frame}


def refuse(column: pd.Series, wrong: Any, remedy: str) -> None:
    """Raise an `InputError` that names the first wrong row and its value, if there is one.

    Args:
        column: The values to quote.
        wrong: A Boolean for each row.
        remedy: A sentence that says what to do.

    Example:
        >>> age = pd.Series([30, -1], name="age")
        >>> refuse(age, age < 0, "It must be positive.")
        Traceback (most recent call last):
        inducta.errors.InputError: In row 1, age is -1. It must be positive.
    """
    for i in np.flatnonzero(wrong)[:1]:
        value = column.iloc[i]
        shown = f"{value:g}" if isinstance(value, float) else str(value)[:40]
        found = "is empty" if column.isna().iloc[i] else f"is {shown}"
        raise InputError(f"In row {column.index[i]}, {column.name} {found}. {remedy}")


def filled(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column of numbers in which a missing value is an error.

    Args:
        frame: The table.
        name: The column, in any letter case.

    Returns:
        Floats, under the frame's index.

    Example:
        >>> filled(pd.DataFrame({"y": ["1", "2.5"]}), "y").tolist()
        [1.0, 2.5]
    """
    column = numbers(frame, name)
    refuse(column, column.isna(), "Fill it in, or remove the row.")
    return column


def folded(name: str) -> str:
    """A name without its letter case or its choice of word separators."""
    return re.sub(
        r"(?<=\w)[ _.-]+(?=\w)", "_", unicodedata.normalize("NFC", name).strip().casefold()
    )


def numbers(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column as floats, NaN where a value is missing. Text or an infinity is an error."""
    column = frame[find_column(frame, name)]
    if types.is_numeric_dtype(column):
        values = pd.Series(column.to_numpy(float, na_value=np.nan), column.index, name=column.name)
    else:
        unique = column if column.index.is_unique else column.reset_index(drop=True)
        values = numerals.parse(unique, frame.attrs.get("decimal", ".")).set_axis(column.index)
    if np.isinf(values).any():
        where = numerals.locate(column, np.isinf(values))
        raise InputError(f"{where}, which is not finite. Correct it or leave it empty.")
    values.attrs = frame.attrs
    return values


def numbers_or_dates(frame: pd.DataFrame, name: str, *, date_order: str | None = None) -> pd.Series:
    """A column as floats or, if it holds dates, as `datetime64` without a zone.

    `date_order` is "dmy", "mdy" or "ymd". It is needed only where no row settles the order.
    """
    column = frame[find_column(frame, name)]
    if types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if not types.is_numeric_dtype(column) and dates.resemble(column):
        times = dates.parse(column, date_order)
        times.attrs = frame.attrs
        return times
    return numbers(frame, name)


def mostly_numbers(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is meant to hold numbers, even if a few cells are mistyped."""
    column = frame[find_column(frame, name)]
    if types.is_numeric_dtype(column):
        return bool(column.notna().any())
    return numerals.mostly_readable(numerals.sample(column))
