"""Dates as people write them. An order of day and month is never guessed."""

import datetime

import pandas as pd

from inducta.errors import InputError, choose
from inducta.tables.numerals import locate, present, sample

_TRIPLE = r"^(\d{1,4})[-/.] ?(\d{1,2})[-/.] ?(\d{1,4})(?:[ T,]+(\d.*))?$"
_YEAR_FIRST = r"\d{4}[-/.]\d{1,2}([-/.]\d{1,2}([ T].*)?)?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_SHORT_YEAR = rf"^(\d\d?[- ]{MONTH}[A-Za-z]*[- ])(\d\d)\b"
_ORDERS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}


def resemble(column: pd.Series) -> bool:
    """Whether most cells are written like dates."""
    cells = sample(column)
    dashed = cells.str.fullmatch(r"\d{4}[-/]\d{1,2}|\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}([ T,].*)?")
    return bool((dashed | _named(cells)).mean() > 0.5)


def are_compact(column: pd.Series) -> bool:
    """Whether most cells have the eight digits of 20231210, or seven if a zero was lost."""
    return bool(sample(column).str.fullmatch(r"\d{7,8}(\.0)?").mean() > 0.5)


def parse(column: pd.Series, order: str | None) -> pd.Series:
    """Text as times without a zone (in UTC if they had one), NaT where a value is missing."""
    if order is not None:
        choose("date order", order, _ORDERS)
    cells = present(column)
    if order is not None and are_compact(cells):
        digits = cells.str.removesuffix(".0").str.zfill(8)
        times = _convert(digits, "".join(f"%{part}" for part in order).replace("y", "Y"))
    elif cells.str.fullmatch(_YEAR_FIRST).mean() > 0.5:
        times = _convert(cells, "ISO8601")
        times = times.fillna(_convert(cells[times.isna() & cells.str.fullmatch(_YEAR_FIRST)]))
    elif _named(cells).mean() > 0.5:
        years = _full_years()
        whole = cells.str.replace(_SHORT_YEAR, lambda day: day[1] + years[day[2]], regex=True)
        times = _convert(whole.where(_named(cells)))
    else:
        times = _ordered(cells, order)
    if times.isna().any():
        raise InputError(f"{locate(cells, times.isna())}, which is not a date like 2024-01-31.")
    return times.reindex(column.index)


def _named(cells: pd.Series) -> pd.Series:
    return cells.str.contains(f"(?:^|[^A-Za-z]){MONTH}") & (
        cells.str.contains(r"\d{4}") | cells.str.match(_SHORT_YEAR)
    )


def _convert(cells: pd.Series, form: str = "mixed") -> pd.Series:
    if form == "mixed":
        # The parser reads GMT+1 as an hour behind, and fails on JavaScript's closing (zone name).
        cells = cells.str.replace(r"(?:GMT|UTC)([-+])| \(.*\)$", r"\1", regex=True)
    times = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    return times.dt.tz_localize(None).dt.as_unit("us")


def _ordered(cells: pd.Series, order: str | None) -> pd.Series:
    parts = cells.str.extract(_TRIPLE)
    # A year in front is likely after dashes, or where the last part changes more than the first.
    year_first = bool(cells.str.contains("-").all()) or parts[2].nunique() > parts[0].nunique()
    orders = [order] if order else ["dmy", "mdy"] + ["ymd"] * year_first
    readings = {name: _assemble(parts, *_ORDERS[name]) for name in orders}
    most = max(times.count() for times in readings.values())
    (name, times), *others = [item for item in readings.items() if item[1].count() == most]
    for other, rival in others:
        if most == len(cells) and not times.equals(rival):
            raise InputError(
                f"{locate(cells, times != rival)}, and no row shows the order of day and month. "
                f"Pass --date-order {name} or --date-order {other}."
            )
    return times.rename(cells.name)


def _full_years() -> dict[str, str]:
    """Two digits name the latest such year that is at most ten years ahead."""
    latest = datetime.date.today().year + 10
    return {f"{year % 100:02}": str(year) for year in range(latest - 99, latest + 1)}


def _assemble(parts: pd.DataFrame, y: int, m: int, d: int) -> pd.Series:
    years = parts[y].replace(_full_years())
    days = (
        years.where(years.str.len() == 4)
        + "-"
        + parts[m].str.zfill(2)
        + "-"
        + parts[d].str.zfill(2)
    )
    times = _convert(days, "%Y-%m-%d")
    if parts[3].isna().all():
        return times
    stamps = (days + " " + parts[3].fillna("00:00")).where(times.notna())
    times = _convert(stamps, "ISO8601")
    return times.fillna(_convert(stamps[times.isna()]))
