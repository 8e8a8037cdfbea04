"""How results describe themselves, once, for terminals, notebooks and reports."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from numbers import Integral, Real
from typing import Any, NamedTuple

_FIGURE = re.compile(r"([-+−–<±%.\de\s]|,\d{3}|to)*")


class Table(NamedTuple):
    """Rows to show under a header. Cells are numbers or text."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""

    @classmethod
    def from_frame(cls, frame: Any, *, title: str = "") -> Table:
        """Take a pandas frame's columns, after its index if that has a name."""
        if any(frame.index.names):
            frame = frame.reset_index()
        return cls([str(name) for name in frame], list(frame.itertuples(index=False)), title)

    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so align to the right."""
        columns = [[row[i] for row in self.rows] for i in range(len(self.header))]
        return [
            any(isinstance(cell, Real) for cell in cells)
            or all(_FIGURE.fullmatch(show(cell).strip()) for cell in cells)
            for cells in columns
        ]


@dataclass(frozen=True)
class Verdict:
    """A claim beside what was computed. `outcome` is "holds", "in part" or "fails"."""

    claim: str
    computed: str
    outcome: str

    @classmethod
    def of(cls, claim: str, computed: str, checks: Iterable[Any], refuted: bool = False) -> Verdict:
        """The claim holds if all `checks` are true, and fails if none is or a test `refuted` it."""
        passed = [bool(check) and not refuted for check in checks]
        return cls(
            claim, computed, "holds" if all(passed) else "in part" if any(passed) else "fails"
        )


Block = str | Table
"""A paragraph or a table."""


def show(value: Any, digits: int = 4) -> str:
    """A cell as text: numbers get `digits` significant digits, and a missing value a dash."""
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    number = float(value)
    return f"{number:,.0f}" if 10**digits <= abs(number) < 1e15 else f"{number:.{digits}g}"


def as_text(blocks: Iterable[Block]) -> str:
    """Plain text, with tables in aligned columns."""
    return "\n\n".join(b if isinstance(b, str) else _table_text(b) for b in blocks)


def as_html(blocks: Iterable[Block]) -> str:
    """HTML in which all text is escaped."""
    return "\n".join(
        f'<p style="white-space: pre-wrap">{escape(b)}</p>'
        if isinstance(b, str)
        else _table_html(b)
        for b in blocks
    )


def _table_text(table: Table) -> str:
    cells = [[show(cell) for cell in row] for row in [table.header, *table.rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.rjust if numeric else str.ljust for numeric in table.numeric()]
    lines = [
        "  " + "  ".join(pad(c, w) for pad, c, w in zip(pads, row, widths, strict=True)).rstrip()
        for row in cells
    ]
    return "\n".join([table.title, *lines] if table.title else lines)


def _table_html(table: Table) -> str:
    sides = ["right" if numeric else "left" for numeric in table.numeric()]

    def line(tag: str, row: Sequence[Any]) -> str:
        cells = (
            f'<{tag} style="text-align: {side}">{escape(show(cell))}</{tag}>'
            for side, cell in zip(sides, row, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    caption = f"<caption>{escape(table.title)}</caption>" if table.title else ""
    body = "".join(line("td", row) for row in table.rows)
    return f"<table>{caption}<thead>{line('th', table.header)}</thead><tbody>{body}</tbody></table>"


def plain(value: Any) -> Any:
    """Dictionaries, lists, numbers and text. Frames become rows; NaN and infinity become None."""
    if isinstance(value, Result):
        value = value.to_dict()
    elif dataclasses.is_dataclass(value):
        value = _public_fields(value)
    elif hasattr(value, "itertuples"):
        value = (value.reset_index() if any(value.index.names) else value).to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _public_fields(value: Any) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(value)]
    return {name: getattr(value, name) for name in names if not name.startswith("_")}


class Result:
    """Base of results. A dataclass that inherits from it needs `repr=False`.

    Where a picture helps, a result also has `plot()`, which returns a Matplotlib figure.
    """

    def summary(self) -> list[Block]:
        """The short answer, as paragraphs and tables."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The whole answer in plain values, as `--json` prints it."""
        return plain(_public_fields(self))

    def __repr__(self) -> str:
        return as_text(self.summary())

    def _repr_html_(self) -> str:
        return as_html(self.summary())
