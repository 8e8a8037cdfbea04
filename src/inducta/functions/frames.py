"""Match the columns of data frames by name. Arrays have no names, and match by position."""

from typing import Any

from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array
from inducta.errors import InputError

Columns = tuple[Any, ...] | None


def column_names(x: Any) -> Columns:
    """A frame's column names; None for an array, or for a frame that only numbers its columns."""
    names = tuple(getattr(x, "columns", ()))
    return None if names == tuple(range(len(names))) else names


def named_points(name: str, x: ArrayLike, columns: Columns) -> Array:
    """Checked points. From a frame they are the given `columns`, in that order."""
    given = None if columns is None else column_names(x)
    if columns is not None and given is not None and given != columns:
        for column in columns:
            if given.count(column) != 1:
                raise InputError(
                    f"{name} needs one column named {column!r}, and its columns are "
                    f"{', '.join(map(str, given))}. Rename them, or pass an array."
                )
        x = x[list(columns)]  # type: ignore[index, call-overload]
    return checks.points(name, x)
