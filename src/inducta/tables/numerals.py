"""Numbers as people write them: either decimal mark, grouped thousands, many ways to say "none"."""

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
"""What is missing among numbers or dates, in any letter case."""
_SAMPLE_ROWS = 5000
_OTHER = {".": ",", ",": "."}
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER[mark]} '’]\d{{3}})+"
    return rf"[-+]?(({grouped}|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?".replace(
        r"\d", "[0-9]"
    )


def present(cells: pd.Series) -> pd.Series:
    """The cells that hold something, as trimmed text."""
    cells = cells.dropna().astype(TEXT).str.strip()
    return cells[~cells.str.lower().isin(MISSING) & (cells != "None")]


def readable(cells: pd.Series, mark: str) -> pd.Series:
    """Which cells are numbers under this decimal mark."""
    return cells.str.fullmatch(_pattern(mark))


def sample(column: pd.Series) -> pd.Series:
    """The first cells that hold something, however far down they start."""
    return present(column[column.notna() & ~column.isin(CODES)].head(_SAMPLE_ROWS))


def mostly_readable(cells: pd.Series) -> bool:
    """Whether most cells are numbers under one decimal mark or the other."""
    return bool((readable(cells, ".") | readable(cells, ",")).mean() > 0.5)


def decimal_mark(columns: list[pd.Series], separator: str) -> str | None:
    """The decimal mark of a whole file, or None where each column must show its own."""
    shown, has_comma, three_decimals = set(), False, False
    for column in columns:
        if not column.str.contains("," if separator == "," else "[.,]").any():
            continue
        cells = sample(column)
        if not mostly_readable(cells):
            continue
        commas = column[column.str.contains(",", regex=False)].head(_SAMPLE_ROWS)
        cells = pd.concat([cells, commas])
        dot, comma = readable(cells, "."), readable(cells, ",")
        shown |= {mark for mark, only in ((".", dot & ~comma), (",", comma & ~dot)) if only.any()}
        has_comma |= not commas.empty
        # Three decimals in every row are a fixed format: thousands would leave some rows bare.
        three_decimals |= cells.str.fullmatch(r"[-+]?\d+,\d{3}").all()
    if separator == "," and "," in shown:
        return None  # "1,2" may be a list of ticked boxes, which says nothing of other columns.
    if shown:
        return shown.pop() if len(shown) == 1 else None
    if separator == ";":
        return "," if three_decimals else None
    return "." if separator == "," or not has_comma else None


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
    bad = ~readable(cells, mark)
    if bad.any():
        raise InputError(
            f"{locate(cells, bad)}, which is not a number. Correct it or leave it empty."
        )
    return _floats(
        cells.str.replace(f"[{_OTHER[mark]} '’+]", "", regex=True).str.replace(",", "."), column
    )


def locate(cells: pd.Series, bad: pd.Series) -> str:
    """Name the first of the `bad` cells."""
    first = int(np.argmax(bad.to_numpy(dtype=bool)))
    return (
        f"Row {cells.index[first]} of column {cells.name!r} holds {str(cells.iloc[first])[:40]!r}"
    )


def _own_mark(cells: pd.Series) -> str:
    dot, comma = readable(cells, "."), readable(cells, ",")
    either = cells.str.fullmatch(_EITHER_WAY)
    if either.any() and dot.equals(comma):
        raise InputError(
            f"{locate(cells, either)}, which may have decimals or thousands. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )
    return "," if comma.sum() > dot.sum() else "."


def _floats(cells: pd.Series, column: pd.Series) -> pd.Series:
    # Arrow's conversion rounds correctly, which the default of pandas does not.
    values = pyarrow.compute.cast(pyarrow.array(cells, pyarrow.large_string()), pyarrow.float64())
    series = pd.Series(values.to_numpy(zero_copy_only=False), cells.index, name=column.name)
    return series.reindex(column.index)


def are_identifiers(column: pd.Series) -> bool:
    """Whether a column has runs of digits too long for a float to keep apart."""
    return bool(column.str.fullmatch(r"[0-9]{16,}").any())


def whole_if_possible(values: pd.Series) -> pd.Series:
    """Integers where every value is one, so that labels print without a decimal point."""
    array = values.to_numpy()
    whole = (np.abs(array) < 2**53).all() and (array == array.round()).all()
    return values.astype("int64") if whole else values
