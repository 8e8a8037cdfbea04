"""Write workbooks in which text stays text.

The sheets' XML is put together a column at a time, which is many times faster than a library that
takes one cell at a time.
"""

import datetime
import re
import zipfile
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from inducta.errors import InputError
from inducta.files import writing
from inducta.tables.writing import as_text

_ROWS, _COLUMNS, _CHARACTERS, _BATCH = 1_048_575, 16_384, 32_767, 200_000
_NOT_XML = "[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(x[0-9A-Fa-f]{4}_)"
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_STYLES = (
    f'<styleSheet {_MAIN}><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/>'
    '</numFmts><fonts><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
    '<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf numFmtId="0" fontId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" xfId="0" applyFont="1"/>'
    '<xf numFmtId="164" fontId="0" xfId="0" applyNumberFormat="1"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" '
    'activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
)


def write_xlsx(sheets: Mapping[str, pd.DataFrame], path: str | Path) -> None:
    """Write one sheet for each frame. Text stays text, however much it resembles something else.

    Args:
        sheets: The frames by their sheets' names. A sheet holds at most 1,048,575 rows, and a
            cell 32,767 characters.
        path: The file, which appears whole or not at all.

    Example:
        >>> import tempfile
        >>> from inducta.tables import read_table
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_xlsx({"data": pd.DataFrame({"typed": ["=1+1"]})}, f"{folder}/a.xlsx")
        ...     read_table(f"{folder}/a.xlsx")["typed"].tolist()
        ['=1+1']
    """
    if not sheets or len({name.casefold() for name in sheets}) < len(sheets):
        raise InputError("A workbook needs at least one sheet, and a different name for each.")
    for name, frame in sheets.items():
        if not re.fullmatch(r"(?!')[^][:*?/\\\x00-\x1f]{1,31}(?<!')", name):
            raise InputError(
                f"{name!r} cannot name a sheet. Use 1 to 31 letters, digits or spaces."
            )
        if len(frame) > _ROWS or frame.shape[1] > _COLUMNS:
            raise InputError(
                f"{name} has {len(frame):,} rows and {frame.shape[1]:,} columns, more than a sheet "
                "holds. Use CSV."
            )
    with (
        writing(Path(path)) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name, xml in _parts(list(sheets)).items():
            book.writestr(name, _DECLARATION + xml)
        for number, frame in enumerate(sheets.values(), start=1):
            with book.open(f"xl/worksheets/sheet{number}.xml", "w") as file:
                for xml in _sheet(frame):
                    file.write(xml.encode())


def _parts(names: list[str]) -> dict[str, str]:
    """The files of a workbook, other than its sheets."""
    paths = [f"worksheets/sheet{i}.xml" for i in range(1, len(names) + 1)]
    kinds = dict.fromkeys(paths, "worksheet") | {"styles.xml": "styles"}

    def relations(targets: dict[str, str]) -> str:
        items = "".join(
            f'<Relationship Id="rId{i}" Type="{_RELATION}/{kind}" Target="{target}"/>'
            for i, (target, kind) in enumerate(targets.items(), start=1)
        )
        return (
            f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{items}</Relationships>'
        )

    types = "".join(
        f'<Override PartName="/xl/{path}" '
        f'ContentType="{_TYPE}-officedocument.spreadsheetml.{kind}+xml"/>'
        for path, kind in (kinds | {"workbook.xml": "sheet.main"}).items()
    )
    sheets = "".join(
        f'<sheet name="{escape(name)}" sheetId="{i}" r:id="rId{i}"/>'
        for i, name in enumerate(names, start=1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPE}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": relations({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relations(kinds),
        "xl/styles.xml": _STYLES,
    }


def _sheet(frame: pd.DataFrame) -> Iterator[str]:
    letters = [_letters(i) for i in range(frame.shape[1])]
    names = _text(pd.Series(list(map(str, frame.columns)), name="The header")).to_pylist()
    header = "".join(f'<c r="{at}1" s="1"{cell}' for at, cell in zip(letters, names, strict=True))
    corner = f"{letters[-1] if letters else 'A'}{len(frame) + 1}"
    yield f'{_DECLARATION}<worksheet {_MAIN}><dimension ref="A1:{corner}"/>{_FROZEN_HEADER}'
    yield f'<sheetData><row r="1">{header}</row>'
    step = max(_BATCH // max(len(letters), 1), 500)
    for start in range(0, len(frame), step):
        part = frame.iloc[start : start + step]
        rows = pyarrow.array(np.arange(len(part)) + start + 2).cast("large_string")
        cells = [
            _joined(f'<c r="{at}', rows, '"', _cells(column)).fill_null("")
            for at, (_, column) in zip(letters, part.items(), strict=True)
        ]
        yield "".join(_joined('<row r="', rows, '">', *cells, "</row>").to_pylist())
    yield "</sheetData></worksheet>"


def _cells(column: pd.Series) -> pyarrow.Array:
    """Each cell's XML from its attributes on, or null where it is empty."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype == object:
        column = column.infer_objects()
    kind = column.dtype.kind
    if column.dtype == object:
        cells = np.full(len(column), None)
        types = np.array([type(value).__name__ for value in column.where(column.notna(), None)])
        for name in set(types) - {"NoneType"}:
            alike = column[types == name].infer_objects()
            if isinstance(alike.iloc[0], datetime.date):
                alike = pd.to_datetime(alike.map(lambda t: pd.Timestamp(t).tz_localize(None)))
            cells[types == name] = (_text if alike.dtype == object else _cells)(alike).to_pylist()
        return pyarrow.array(cells, "large_string")
    if kind == "b":
        return _joined(' t="b"><v>', pyarrow.array(column).cast("int8"), "</v></c>")
    if kind == "M":
        days = (
            column.dt.tz_localize(None) - pd.Timestamp(1899, 12, 30).as_unit("s")
        ) / pd.Timedelta(days=1).as_unit("s")
        return _or_text(_joined(' s="2"><v>', pyarrow.array(days), "</v></c>"), column, days < 61)
    if kind in "iuf":
        # A spreadsheet's numbers are finite floats.
        size = np.abs(column.to_numpy(float, na_value=0))
        too_large = size >= (np.inf if kind == "f" else 2**53)
        return _or_text(_joined("><v>", pyarrow.array(column), "</v></c>"), column, too_large)
    return _text(column)


def _or_text(cells: pyarrow.Array, column: pd.Series, where: np.ndarray) -> pyarrow.Array:
    return pc.if_else(np.asarray(where), _text(column), cells) if where.any() else cells


def _text(column: pd.Series) -> pyarrow.Array:
    text = as_text(column)
    if (pc.max(pc.utf8_length(text)).as_py() or 0) > _CHARACTERS:
        raise InputError(f"{column.name} has a cell of over {_CHARACTERS:,} characters. Use CSV.")
    if pc.any(pc.match_substring_regex(text, f"[&<>]|{_NOT_XML}")).as_py():
        text = pyarrow.array([cell and _escaped(cell) for cell in text.to_pylist()], "large_string")
    # R's openxlsx misreads this attribute, so only the cells that need it have it.
    padded = pc.match_substring_regex(text, r"^\s|\s$")
    tag = pc.if_else(padded, '<t xml:space="preserve">', "<t>")
    return _joined(' t="inlineStr"><is>', tag, text, "</t></is></c>")


def _escaped(text: str) -> str:
    """Control characters as _x000B_, which needs an escape of its own where it was typed."""
    pattern = _NOT_XML.replace("_(", "_(?=")
    return re.sub(pattern, lambda match: f"_x{ord(match[0]):04X}_", escape(text, quote=False))


def _joined(*pieces: str | pyarrow.Array) -> pyarrow.Array:
    texts = (pc.cast(piece, "large_string") for piece in (*pieces, ""))
    return pc.binary_join_element_wise(*texts)


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
