"""One column of the user's as floats, and the way back to its own values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array
from inducta.errors import InputError

_TIME_WORDS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_DAYS = {"years": 365.25, "days": 1, "hours": 1 / 24, "minutes": 1 / 1440, "seconds": 1 / 86400}


@dataclass(frozen=True)
class Column:
    """Numbers are kept as they are, dates are days since 1970, and categories are codes.

    `kind` is "numbers", "dates" or "categories". `grain` is the unit to which dates are shown.
    """

    name: str
    kind: str
    levels: tuple[str, ...] = ()
    grain: str = "s"

    @classmethod
    def read(cls, series: pd.Series, name: str) -> tuple[Column, Array]:
        """The column and its values, NaN where one is missing."""
        if holds_categories(series):
            found = tables.levels(series)
            if series.dtype != "category":
                _refuse_twins(found.categories, name)
            values = np.where(found.codes < 0, np.nan, found.codes)
            return cls(name, "categories", tuple(found.categories)), values
        values, kind = _numbers_or_days(series, name)
        known = values[~np.isnan(values)]
        if kind == "numbers" or not (known % 1).any():
            return cls(name, kind, grain="D"), values
        return cls(name, kind, grain="s" if np.ptp(known) > 0.01 else "us"), values

    def encode(self, series: pd.Series) -> Array:
        """New values. Categories match in any letter case, and an unseen one gets the code −1."""
        if self.kind == "categories":
            found = tables.levels(series)
            places = {level.casefold(): place for place, level in enumerate(self.levels)}
            places |= {level: place for place, level in enumerate(self.levels)}
            codes = [places.get(new, places.get(new.casefold(), -1)) for new in found.categories]
            values = np.append(codes, np.nan)[found.codes]
        else:
            values, kind = _numbers_or_days(series, self.name)
            if kind != self.kind:
                raise InputError(
                    f"{self.name} held {self.kind} in the data, so give {self.kind} here too."
                )
        if np.isnan(values).any():
            raise InputError(f"A new value of {self.name} is missing. Remove it.")
        return values

    def restore(self, values: Any) -> Any:
        """Floats as the user's own numbers, dates or categories."""
        values = np.asarray(values)
        if self.kind == "categories":
            return np.array([*self.levels, "another"], dtype=object)[values.astype(int)]
        if self.kind == "numbers":
            return values
        ticks = np.timedelta64(1, "D") / np.timedelta64(1, self.grain)  # type: ignore[call-overload]
        return np.rint(values * ticks).astype(np.int64).astype(f"datetime64[{self.grain}]")

    def label(self, value: float) -> str:
        """One value as text."""
        if self.kind == "numbers":
            return f"{value + 0.0:.{6 if abs(value) < 1000 else 10}g}"
        text = str(self.restore([value])[0])
        return text.replace("T", " ") if self.kind == "dates" else text

    def distance(self, length: float) -> str:
        """A length along the column as text: "1.00 years", or "4.20 units of dose"."""
        if self.kind == "dates":
            unit = next((unit for unit, days in _DAYS.items() if length >= 0.9 * days), "seconds")
            return f"{three_digits(length / _DAYS[unit])} {unit}"
        word = self.name.lower().removesuffix("s")
        unit = f"{word}s" if word in _TIME_WORDS else f"units of {self.name}"
        return f"{three_digits(length)} {unit}"


def _refuse_twins(levels: pd.Index, name: str) -> None:
    """Labels that differ only in letter case may be a slip, or two things such as AA and Aa."""
    first: dict[str, str] = {}
    for level in levels:
        if first.setdefault(level.casefold(), level) != level:
            raise InputError(
                f"{name} holds both {first[level.casefold()]!r} and {level!r}. Spell them alike "
                "or, to keep them apart, name it in --categories or give it the category dtype."
            )


def three_digits(value: float) -> str:
    """Three significant digits, with the zeros that count."""
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e15 else f"{value:#.3g}"


def holds_categories(series: pd.Series) -> bool:
    """Whether a column holds labels. Numbers or dates with a few mistyped cells do not."""
    if series.dtype.kind == "b" or isinstance(series.dtype, pd.CategoricalDtype):
        return True
    kind = pd.api.types.infer_dtype(series, skipna=True)
    if kind not in ("string", "mixed", "mixed-integer"):
        return kind == "boolean"
    return not (tables.mostly_numbers(series.to_frame("x"), "x") or holds_dates(series))


def holds_dates(series: pd.Series) -> bool:
    """Whether a column holds dates, or text that is written like them."""
    if series.dtype.kind != "O":
        return series.dtype.kind == "M"
    from inducta.tables.dates import resemble

    return resemble(series)


def _numbers_or_days(series: pd.Series, name: str) -> tuple[Array, str]:
    kind = pd.api.types.infer_dtype(series, skipna=True)
    if kind in ("timedelta64", "timedelta", "complex"):
        raise InputError(f"{name} holds {kind} values. Convert them to real numbers.")
    if kind == "period":
        series = series.dt.to_timestamp()
    values = tables.numbers_or_dates(series.to_frame(name), name)
    if values.dtype.kind != "M":
        return values.to_numpy(float), "numbers"
    days = (values - pd.Timestamp(0, unit="s")) / pd.Timedelta(days=1)
    return days.to_numpy(float, na_value=np.nan), "dates"


def named_columns(data: Any, default: str) -> dict[str, pd.Series]:
    """A column, or a frame, dict or 2-D array of them, as pandas columns by name."""
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        names = list(data if isinstance(data, Mapping) else data.columns)
        if len(set(names)) < len(names):
            raise InputError(f"{default} names a column twice. Give each once.")
        return {str(name): _series(data[name]) for name in names}
    try:
        dimensions = np.ndim(data)
    except ValueError:
        raise InputError(f"The rows of {default} differ in length.") from None
    if dimensions > 2:
        raise InputError(f"{default} has {dimensions} dimensions. Give a column, or a table.")
    if dimensions == 2 and np.shape(data)[1] > 1:
        return {f"{default}{i + 1}": _series(c) for i, c in enumerate(np.asarray(data).T)}
    name = getattr(data, "name", None)
    return {str(name) if name else default: _series(data)}


def _series(column: Any) -> pd.Series:
    if isinstance(column, pd.Series):
        return column
    if isinstance(column, pd.Index | pd.Categorical):
        return pd.Series(column)
    return pd.Series(column.ravel() if np.ma.isMaskedArray(column) else np.ravel(column))
