"""Find the header and the start of the data among a table's first rows."""

import re
from collections import Counter
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from inducta.errors import InputError
from inducta.tables import dates, numerals

_ROWS, _COLUMNS = 100, 40
_VALUE = re.compile(
    r"[-+−]?[.,]?\d[-+\d.,:/' \u00a0\u202feETZ%]*"
    rf"|(\d\d?[- .]+)?{dates.MONTH}[A-Za-z]*[- .]+(\d\d?,? )?\d{{4}}"
)
_UNIT = re.compile(r"[(\[]\D.*[)\]]|-|")


class NoRows(InputError):
    """A file holds no data."""


class Layout(NamedTuple):
    """The positions of the header, if there is one, and of the first row of data."""

    header: int | None
    start: int


def find(rows: list[list[str]], header: bool | None) -> Layout:
    """Where the table starts. `header` says whether there is one, if the user knows."""
    places = [i for i, row in enumerate(rows) if any(map(str.strip, row))][:_ROWS]
    if not places:
        raise NoRows("The table is empty.")
    width = min(max(len(rows[i]) for i in places), _COLUMNS)
    padded = [[c.strip() for c in rows[i][:width]] + [""] * (width - len(rows[i])) for i in places]
    top = np.array(padded, dtype=object)
    used = (top != "").any(axis=0)
    row, start = _find(top[:, used] if used.any() else top, header)
    if start >= len(places):
        raise NoRows("There is a header, but no rows of data.")
    return Layout(None if row is None else places[row], places[start])


