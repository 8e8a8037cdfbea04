"""Take columns from a frame by name, as numbers or dates."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from inducta.errors import InputError
from inducta.tables import dates, numerals
from inducta.tables.omissions import name_rows
from inducta.tables.sentinels import missing_codes


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas frame from a pandas or Polars frame, a dict of columns or a list of rows.

    Args:
        data: The table, in any of these forms.

    Returns:
        The frame itself if it is one of pandas, and otherwise a copy.

    Example:
        >>> as_frame([{"x": 1, "y": 2}, {"x": 3, "y": 4}]).shape
        (2, 2)
    """
    if isinstance(data, pd.DataFrame):
        return data
    try:
        return data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Expected a table, such as a DataFrame or a dict of columns: {error}"
        ) from None


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The frame's own spelling of `name`, whatever its letter case or word separators.

    Args:
        frame: The table.
        name: The column. If none matches, or several, the error lists them all.

    Returns:
        The name as the frame has it.

    Example:
        >>> find_column(pd.DataFrame({"Length Scale": [1]}), "length_scale")
        'Length Scale'
    """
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
    """A column as floats, NaN where a value is missing. Text or an infinity is an error.

    In a frame from `read_table`, so is a lone −99 or 999, until `missing` says what it means.

    Args:
        frame: The table.
        name: The column, in any letter case.

    Returns:
        Floats, under the frame's index.

    Example:
        >>> numbers(pd.DataFrame({"y": ["1,234.5", "n/a", "7"]}), "y").tolist()
        [1234.5, nan, 7.0]
    """
    column = frame[find_column(frame, name)]
    if column.dtype.kind in "mc":
        raise InputError(f"{name} holds {column.dtype} values. Convert them to real numbers.")
    if types.is_numeric_dtype(column):
        values = pd.Series(column.to_numpy(float, na_value=np.nan), column.index, name=column.name)
    else:
        unique = column if column.index.is_unique else column.reset_index(drop=True)
        values = numerals.parse(unique, frame.attrs.get("decimal", ".")).set_axis(column.index)
    if np.isinf(values).any():
        where = numerals.locate(column, np.isinf(values))
        raise InputError(f"{where}, which is not finite. Correct it or leave it empty.")
    if frame.attrs.get("check_codes") and (codes := missing_codes(values.to_numpy())):
        rows = name_rows(values.index[values.isin(codes)])
        shown = [f"{code:.15g}" for code in codes]
        raise InputError(
            f"{column.name} is {' or '.join(shown)} in {rows}, far from its other values. If that "
            f"marks a missing value, pass --missing {' --missing '.join(shown)}; if it is real, "
            "pass --missing NA."
        )
    values.attrs = frame.attrs
    return values


def numbers_or_dates(frame: pd.DataFrame, name: str, *, date_order: str | None = None) -> pd.Series:
    """A column as floats or, if it holds dates, as `datetime64` without a zone.

    Args:
        frame: The table.
        name: The column, in any letter case.
        date_order: "dmy", "mdy" or "ymd". It is needed where no row settles the order, and to
            read eight digits such as 20231210 as a date.

    Returns:
        Floats or times, with NaN or NaT where a value is missing.

    Example:
        >>> numbers_or_dates(pd.DataFrame({"day": [20231210]}), "day", date_order="ymd")[0]
        Timestamp('2023-12-10 00:00:00')
    """
    column = frame[find_column(frame, name)]
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if types.infer_dtype(column) in ("datetime64", "datetime", "date"):
        times = pd.to_datetime(column, utc=True).dt.tz_localize(None)
    elif (date_order is not None and dates.are_compact(column)) or (
        not types.is_numeric_dtype(column) and dates.resemble(column)
    ):
        times = dates.parse(column, date_order)
    else:
        return numbers(frame, name)
    times.attrs = frame.attrs
    return times


def mostly_numbers(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is meant to hold numbers, even if a few cells are mistyped.

    Args:
        frame: The table.
        name: The column, in any letter case.

    Returns:
        True if over half of its filled cells are numbers.

    Example:
        >>> mostly_numbers(pd.DataFrame({"y": ["1", "2", "oops"]}), "y")
        True
    """
    column = frame[find_column(frame, name)]
    if types.is_numeric_dtype(column):
        return bool(column.notna().any())
    return numerals.mostly_readable(numerals.sample(column).tolist())
