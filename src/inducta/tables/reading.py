"""From a file, or a folder of files, to a frame."""

import io
import re
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from inducta.errors import InputError, choose
from inducta.tables import cleaning, omissions
from inducta.tables.columns import folded, has
from inducta.tables.delimited import Delimited
from inducta.tables.layout import NoRows
from inducta.tables.omissions import LeftOut

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TABLE = re.compile(r"(.+?)\.((csv|tsv|tab|txt|dat)(\.gz)?|xls[xmb]?|ods|parquet)", re.IGNORECASE)
_COPY = re.compile(r"^copy of |( ?\(\d+\)|( -)? copy( \d+)?)+$", re.IGNORECASE)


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
    """Read a CSV, TSV, xlsx or Parquet file, a folder of them, or standard input.

    Titles, and rows that sum up other rows, are left out with a warning; `left_out` lists them.
    Where the file can be read in two ways, an `InputError` names the argument that settles it.

    Args:
        source: The file, which may be gzipped, or "-". Its content decides the format, whatever
            its name. For a folder, see `read_folder`.
        sheet: The sheet of a workbook that has several.
        decimal: "." or ",", for a file whose numbers could be read either way.
        header: Whether the first row names the columns, for a file that leaves it open.
        missing: Further codes for a missing value, such as -99. With "NA" among them, or with
            an empty list, no other number is suspected of being one.
        summary_rows: "keep" to take every row as data, or "drop" to leave out doubtful totals
            and means as well as clear ones.
        text: Columns to leave as text, in any letter case.

    Returns:
        A frame whose index is each row's number in the file. A column that holds only numbers is
        numeric, and any other is text.

    Example:
        >>> read_table("examples/sunspots.csv").shape
        (309, 2)
    """
    reading: dict[str, Any] = {
        "sheet": sheet,
        "decimal": decimal,
        "header": header,
        "missing": missing,
        "summary_rows": summary_rows,
        "text": text,
    }
    if str(source) != "-" and Path(source).is_dir():
        return read_folder(source, **reading)
    frame, notes = _read(source, **reading)
    omissions.announce(frame, notes)
    return frame


def read_folder(
    folder: str | Path, *, participant: str = "participant", **reading: Any
) -> pd.DataFrame:
    """Read a folder that holds a file for each participant, as one table.

    Columns match in any letter case. Left out, and listed by `left_out`, are files that are no
    tables or share few columns with the rest, and second downloads such as `9 (1).csv`.

    Args:
        folder: The folder. Its hidden files are ignored.
        participant: The column of IDs. A file without it gives its own name to its rows.
        **reading: The arguments of `read_table`, for every file.

    Returns:
        A frame whose index names each row's number and file, as in "3 of 7.csv".

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = Path(folder, "ann.csv").write_text("x,y\\n1,2")
        ...     read_folder(folder).to_dict("index")
        {'2 of ann.csv': {'x': 1, 'y': 2, 'participant': 'ann'}}
    """
    reading["text"] = [participant, *_listed(reading.get("text", ()))]
    if reading.get("missing") is not None:
        reading["missing"] = _listed(reading["missing"])  # An iterator would serve one file.
    parts, notes, spelled = {}, [], {folded(participant): participant}
    for path in sorted(Path(folder).iterdir()):
        if path.name.startswith((".", "~$")):
            continue
        if path.is_dir() or not _TABLE.fullmatch(path.name):
            notes.append(LeftOut(path.name, (), "a folder" if path.is_dir() else "not a table"))
            continue
        try:
            part, own = _read(path, **reading)
        except NoRows:
            notes.append(LeftOut(path.name, (), "no rows of data"))
            continue
        except InputError:
            if path.suffix.lower() != ".txt" or "readme" not in path.name.lower():
                raise
            notes.append(LeftOut(path.name, (), "not a table"))
            continue
        if len(set(map(folded, part))) == part.shape[1]:
            part.columns = [spelled.setdefault(folded(name), name) for name in part]
        parts[path.name] = part
        notes += own
    if not parts:
        raise InputError(f"{folder} holds no CSV, TSV, xlsx or Parquet file with rows of data.")
    for name, reason in _strays(parts, participant).items():
        del parts[name]
        notes = [note for note in notes if note.file != name] + [LeftOut(name, (), reason)]

    marks = {part.attrs.get("decimal", ".") for part in parts.values()}
    attrs = {
        "decimal": marks.pop() if len(marks) == 1 else None,
        "check_codes": next(iter(parts.values())).attrs["check_codes"],
    }
    for name, part in parts.items():
        if not has(part, participant):
            parts[name] = part = part.assign(**{participant: _stem(name)})
        part.index = pd.Index([f"{row} of {name}" for row in part.index])
    frame = pd.concat(parts.values())
    frame.attrs = attrs
    omissions.announce(frame, notes)
    return frame


