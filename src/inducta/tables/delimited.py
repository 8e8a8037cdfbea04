"""From delimited text to cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest

import pyarrow
import pyarrow.compute as pc
import pyarrow.csv

from inducta.errors import InputError
from inducta.tables.layout import NoRows

TOP_ROWS = 1000
_TOP_BYTES = 2**16
_TOP_LINES = 12
_ONE_COLUMN = "\x1f"
_QUOTED_NAMES = re.compile(r'"[^"\n]*"(?:([ \t,;])"[^"\n]*")+\r?\n')

csv.field_size_limit(2**31 - 1)  # One cell may hold a whole recording.


class Delimited:
    """A text file. `top` holds its first rows, from which the layout is found."""

    def __init__(self, content: bytes, decimal: str | None) -> None:
        if not content.isascii():
            from bs4.dammit import UnicodeDammit

            encodings = ["utf-8", "windows-1252", "latin-1"]
            content = (
                UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
            ).encode()
        sample = _sample(content)
        if "\0" in sample or re.match(r'\s*(\[\s*)?\{\s*"', sample):
            raise InputError("This is not a table. Save it as CSV (UTF-8), xlsx or Parquet.")
        from_r = _QUOTED_NAMES.match(sample)
        self.separator = from_r[1] if from_r else _separator(sample, decimal)
        # R's `write.table` escapes quotation marks with a backslash.
        if from_r and b"\\" in content and _stray_quote(content, self.separator):
            content = content.replace(b'\\"', b'""')
        self.content, size = content, _TOP_BYTES
        self.top: list[list[str]] = []
        while not self.top or (len(self.top) < _TOP_LINES and size < 8 * len(content)):
            self.top = list(islice(_parse(_sample(content, size), self.separator), TOP_ROWS))
            size *= 8  # Cells may span many lines.
        if from_r and sample.startswith('"', from_r.end()):
            # It also writes no name above its row names.
            names, *rows = filter(None, self.top)
            if len({row[0] for row in rows if len(row) == len(names) + 1}) == len(rows):
                names.insert(0, "")

    def rest(self, start: int, text: set[int], mark: str, codes: Iterable[str]) -> pyarrow.Table:
        """The rows from `start` on. Columns outside `text` are numbers where Arrow finds that."""
        content, separator = self.content, self.separator
        quoted = b'"' in content
        names = [str(i) for i in range(max(map(len, self.top[start:]), default=0))]
        table = None
        # Arrow is many times faster than `csv`, but takes neither short rows nor padding.
        if separator == " ":
            padded = any(gap in content for gap in (b"  ", b"\n ", b"\r "))
        else:
            padded = quoted and f'{separator} "'.encode() in content
        if not padded and not content.startswith(b" "):
            with suppress(pyarrow.ArrowInvalid):
                table = pyarrow.csv.read_csv(
                    pyarrow.BufferReader(content),
                    pyarrow.csv.ReadOptions(
                        column_names=names,
                        skip_rows=self._lines(start),
                        block_size=max(2**20, 4000 * len(names)),
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types={str(i): pyarrow.large_string() for i in text},
                        null_values=list(codes),
                        strings_can_be_null=True,
                        true_values=[],
                        false_values=[],
                        decimal_point=mark,
                        check_utf8=False,
                    ),
                )
        if table is None:
            table = as_table(islice(_parse(content.decode(), separator), start, None), codes)
        breaks = quoted and any(holds(column, "\r\n") for column in table.columns)
        if breaks and (line := _stray_quote(content, separator)):
            raise InputError(f"A quotation mark in line {line} is not closed. Close or remove it.")
        return table

    def _lines(self, rows: int) -> int:
        """How many lines the first rows take up."""
        return rows + sum(len(re.findall("\r\n?|\n", " ".join(row))) for row in self.top[:rows])


def as_table(rows: Iterable[list[str]], codes: Iterable[str]) -> pyarrow.Table:
    """Rows of text, of any lengths, as columns that are null for the `codes`."""
    columns = [without(pyarrow.array(c, pyarrow.large_string()), codes) for c in zip_longest(*rows)]
    return pyarrow.table(columns, list(map(str, range(len(columns)))))


def without(column: pyarrow.Array, codes: Iterable[str]) -> pyarrow.Array:
    """A column of text with null in place of the `codes`."""
    return pc.if_else(pc.is_in(column, pyarrow.array(codes)), None, column)


def _sample(content: bytes, size: int = _TOP_BYTES) -> str:
    """The first whole lines."""
    end = 0
    for _ in range(_TOP_LINES):
        end = content.find(b"\n", end) + 1 or len(content)
    return content[: content.find(b"\n", max(end, size)) + 1 or None].decode()


def _parse(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def holds(column: pyarrow.Array | pyarrow.ChunkedArray, characters: str) -> bool:
    """Whether any cell may hold one of these characters, from a quick scan of the bytes."""
    if column.type not in (pyarrow.string(), pyarrow.large_string()):
        return False
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in getattr(column, "chunks", [column]))
    return any(character.encode()[0] in text for text in texts for character in characters)


def _stray_quote(content: bytes, separator: str) -> int | None:
    """The line of the first row whose quotation marks do not pair up, and so may swallow rows."""
    reader, line = _parse(content.decode(), separator, strict=True), 1
    try:
        for _ in reader:
            line = reader.line_num + 1  # type: ignore[attr-defined]
    except csv.Error:
        return line
    return None


def _separator(sample: str, decimal: str | None) -> str:
    """The separator that gives the most rows one width. `csv.Sniffer` is misled by titles."""

    def agreement(separator: str) -> int:
        rows = islice(_parse(sample, separator), 200)
        widths = Counter(len(row) for row in rows if any(map(str.strip, row)))
        width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
        return count if width > 1 else 0

    lines = sample.strip().splitlines()[:200]
    if not lines:
        raise NoRows("The file is empty.")
    scores = {mark: agreement(mark) if mark in sample else 0 for mark in "\t;,|"}
    best, lower = max(scores, key=scores.__getitem__), lines[len(lines) // 2 :]
    only_decimal_commas = best == "," and not any(re.search(r"\D,|,\D", line) for line in lower)
    if only_decimal_commas:
        best = next((mark for mark in "\t;" if all(mark in line for line in lower)), best)
    if not scores[best] or (only_decimal_commas and best == "," and "," not in lines[0]):
        widths = {len(line.split()) for line in lines if line.strip()}
        ends_in_numbers = re.search(r"(^| )[-+.]*\d[-+.,\deE]*( |$)", lines[-1])
        if len(widths) == 1 < min(widths) and ends_in_numbers:
            return " "
    if not scores[best]:
        return _ONE_COLUMN
    if best == "," and re.fullmatch(r"[^,\n]+(\n\s*+-?\d++(,\d++)? *+)++", "\n".join(lines)):
        if decimal is None:
            raise InputError(
                "The header names one column, but the rows hold commas. If they are decimal "
                "commas, pass --decimal , and otherwise name both columns."
            )
        return _ONE_COLUMN if decimal == "," else best
    return best
