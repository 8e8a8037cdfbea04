"""From a workbook to cells."""

import io
from collections.abc import Iterable
from functools import partial

import pyarrow
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from inducta.errors import InputError, choose
from inducta.tables import numerals
from inducta.tables.delimited import TOP_ROWS, as_table


class Workbook:
    """A sheet as text, with the interface of `Delimited`.

    Only numbers that are stored as text can show a decimal mark. True numbers are written to
    suit it.
    """

    separator = "\t"

    def __init__(self, content: bytes, wanted: str | None, decimal: str | None) -> None:
        try:
            sheet = _sheet(content, wanted)
        except CalamineError as error:
            raise InputError(f"{error}. Save it as CSV (UTF-8), xlsx or Parquet.") from None
        rows = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            # A cell that is merged down a column, such as an ID, holds for all its rows.
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        typed = ([c for c in column if isinstance(c, str)] for column in zip(*rows, strict=True))
        self.decimal = decimal or numerals.decimal_mark(typed, self.separator)
        self.rows = [[_written(cell, self.decimal) for cell in row] for row in rows]
        self.top = self.rows[:TOP_ROWS]

    def rest(self, start: int, text: set[int], mark: str, codes: Iterable[str]) -> pyarrow.Table:
        """The rows from `start` on, all as text."""
        return as_table(self.rows[start:], codes)


def _sheet(content: bytes, wanted: str | None) -> CalamineSheet:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    is_excel = b"opendocument" not in content[:100]
    load, names = partial(book.get_sheet_by_name, load_merged_cells=is_excel), book.sheet_names
    if wanted is not None:
        spelled = {name.casefold(): name for name in names}.get(wanted.casefold(), wanted)
        return load(choose("sheet", spelled, names))
    sheets = list(map(load, names))
    # Notes, which fill one column or none, do not compete with a table.
    filled = [s for s in sheets if s.width > 1] or [s for s in sheets if s.width] or sheets[:1]
    if len(filled) > 1:
        listed = ", ".join(sheet.name for sheet in filled)
        raise InputError(f"There are several sheets: {listed}. Choose one with --sheet.")
    return filled[0]


def _written(cell: object, mark: str | None) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    if mark is None and text[-4:-3] == "." and "e" not in text:
        return text + "0"  # A fourth decimal rules out thousands.
    return text.replace(".", mark or ".")