def _find(top: np.ndarray, header: bool | None) -> Layout:
    if header is not False and (labels := _qualtrics_labels(top)):
        return Layout(0, 1 + labels)
    value = np.vectorize(_VALUE.fullmatch, [object])(top).astype(bool)
    word = ~value & ~np.vectorize(numerals.is_missing, [bool])(top)
    # R and pandas leave the first name empty, above their row names.
    corner = (top[:, 0] == "") & (top[:, 1:] != "").all(axis=1)
    filled = (top != "").sum(axis=1) + corner
    lower = slice(len(top) // 2, None)
    numeric = value[lower].sum(axis=0) > word[lower].sum(axis=0)
    wide = 2 * filled > np.sort(filled[lower])[(len(filled[lower]) - 1) // 2]

    data = wide & value[:, numeric].any(axis=1) & ~word[:, numeric].any(axis=1)
    first = int(data.argmax()) if data.any() else len(top)
    above = [row for row in range(first) if wide[row] and word[row, numeric].any()]
    above = [
        row for row in above if header or not _is_data(top[row:], value[row], word[row], numeric)
    ]
    if not above or header is False:
        sparse = value[:, numeric].any(axis=1) & ~word[:, numeric].any(axis=1)
        row = int((wide | (sparse & [not cell.endswith(":") for cell in top[:, 0]])).argmax())
        if header is None:
            header = not numeric.any() or _are_names(top[row:], numeric & value[row], word[row])
        return Layout(row, row + 1) if header else Layout(None, row)

    def fitness(row: int) -> tuple[int, int, bool]:
        cells = top[row]
        names = (cells != "")[~(value[row] & numeric)].sum() + (cells[0] == "")
        remark = cells[0].startswith("#") or cells[0].endswith(":")
        return names, word[row, numeric].sum(), not remark

    row = (
        above[0]
        if header and above[0] == 0 and filled[0] == top.shape[1]
        else max(above, key=fitness)
    )
    below = top[row + 1] if row + 1 < len(top) else []
    units = all(map(_UNIT.fullmatch, below)) and bool(set(below) - {"", "-"})
    units = units and word[row + 1, numeric].any()
    rival = row + 1 in above and not units and fitness(row + 1) == fitness(row)
    if rival and numeric.sum() > 1 and not header:
        raise InputError(
            f"Both {_quoted(top[row])} and {_quoted(top[row + 1])} could be the header. "
            "Keep one row of column names above the data."
        )
    return Layout(row, row + 1 + int(units))


def _qualtrics_labels(top: np.ndarray) -> int:
    """How many rows of question texts and import codes Qualtrics has put under its header."""
    if len(top) > 2 and all(cell.startswith('{"ImportId"') for cell in top[2]):
        return 2
    pairs = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}
    return int(any(tuple(column) in pairs for column in top[:2].T))


def _is_data(top: np.ndarray, value: np.ndarray, word: np.ndarray, numeric: np.ndarray) -> bool:
    """Whether a first row with a word among its numbers is like the rows below all the same."""
    return value[numeric].sum() > word[numeric].sum() and all(_recurring(top[:, word & numeric]))


def _recurring(columns: np.ndarray) -> list[bool]:
    """Whether each column's first cell recurs in it, give or take its digits."""
    return [_shape(cell) in map(_shape, rest) for cell, *rest in columns.T]


def _are_names(top: np.ndarray, numbers: np.ndarray, words: np.ndarray) -> bool:
    """Whether a first row with numbers above the numbers is a header. A real doubt is an error."""
    first, below = top[0], top[1:]
    if not len(below):
        return False
    if first[0] == "" and len(first) > 1 and (first[1:] != "").all() and (below[:, 0] != "").all():
        return True
    doubt = InputError(
        f"The first row, {_quoted(first)}, could be the header or data. "
        "Pass --header or --no-header."
    )
    if first.tolist() == [str(i) for i in range(len(first))]:
        # pandas numbers the columns that have no names, and writes its own whole floats as 1.0.
        if len(first) > 4 or any(re.fullmatch(r"-?\d+\.0", cell) for cell in below.flat):
            return True
        if len(first) > 1 or not all(cell.lstrip("-").isdigit() for cell in below.flat):
            raise doubt

    recurs = _recurring(top[:, words])
    if recurs and all(recurs):
        return False
    values = np.array([[_number(cell) for cell in row] for row in top[:, numbers]])
    steps = np.diff(values[0])
    ordered = not ((steps <= 0).any() and (steps >= 0).any())
    pairs = zip(top[:, numbers].T, values.T, strict=True)
    unlike = 2 * sum(_stands_out(cells, column) for cells, column in pairs) > numbers.sum()
    years = [row.all() for row in np.isin(values, np.arange(1700, 2101))]
    if len(steps) > 1 and ordered and years[0] and not any(years[1:]):
        return True
    if not recurs:
        if unlike and ordered and numbers.sum() > 1 and len(below) > 2:
            raise doubt
        return False
    if not numbers.any() or (unlike and ordered):
        return True
    # Numbers that name columns, such as years or items, are whole and come in order.
    series = len(steps) > 1 or (len(steps) == 1 and (steps[0] == 1 or not (values[0] % 5).any()))
    if not unlike and not (ordered and series and not (values[0] % 1).any()):
        return False
    raise doubt


def _stands_out(cells: np.ndarray, values: np.ndarray) -> bool:
    """Whether a column's first cell is a date above numbers, or a number unlike those below."""
    first, rest = values[0], values[1:][np.isfinite(values[1:])]
    if not np.isfinite(first) or not len(rest):
        return bool(len(rest))
    reach = max(np.ptp(rest), np.abs(rest).max() / 2) * (1 + 10 / len(rest))
    bare = cells[0].isdigit() and len(rest) > 3 and not any(map(str.isdigit, cells[1:]))
    return not rest.min() - reach <= first <= rest.max() + reach or (bare and first > rest.max())


def _number(cell: str) -> float:
    try:
        return float(np.clip(float(cell.replace(",", ".")), -1e300, 1e300))
    except ValueError:
        return np.nan


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _quoted(cells: np.ndarray) -> str:
    return repr(shorten(", ".join(cells), 60))


def distinct(names: list[str]) -> list[str]:
    """Column names, with the column's number in place of an empty one or after a repeated one."""
    names = [" ".join(name.split()) or f"column{i}" for i, name in enumerate(names, start=1)]
    counts = Counter(names)
    return [f"{n} (column {i})" if counts[n] > 1 else n for i, n in enumerate(names, start=1)]
