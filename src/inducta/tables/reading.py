"""From a file to a typed frame."""

import io
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import python_calamine

from inducta.errors import InputError, choose
from inducta.tables import delimited, layout, numerals, workbook
from inducta.tables.columns import folded, has

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: str | Path,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    missing: Iterable[str | float] | None = None,
    summary_rows: str | None = None,
    text: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Parquet file, or standard input if `source` is "-".

    The index is each row's number in the file. Titles, empty rows and closing totals are left
    out. A column that holds only numbers is numeric, and any other is text.

    Args:
        source: The file. Its content decides the format, whatever its name.
        sheet: The sheet of a workbook that has several.
        decimal: "." or ",", for a file whose numbers could be read either way.
        text: Columns to leave as text, in any letter case.
    """
    if decimal is not None:
        choose("decimal mark", decimal, ".,")
    name = "Standard input" if str(source) == "-" else str(source)
    try:
        content = sys.stdin.buffer.read() if str(source) == "-" else Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None

    separator = "\t"
    try:
        if content.startswith(b"PAR1\x15"):
            return _parquet(content)
        if content.startswith(_WORKBOOKS):
            cells, decimal = workbook.cells(content, sheet, decimal)
        else:
            cells, separator = delimited.cells(content, decimal)
        body = layout.body(cells)
    except (InputError, pyarrow.ArrowException, python_calamine.CalamineError) as error:
        raise InputError(f"{name}: {error}") from None
    frame = _typed(body, separator, decimal, set(map(folded, text)))
    frame.attrs["file"] = Path(name).name
    return frame


def read_folder(
    folder: str | Path, *, participant: str = "participant", **reading: Any
) -> pd.DataFrame:
    """Read a folder that holds a file for each participant, as one table."""
    reading["text"] = [participant, *reading.get("text", ())]
    parts = []
    for path in sorted(Path(folder).iterdir()):
        if path.suffix.lower() in (".csv", ".tsv"):
            part = read_table(path, **reading)
            if not has(part, participant):
                part = part.assign(**{participant: path.stem})
            parts.append(part.set_axis([f"{row} of {path.name}" for row in part.index]))
    if not parts:
        raise InputError(f"{folder} holds no tables.")
    return pd.concat(parts)


def _parquet(content: bytes) -> pd.DataFrame:
    frame = pd.read_parquet(io.BytesIO(content))
    frame = frame.reset_index(drop=not any(frame.index.names))
    return frame.rename(columns=str).set_axis(frame.index + 1)


def _typed(body: pd.DataFrame, separator: str, decimal: str | None, text: set[str]) -> pd.DataFrame:
    open_columns = [name for name in body if folded(name) not in text]
    decimal = decimal or numerals.decimal_mark([body[name] for name in open_columns], separator)
    frame = body.mask(body == "")
    for name in open_columns:
        column = frame[name] = body[name].mask(body[name].isin(numerals.CODES))
        # A column that fails stays text, and says why if it is ever asked for as numbers.
        with suppress(InputError):
            values = numerals.parse(column, decimal)
            if not (values.max() >= 1e15 and numerals.are_identifiers(column)):
                frame[name] = numerals.whole_if_possible(values)
    frame.attrs["decimal"] = decimal
    return frame
