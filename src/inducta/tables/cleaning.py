"""From cells to a typed frame that holds only the rows of data."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from inducta.errors import InputError
from inducta.tables import layout, numerals, summaries
from inducta.tables.columns import folded
from inducta.tables.delimited import Delimited, holds, without
from inducta.tables.layout import NoRows
from inducta.tables.omissions import name_rows

if TYPE_CHECKING:
    from inducta.tables.workbook import Workbook

Omitted = dict[str, list[int]]
"""Row numbers by the reason for leaving them out."""

_DEFUSED = re.compile(r"^'('*[-=+@\t\r])")  # See `write_csv`.
_NUMERIC = (pyarrow.float64(), pyarrow.int64())
_SHORT_NUMBER = re.compile(r" *[-+]?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)? *")
_SAMPLED_COLUMNS = 40


def typed(
    cells: "Delimited | Workbook", decimal: str | None, header: bool | None, text: set[str]
) -> tuple[pd.DataFrame, Omitted]:
    """The rows under the header, indexed by their number in the file. `text` has folded names."""
    place, start = layout.find(cells.top, header)
    above = [i for i in range(start) if i != place and any(map(str.strip, cells.top[i]))]
    omitted = {
        "text above the table": [i + 1 for i in above if place is None or i < place],
        "labels under the header": [i + 1 for i in above if place is not None and i > place],
    }
    is_text = isinstance(cells, Delimited)
    given = [] if place is None else [name.strip() for name in cells.top[place]]
    given = [_DEFUSED.sub(r"\1", name) for name in given] if is_text else given
    top = list(zip_longest(*filter(None, cells.top[start:]), fillvalue=""))
    names = layout.distinct(_padded(given, len(top))) if text else []
    kept = {i for i, name in enumerate(names) if folded(name) in text}
    sample = {i: c for i, c in enumerate(top[:_SAMPLED_COLUMNS]) if i not in kept}
    mark = decimal or numerals.decimal_mark(sample.values(), cells.separator)
    words = kept | {i for i, c in enumerate(top) if not (mark and _starts_with_number(c))}

    blank = frozenset({""}) if kept else numerals.CODES
    columns = cells.rest(start, words, mark or ".", blank).columns
    columns += [pyarrow.nulls(len(columns[0]))] * (len(given) - len(columns))
    strings = {i for i, column in enumerate(columns) if column.type not in _NUMERIC}
    for i in strings:
        columns[i] = _tidy(columns[i], blank if i in kept else numerals.CODES, blank)
        if is_text and holds(columns[i], "'"):
            columns[i] = pc.replace_substring_regex(columns[i], _DEFUSED.pattern, r"\1")
    frame, names_at = _frame(columns, given, start, cells.top)
    if given and len(strings) == len(columns) > 1:
        again = np.all([frame[n] == given[i] for i, n in names_at.items() if given[i]], axis=0)
        omitted["the header again"], frame = frame.index[again].tolist(), frame[~again]
    if frame.empty:
        raise NoRows("There is a header, but no rows of data.")

    undecided = [name for i, name in names_at.items() if i in strings and i not in kept]
    if not decimal and (start + len(frame) > len(cells.top) or len(top) > _SAMPLED_COLUMNS):
        later = [_marked(frame[name]) for name in undecided if _may_be_numbers(frame[name])]
        mark = numerals.decimal_mark([*sample.values(), *later], cells.separator) if later else mark
    convert(frame, undecided, mark)
    twins = {names_at[i]: pair for i, c in sample.items() if (pair := _twins(c))}
    frame.attrs = {"decimal": mark, "spellings": twins}
    return frame, omitted


def _frame(
    columns: list[pyarrow.ChunkedArray], header: list[str], start: int, top: list[list[str]]
) -> tuple[pd.DataFrame, dict[int, str]]:
    """A frame without the empty rows and columns, and its names by their place in the file."""
    names = _padded(header, len(columns))
    used = [i for i, column in enumerate(columns) if names[i] or column.null_count < len(column)]
    if not used:
        raise NoRows("The table is empty.")
    final = layout.distinct([names[i] for i in used])
    columns, rows = [columns[i] for i in used], pd.RangeIndex(len(columns[0])) + start + 1
    if all(column.null_count for column in columns):
        filled = ~np.all([column.is_null().to_numpy() for column in columns], axis=0)
        for i in np.flatnonzero(~filled[: len(top) - start]):
            filled[i] = any(map(str.strip, top[start + i]))  # A row of NA is not empty.
        mask = pyarrow.array(filled)
        columns, rows = [column.filter(mask) for column in columns], rows[filled]
    frame = pyarrow.table(list(map(_whole_if_possible, columns)), final).to_pandas()
    frame.index = rows
    if header and not names[used[-1]]:
        raise InputError(
            f"Row {frame.iloc[:, -1].first_valid_index()} has more cells than the header has "
            "names. Name every column (from R, write with row.names = FALSE), and quote any "
            "value that holds the separator."
        )
    return frame, dict(zip(used, final, strict=True))


def only_data(
    frame: pd.DataFrame, omitted: Omitted, text: set[str], codes: list[str], summary: str | None
) -> pd.DataFrame:
    """The frame without codes for missing values, and without the rows that join `omitted`."""

    def retyped(frame: pd.DataFrame) -> pd.DataFrame:
        for name, dtype in frame.dtypes.items():
            if dtype.kind == "f":
                frame[name] = numerals.whole_if_possible(frame[name])
        convert(frame, [n for n in frame if folded(n) not in text], frame.attrs["decimal"])
        return frame

    if codes:
        frame = retyped(without_codes(frame, codes))
    if summary == "keep":
        return frame
    if rows := footnotes(frame):
        omitted["text below the table"], frame = rows, retyped(frame.drop(rows))
    found: list[int] = []
    # A total may have been taken over an earlier one.
    while rows := summary_rows(frame, drop_doubtful=summary == "drop"):
        found, frame = sorted(found + rows), retyped(frame.drop(rows))
    omitted["totals or other statistics of the rest"] = found
    return frame


def convert(frame: pd.DataFrame, names: Iterable[str], mark: str | None) -> None:
    """Turn those of the text columns `names` into numbers that hold nothing else."""
    for name in names:
        column = frame[name]
        if column.dtype.kind != "O" or not _may_be_numbers(column):
            continue
        # A column that fails stays text, and says why if it is ever asked for as numbers.
        with suppress(InputError):
            values = numerals.parse(column, mark)
            too_long = values.max() >= 1e15 and column.str.fullmatch("[0-9]{16,}").any()
            if not too_long:
                frame[name] = numerals.whole_if_possible(values)


def without_codes(frame: pd.DataFrame, codes: list[str]) -> pd.DataFrame:
    """The frame with the user's codes for a missing value blanked, as text or as numbers."""
    numbers = [float(code.replace(",", ".")) for code in codes if _SHORT_NUMBER.fullmatch(code)]
    return frame.mask(frame.isin([*codes, *numbers]))


