"""The rows and files that an answer leaves out, and why."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any

_SHOWN = 8
_collected: ContextVar[list["LeftOut"] | None] = ContextVar("left_out", default=None)


@dataclass(frozen=True)
class LeftOut:
    """Rows of a table, or a whole file, that an answer does not use. It prints as a sentence.

    Args:
        file: The file's name, or "" for a table that did not come from one.
        rows: The rows' numbers in the file, or their index. Empty for a whole file.
        reason: Why, as a phrase.

    Example:
        >>> print(LeftOut("a.csv", (6, 16), "a value is missing"))
        Left out rows 6 and 16 of a.csv: a value is missing.
    """

    file: str
    rows: tuple[int | str, ...]
    reason: str

    def __str__(self) -> str:
        what = " of ".join(filter(None, [name_rows(self.rows) if self.rows else "", self.file]))
        return f"Left out {what}: {self.reason}."


def name_rows(rows: Iterable[Any]) -> str:
    """Rows as a phrase: all of a few, or the first of many."""
    names = list(rows)
    if len(names) == 1:
        return f"row {names[0]}"
    if len(names) > _SHOWN:
        return (
            f"rows {', '.join(map(str, names[: _SHOWN - 2]))} and {len(names) - _SHOWN + 2:,} more"
        )
    return f"rows {', '.join(map(str, names[:-1]))} and {names[-1]}"


def left_out(table: Any, dropped: Any = (), reason: str = "a value is missing") -> list[LeftOut]:
    """What reading left out of a table, and then the rows that the caller drops.

    Args:
        table: A pandas frame or column, or a column that `numbers` took from one.
        dropped: A Boolean for each row, true where the caller leaves it out.
        reason: Why it does.

    Returns:
        One entry for each reason. The list is empty if every row is used.

    Example:
        >>> import pandas as pd
        >>> y = pd.Series([1.5, None, 2.5])
        >>> print(*left_out(y, y.isna()))
        Left out row 1: a value is missing.
    """
    import numpy as np

    notes = [
        LeftOut(note["file"], tuple(note["rows"]), note["reason"])
        for note in table.attrs.get("left_out", ())
    ]
    if np.any(dropped):
        index = table.index[np.asarray(dropped, dtype=bool)].tolist()
        rows = tuple(row if isinstance(row, int) else str(row) for row in index)
        notes.append(LeftOut(table.attrs.get("file", ""), rows, reason))
    return notes


def announce(frame: Any, notes: list[LeftOut]) -> None:
    """Keep `notes` with the frame, and warn of them unless they are being collected."""
    # pandas writes `attrs` to Parquet as JSON, so they hold plain values.
    frame.attrs["left_out"] = [asdict(note) for note in notes]
    collected = _collected.get()
    if collected is not None:
        collected.extend(note for note in notes if note not in collected)
    elif notes:
        warnings.warn(" ".join(map(str, notes)), stacklevel=3)


@contextmanager
def collecting() -> Iterator[None]:
    """Collect what is left out of the files that the block reads, for `take` to hand over."""
    token = _collected.set([])
    try:
        yield
    finally:
        _collected.reset(token)


def take() -> list[LeftOut]:
    """What has been collected since the last call."""
    collected = _collected.get() or []
    notes = collected.copy()
    collected.clear()
    return notes
