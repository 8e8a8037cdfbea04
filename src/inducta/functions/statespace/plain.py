"""What `tracing` offers, in plain NumPy, so that the loops run under `NUMBA_DISABLE_JIT=1`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any

import numpy as np

WIDTH = 8


def polynomial(x: Any, coefficients: Sequence[Any]) -> Any:
    """Σ cₖxᵏ by Estrin's scheme, whose steps do not wait for one another."""
    if len(coefficients) == 1:
        return coefficients[0]
    padded = [*coefficients, 0]
    pairs = zip(padded[::2], padded[1::2], strict=False)
    return polynomial(x * x, [low + high * x for low, high in pairs])


def _lanewise(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        if any(isinstance(x, np.ndarray) for x in operands):
            return NotImplemented
        result = function(*(x.values if isinstance(x, Lanes) else x for x in operands))
        return Lanes(result) if np.ndim(result) else np.float64(result)

    return apply


class Lanes:
    """`WIDTH` floats that an array of objects takes for one number."""

    def __init__(self, values: Any) -> None:
        self.values = np.full(WIDTH, values, dtype=float)

    __add__ = __radd__ = _lanewise(operator.add)
    __mul__ = __rmul__ = _lanewise(operator.mul)
    __sub__ = _lanewise(operator.sub)
    __rsub__ = _lanewise(lambda right, left: left - right)
    __rtruediv__ = _lanewise(lambda right, left: left / right)

    def __repr__(self) -> str:
        return f"Lanes({self.values})"


exp = _lanewise(np.exp)
sqrt = _lanewise(np.sqrt)
if_less = _lanewise(lambda left, right, then, otherwise: np.where(left < right, then, otherwise))


def frexp(x: Any) -> tuple[Any, Any]:
    """The mantissa in [1, 2) and the binary exponent of a positive number."""
    return _lanewise(lambda x: 2 * np.frexp(x)[0])(x), _lanewise(lambda x: np.frexp(x)[1] - 1)(x)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _layout(value: Any) -> Any:
    return tuple(map(_layout, value)) if isinstance(value, tuple) else isinstance(value, Lanes)


def _lift(value: Any) -> Any:
    """Tuples of like items become arrays."""
    if not isinstance(value, tuple):
        return value if isinstance(value, Lanes) else np.float64(value)
    items = [_lift(item) for item in value]
    return np.array(items, dtype=object) if len(set(_layout(value))) == 1 else tuple(items)


def _lower(value: Any, wide: bool) -> Any:
    if isinstance(value, tuple | list | np.ndarray):
        return tuple(_lower(item, wide) for item in value)
    if isinstance(value, Lanes):
        return value
    return Lanes(value) if wide else np.float64(value)


def traced(function: Callable[..., Any]) -> Any:
    """Call `function` on arrays, and give tuples back. If any argument has lanes, so have they."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        wide = any(isinstance(leaf, Lanes) for leaf in _leaves(arguments))
        with np.errstate(all="ignore"):  # `if_less` computes the branch that it does not take.
            return _lower(function(*map(_lift, arguments)), wide)

    return call


def floats_in(value: Any) -> int:
    """How many floats `store` writes for a value like this one."""
    return sum(WIDTH if isinstance(leaf, Lanes) else 1 for leaf in _leaves(value))


def store(array: Any, index: int, value: Any) -> None:
    """Write record `index` of a contiguous float array that holds records like `value`."""
    flat = np.hstack([leaf.values if isinstance(leaf, Lanes) else leaf for leaf in _leaves(value)])
    array.reshape(-1)[index * len(flat) : (index + 1) * len(flat)] = flat


def load(array: Any, index: int, like: Any) -> Any:
    """Read what `store` wrote."""
    floats = iter(array.reshape(-1)[index * floats_in(like) :])

    def read(like: Any) -> Any:
        if isinstance(like, tuple):
            return tuple(map(read, like))
        return (
            Lanes([next(floats) for _ in range(WIDTH)]) if isinstance(like, Lanes) else next(floats)
        )

    return read(like)


def gather(array: Any, start: int, stride: int) -> Lanes:
    """Lanes of a contiguous array's values, `stride` apart."""
    return Lanes(array.reshape(-1)[start + stride * np.arange(WIDTH)])


def zero_lanes() -> Lanes:
    """Lanes of zeros."""
    return Lanes(0.0)