def footnotes(frame: pd.DataFrame) -> list[int]:
    """The numbers of the last rows, if each holds only a remark in its first cell."""
    if frame.shape[1] < 2 or frame.dtypes.iloc[0].kind != "O":
        return []
    labels, count = frame.iloc[-20:, 0].tolist(), 0
    for label in labels[:0:-1]:
        remark = isinstance(label, str) and re.search(r"\S: |(\S+ ){3}|^[#*`]", label)
        if not remark or frame.iloc[-1 - count, 1:].notna().any():
            break
        count += 1
    return frame.index[len(frame) - count :].tolist()


def summary_rows(frame: pd.DataFrame, *, drop_doubtful: bool) -> list[int]:
    """The numbers of the rows that sum up others. A doubt is an error unless it is settled."""
    found = summaries.find(frame)
    rows = frame.index[sorted(found.rows)].tolist()
    if rows and found.evidence < summaries.SURE and not drop_doubtful:
        cells = ", ".join(map(str, frame.loc[rows[:1]].astype(object).iloc[0].dropna()[:4]))
        raise InputError(
            f"There may be totals or the like, not data, in {name_rows(rows)} ({cells[:60]}). "
            "Pass --summary-rows drop or --summary-rows keep."
        )
    return rows


def _whole_if_possible(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    is_float = column.type == _NUMERIC[0] and len(column) and not column.null_count
    if is_float and column[0].as_py().is_integer():
        with suppress(pyarrow.ArrowInvalid):
            return column.cast(pyarrow.int64())
    return column


def _padded(names: list[str], width: int) -> list[str]:
    return names + [""] * (width - len(names))


def _starts_with_number(cells: Sequence[str]) -> bool:
    first = next((cell for cell in cells if cell not in numerals.CODES), "")
    return bool(_SHORT_NUMBER.fullmatch(first))


def _may_be_numbers(column: pd.Series) -> bool:
    cells = column.array[:5].tolist()
    return all(
        not isinstance(c, str)
        or numerals.is_missing(c)
        or numerals.is_number(c)
        or "inf" in c.lower()
        for c in cells
    )


def _marked(column: pd.Series) -> list[str]:
    """Some of a column's cells, with those that can show a decimal mark."""
    some = [column.dropna(), *(column[column.str.contains(m, regex=False)] for m in ".,")]
    return [cell for cells in some for cell in cells.head(1000).tolist()]


def _tidy(
    column: pyarrow.ChunkedArray, codes: frozenset[str], blanked: frozenset[str]
) -> pyarrow.ChunkedArray:
    """Text without padding, and null for the `codes`, of which some are `blanked` already."""
    column = column.cast(pyarrow.large_string())
    padded = holds(column, " \t\r\n\xa0\u3000")
    if padded:
        column = pc.utf8_trim_whitespace(column)
    return without(column, codes) if padded or codes != blanked else column


def _twins(cells: Sequence[str]) -> list[str]:
    """Two spellings of one number that may be two labels, such as 007 and 7, or 1.1 and 1.10."""
    spellings = set(cells)
    for cell in sorted(spellings) if 2 * len(spellings) <= len(cells) + 4 else ():
        for short in (cell.lstrip("0"), cell.rstrip("0") if "." in cell else cell):
            if short and short != cell and short in spellings:
                return [short, cell]
    return []
