"""Numbers as people write them: either decimal mark, grouped thousands, many ways to say "none"."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from inducta.errors import InputError

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
CODES = frozenset(
    {"", "NA", "NaN", "<NA>", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
"""What programs write for a missing value. These are missing among words too."""
MISSING = frozenset(
    {code.lower() for code in CODES} | {"n/a", "n.a.", "nat", "null", "-", "–", "—", ".", "?"}
)
"""What is missing among numbers or dates, in any letter case. So is Python's `None`."""
_SAMPLE_ROWS = 5000
_OTHER = {".": ",", ",": "."}
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_TWO_CHOICES = re.compile(r"([1-9]\d?),([1-9]\d?)")


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]} '’\xa0{chr(0x202F)}]\d{{3}})+"
    number = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return rf"[-+−]?{number}(?:[ \xa0]?%)?".replace(r"\d", "[0-9]")


NUMBER = {mark: re.compile(_pattern(mark)) for mark in ".,"}
"""A number under each decimal mark."""


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers says that there is none."""
    return cell.lower() in MISSING or cell == "None"


def is_number(cell: str) -> bool:
    """Whether a cell is a number under one decimal mark or the other."""
    return bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def present(cells: pd.Series) -> pd.Series:
    """The cells that hold something, as trimmed text."""
    cells = cells.dropna().astype(TEXT).str.strip()
    return cells[~cells.str.lower().isin(MISSING) & (cells != "None")]


def sample(column: pd.Series) -> pd.Series:
    """The first cells that hold something, however far down they start."""
    return present(column[column.notna() & ~column.isin(CODES)].head(_SAMPLE_ROWS))


def mostly_readable(cells: Sequence[str]) -> bool:
    """Whether most cells are numbers."""
    return 2 * sum(map(is_number, cells)) > len(cells)


def decimal_mark(columns: Iterable[Sequence[str]], separator: str) -> str | None:
    """The decimal mark of a whole file, or None where each column must show its own."""
    shown, has_comma, choices, three_decimals = set(), False, False, False
    for column in columns:
        joined = "".join(column)
        commas = "," in joined
        if not commas and (separator == "," or "." in shown or "." not in joined):
            continue
        cells = [cell for cell in map(str.strip, column) if not is_missing(cell)]
        if not mostly_readable(cells[:200]):
            continue
        if commas and separator != ";" and _like_choices(cells):
            choices = True
            continue
        has_comma |= commas
        marked = [cell for cell in cells if "," in cell or "." in cell]
        for mark, other in _OTHER.items():
            if mark not in joined and not any(cell.count(other) > 1 for cell in marked):
                continue
            if any(NUMBER[mark].fullmatch(c) and not NUMBER[other].fullmatch(c) for c in marked):
                shown.add(mark)
        # Three decimals in every row are a fixed format: thousands would leave some rows bare.
        three_decimals |= all(re.fullmatch(r"[-+]?\d+,\d{3}", cell) for cell in cells)
    if separator == "," and "," in shown:
        return None  # One such column says nothing of the others.
    if shown:
        return shown.pop() if len(shown) == 1 else None
    if separator == ";":
        return "," if three_decimals else None
    return "." if (separator == "," and not choices) or not has_comma else None


def _like_choices(cells: Sequence[str]) -> bool:
    """Whether each comma could join two ticked boxes, as in "1,3"."""
    pairs = []
    for cell in cells:
        if "," in cell:
            if not (match := _TWO_CHOICES.fullmatch(cell)):
                return False
            pairs.append((int(match[1]), int(match[2])))
    in_any_order = len(pairs) < len(cells) and all(a != b and max(a, b) < 10 for a, b in pairs)
    return bool(pairs) and (in_any_order or all(a < b <= 20 for a, b in pairs))


def parse(column: pd.Series, mark: str | None) -> pd.Series:
    """Text as floats, NaN where missing. Other text is an error that names its row."""
    if mark == "." and column.dtype == TEXT:
        with suppress(pyarrow.ArrowInvalid):
            return _floats(column, column)
    cells = present(column)
    if mark == ".":
        with suppress(pyarrow.ArrowInvalid):
            return _floats(cells, column)
    if cells.str.contains("[^ -~]").any():
        cells = cells.str.normalize("NFKC").str.replace("−", "-")
    mark = mark or _own_mark(cells)
    if (bad := ~_readable(cells, mark)).any():
        cell = cells[bad].iloc[0]
        remedy = "Correct it or leave it empty."
        if _readable(cells, _OTHER[mark]).all():
            remedy = f"If the decimal mark is {_OTHER[mark]} pass --decimal {_OTHER[mark]}"
        elif cell.isalpha() and len(cell) <= 40 and bad.mean() < 0.5:
            remedy = f"Correct it, or pass --missing {cell} if it marks a missing value."
        raise InputError(f"{locate(cells, bad)}, which is not a number. {remedy}")
    percent = cells.str.endswith("%")
    if percent.any() and (bare := ~percent & (cells != "0")).any():
        raise InputError(f"{locate(cells, bare)} among percentages. Write them all alike.")
    digits = cells.str.replace(f"[{_OTHER[mark]} '’+%]", "", regex=True)
    return _floats(digits.str.replace(",", "."), column)


def locate(cells: pd.Series, bad: pd.Series) -> str:
    """Name the first of the `bad` cells."""
    first = int(np.argmax(bad.to_numpy(dtype=bool)))
    return (
        f"Row {cells.index[first]} of column {cells.name!r} holds {str(cells.iloc[first])[:40]!r}"
    )


def _readable(cells: pd.Series, mark: str) -> pd.Series:
    return cells.str.fullmatch(NUMBER[mark].pattern)


def _own_mark(cells: pd.Series) -> str:
    dot, comma = _readable(cells, "."), _readable(cells, ",")
    either = cells.str.fullmatch(_EITHER_WAY + " ?%?")
    if either.any() and dot.equals(comma):
        raise InputError(
            f"{locate(cells, either)}, which may have decimals or thousands. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )
    if comma.all() and _like_choices(cells.tolist()):
        raise InputError(
            f"{locate(cells, ~dot)}, which may be a decimal or a list of choices. "
            "If these are decimals, pass --decimal ,"
        )
    return "," if comma.sum() > dot.sum() else "."


def _floats(cells: pd.Series, column: pd.Series) -> pd.Series:
    # Arrow's conversion rounds correctly, which the default of pandas does not.
    values = pyarrow.compute.cast(pyarrow.array(cells, pyarrow.large_string()), pyarrow.float64())
    series = pd.Series(values.to_numpy(zero_copy_only=False), cells.index, name=column.name)
    return series.reindex(column.index)


def whole_if_possible(values: pd.Series) -> pd.Series:
    """Integers where every value is one, so that labels print without a decimal point."""
    array = values.to_numpy()
    whole = (np.abs(array) < 2**53).all() and (array == array.round()).all()
    return values.astype("int64") if whole else values
