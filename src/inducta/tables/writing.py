"""Write CSV so that no spreadsheet takes its text for a formula."""

import csv
import io
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.compute as pc
import pyarrow.csv

from inducta.files import writing
from inducta.tables.delimited import holds

_FORMULA_STARTS = "=+-@\t\r"


def write_csv(frame: pd.DataFrame, path: str | Path, *, spreadsheet_safe: bool = True) -> None:
    """Write a table as UTF-8, without a byte-order mark or the index. Numbers keep every digit.

    Args:
        frame: The table.
        path: The file, which appears whole or not at all.
        spreadsheet_safe: Whether text that would start a formula gets a leading apostrophe.
            `read_table` removes it again.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_csv(pd.DataFrame({"typed": ["=1+1"], "y": [0.5]}), f"{folder}/a.csv")
        ...     Path(folder, "a.csv").read_text().split()
        ['typed,y', "'=1+1,0.5"]
    """
    names = as_text(pd.Series(frame.columns, dtype=object))
    columns = []
    for _, column in frame.items():
        if column.dtype.kind in "iuf":
            columns.append(pyarrow.array(column))
        elif spreadsheet_safe and column.dtype.kind == "O":
            columns.append(_defused(as_text(column), column))
        else:
            columns.append(as_text(column))
    header = io.StringIO()
    csv.writer(header).writerow((_defused(names) if spreadsheet_safe else names).to_pylist())
    table = pyarrow.table(columns, [str(i) for i in range(len(columns))])
    # Arrow quotes all text or none.
    quoting = "needed" if any(holds(column, ',"\r\n') for column in columns) else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, batch_size=8192, quoting_style=quoting)
    with writing(Path(path)) as draft, pyarrow.OSFile(str(draft), "wb") as file:
        file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        pyarrow.csv.write_csv(table, file, options)


def as_text(column: pd.Series) -> pyarrow.Array:
    """Any column as Arrow's text, null where a value is missing."""
    if column.dtype == bool:
        return pyarrow.array(["False", "True"], "large_string").take(column.to_numpy("int8"))
    return pyarrow.array(column.astype("str"), "large_string")


def _defused(text: pyarrow.Array, values: pd.Series | None = None) -> pyarrow.Array:
    """An apostrophe before text that starts a formula, even after apostrophes of its own."""
    if not holds(text, _FORMULA_STARTS):
        return text
    safe = pc.replace_substring_regex(text, r"^('*[-=+@\t\r])", r"'\1")
    if values is not None and values.dtype == object:
        return pc.if_else([isinstance(v, int | float) for v in values], text, safe)
    return safe
