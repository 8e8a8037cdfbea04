"""Turn what callers pass into arrays and numbers, or say what is wrong with it."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inducta.errors import InputError, quote

Array = NDArray[np.float64]
Seed = int | np.random.Generator | None


def finite(name: str, values: ArrayLike) -> Array:
    """A contiguous array of finite floats, with at least one axis."""
    try:
        if np.ma.is_masked(values) or np.asarray(values).dtype.kind in "cmM":
            raise TypeError("it holds dates, complex numbers or masked values")
        array = np.ascontiguousarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be real numbers: {error}.") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0]
        raise InputError(
            f"{name}[{', '.join(map(str, place))}] is {array[tuple(place)]}. "
            "Every value must be finite: drop or replace it."
        )
    # Numba would compile each loop again for read-only arrays, which pandas hands out.
    return array if array.flags.writeable else array.copy()


def points(name: str, values: ArrayLike) -> Array:
    """Inputs, of shape (n,) for one input and (n, inputs) for several."""
    array = finite(name, values)
    if array.ndim > 2 or 0 in array.shape[1:]:
        raise InputError(f"{name} has shape {array.shape}. Give one row for each point.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def observations(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Inputs and one output for each."""
    inputs, outputs = points("x", x), points("y", y)
    if outputs.ndim > 1:
        raise InputError(f"y has shape {outputs.shape}. Give one number for each point.")
    if len(inputs) != len(outputs):
        raise InputError(f"x has {len(inputs)} points and y has {len(outputs)}. They must match.")
    return inputs, outputs


def same_inputs(name: str, values: Array, other_name: str, other: Array) -> None:
    """Refuse two sets of points with different numbers of inputs."""
    if values.shape[1:] != other.shape[1:]:
        a, b = math.prod(values.shape[1:]), math.prod(other.shape[1:])
        raise InputError(f"{name} has {a} input column(s) and {other_name} has {b}. Match them.")


def is_real(value: Any) -> bool:
    """Whether a value is a real number, which True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool)


def number(name: str, value: Any) -> float:
    """A finite number."""
    if not is_real(value) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """A finite number above zero."""
    if number(name, value) < 0 or (value == 0 and not or_zero):
        raise InputError(f"{name} must be {'0 or more' if or_zero else 'above 0'}, not {value}.")
    return float(value)


def between(name: str, value: Any, low: float, high: float) -> float:
    """A number from `low` to `high`."""
    if not (is_real(value) and low <= value <= high):
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {quote(value)}.")
    return float(value)


def whole(name: str, value: Any, least: int = 0, most: float = math.inf) -> int:
    """A whole number from `least` to `most`."""
    if not (is_real(value) and least <= value <= most and value != math.inf and value % 1 == 0):
        span = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {quote(value)}.")
    return int(value)