def _stem(name: str) -> str:
    """A file's name without its ending, or the mark of a second download."""
    return _COPY.sub("", _TABLE.sub(r"\1", name))


def _strays(parts: dict[str, pd.DataFrame], participant: str) -> dict[str, str]:
    """The files that hold another kind of table or repeat a file, each with the reason."""
    shares = pd.Series([name for part in parts.values() for name in part]).value_counts()
    usual = set(shares.index[2 * shares > len(parts)]) - {participant}
    strays: dict[str, str] = {}
    seen: dict[str, list[str]] = {}
    for name, part in parts.items():
        if 2 * len(usual.intersection(part)) < len(usual):
            strays[name] = "other columns than the rest"
            continue
        ids = part[participant].dropna().tolist() if participant in part else []
        rivals = seen.setdefault(str(ids[0] if ids else _stem(name)).casefold(), [])
        for rival in rivals:
            short, long = sorted([name, rival], key=lambda n: (len(parts[n]), -len(n), n == rival))
            start = parts[long].iloc[: len(parts[short])]
            if (
                start.astype(object)
                .reset_index(drop=True)
                .equals(parts[short].astype(object).reset_index(drop=True))
            ):
                strays[short] = f"its rows are also in {long}"
                break
            if _stem(name).casefold() == _stem(rival).casefold():
                raise InputError(
                    f"{rival} and {name} seem to be two versions of one file, but differ. "
                    "Remove one, or rename it if both count."
                )
        rivals[:] = [rival for rival in [*rivals, name] if rival not in strays]
    return strays


def _read(
    source: str | Path,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    missing: Iterable[str | float] | None = None,
    summary_rows: str | None = None,
    text: Iterable[str] = (),
) -> tuple[pd.DataFrame, list[LeftOut]]:
    if decimal is not None:
        choose("decimal mark", decimal, ".,")
    if summary_rows is not None:
        choose("choice for summary rows", summary_rows, ["keep", "drop"])
    name = "standard input" if str(source) == "-" else str(source)
    try:
        content = sys.stdin.buffer.read() if str(source) == "-" else Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None

    codes, kept = [] if missing is None else _listed(missing), set(map(folded, _listed(text)))
    omitted: cleaning.Omitted = {}
    try:
        if content.startswith(b"\x1f\x8b"):
            import gzip

            content = gzip.decompress(content)
        if content.startswith(b"PAR1\x15"):
            frame = _parquet(content)
            frame = cleaning.without_codes(frame, codes) if codes else frame
        else:
            if content.startswith(_WORKBOOKS):
                from inducta.tables.workbook import Workbook

                cells: Any = Workbook(content, sheet, decimal)
                decimal = cells.decimal
            else:
                cells = Delimited(content, decimal)
            frame, omitted = cleaning.typed(cells, decimal, header, kept)
            frame = cleaning.only_data(frame, omitted, kept, codes, summary_rows)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    except (pyarrow.ArrowException, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is damaged: {error}") from None
    file = Path(name).name
    frame.attrs |= {
        "file": file,
        "check_codes": missing is None or (bool(codes) and "NA" not in codes),
    }
    return frame, [LeftOut(file, tuple(rows), reason) for reason, rows in omitted.items() if rows]


def _listed(values: Any) -> list[str]:
    return [str(values)] if isinstance(values, str | int | float) else list(map(str, values))


def _parquet(content: bytes) -> pd.DataFrame:
    frame = pd.read_parquet(io.BytesIO(content))
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame.attrs = {}
    return frame.rename(columns=str).set_axis(frame.index + 1)
