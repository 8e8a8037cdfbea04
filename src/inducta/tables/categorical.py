"""Columns of identifiers, categories and yes-or-no answers."""

import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from inducta.errors import InputError
from inducta.tables.columns import find_column, refuse
from inducta.tables.numerals import CODES, MISSING

_WHOLE = re.compile(r"^(-?\d+)[.,]0+$")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NO_ID = frozenset({"n/a", "null", "undefined", ".", "-", "?"})
_YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "t", "1"], 1.0),
    **dict.fromkeys(["no", "n", "false", "f", "0"], 0.0),
    **dict.fromkeys(MISSING | _NO_ID | {"none"}, np.nan),
}


def levels(column: pd.Series, *, ids: bool = False, like: Iterable[str] = ()) -> pd.Categorical:
    """A column as categories whose names are text.

    7, "7" and 7.0 are one category. "007" and "7" are two, as are "1.1" and "1.10": name such a
    column in the `text` of `read_table`. Categories keep the column's own order if it has one;
    otherwise numbers sort by value, and then words by the alphabet.

    Args:
        column: Values of any type.
        ids: Whether they are identifiers. Those that differ only in letter case or width are
            then one, under the first spelling, and `null`, `n/a` and the like are missing.
        like: Names from another table, whose spelling is preferred.

    Returns:
        The categories, with the code −1 where a value is missing.

    Example:
        >>> levels(pd.Series(["P1", "p1", 10.0, "9", "009"]), ids=True).tolist()
        ['P1', 'P1', '10', '9', '009']
    """
    twins = column.attrs.get("spellings", {}).get(column.name)
    if twins and column.dtype.kind in "iuf":
        raise InputError(
            f"{column.name} holds both {twins[0]} and {twins[1]}, which were read as one number. "
            f"To keep them apart, read the file with text=[{column.name!r}]."
        )
    codes, values = pd.factorize(column)
    names = [_name(value) for value in values.tolist()]
    if isinstance(values, pd.CategoricalIndex) or values.dtype.kind in "biufmM":
        order, missing = values.argsort().tolist(), frozenset({""})
    else:
        keys = [_sort_key(name) for name in names]
        order = sorted(range(len(names)), key=keys.__getitem__)
        among_numbers = 2 * sum(key[0] < np.inf for key in keys) > len(keys)
        missing = (MISSING if among_numbers else frozenset()) | (_NO_ID if ids else frozenset())
    if ids:
        first: dict[str, str] = {}
        for name in [*dict.fromkeys(like), *names]:
            first.setdefault(normalize("NFKC", name).casefold(), name)
        names = [first[normalize("NFKC", name).casefold()] for name in names]
    kept = dict.fromkeys(
        names[i] for i in order if names[i] not in CODES and names[i].lower() not in missing
    )
    places = {name: place for place, name in enumerate(kept)}
    recoded = np.array([*(places.get(name, -1) for name in names), -1])
    return pd.Categorical.from_codes(recoded[codes], list(kept), validate=False)


def labels(
    frame: pd.DataFrame, name: str, *, like: Iterable[str] = (), required: bool = True
) -> pd.Series:
    """A column of identifiers as text, by the rules of `levels`.

    Args:
        frame: The table.
        name: The column, in any letter case.
        like: Identifiers from another table, so that "P1" here matches "p1" there.
        required: Whether a missing identifier is an error. If not, it is NaN.

    Returns:
        A string for each row.

    Example:
        >>> labels(pd.DataFrame({"ID": [7.0, "7", "P1"]}), "id", like=["p1"]).tolist()
        ['7', '7', 'p1']
    """
    column = frame[find_column(frame, name)]
    found = levels(column, ids=True, like=like)
    if required:
        refuse(column, found.isna(), "Fill it in, or remove the row.")
    return pd.Series(np.asarray(found, dtype=object), column.index, object, column.name)


def yes_no(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column of yes or no, y or n, true or false, t or f, or 1 or 0, in any letter case.

    Args:
        frame: The table.
        name: The column, in any letter case. Any other value in it is an error.

    Returns:
        1.0 for yes, 0.0 for no and NaN where the answer is missing.

    Example:
        >>> yes_no(pd.DataFrame({"ok": ["Yes", "n", True, 0, None]}), "ok").tolist()
        [1.0, 0.0, 1.0, 0.0, nan]
    """
    column = frame[find_column(frame, name)]
    codes, values = pd.factorize(column)
    answers = np.array([*(_YES_NO.get(_name(v).lower(), -1) for v in values.tolist()), np.nan])
    refuse(column, answers[codes] < 0, "It must be yes or no, true or false, or 1 or 0.")
    return pd.Series(answers[codes], column.index, name=column.name)


def _name(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    return _WHOLE.sub(r"\1", normalize("NFC", str(value)).strip())


def _sort_key(name: str) -> tuple[float, str, str]:
    value = float(name.replace(",", ".")) if _NUMBER.fullmatch(name) else np.inf
    return value, name.casefold(), name.swapcase()
