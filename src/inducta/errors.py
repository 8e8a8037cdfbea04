"""The one error that bad input raises."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the value at fault and the remedy."""


def quote(value: Any) -> str:
    """A value for a message, cut short if it is long."""
    if isinstance(value, int) and abs(value) > 10**40:
        return "A number of over 40 digits"
    text = repr(value.item() if getattr(value, "shape", None) == () else value)
    return text if len(text) <= 60 else f"{text[:57]}…"


def choose(what: str, value: str, known: Iterable[str]) -> str:
    """Return `value` if it is one of `known`, and list them if it is not."""
    options = list(known)
    if value not in options:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(options)}.")
    return value


def require_extra(module: str, extra: str) -> None:
    """Name the command that adds an optional dependency, unless it is installed."""
    if find_spec(module) is None:
        raise InputError(
            f"This needs {module}, which is not installed. "
            f'In your copy of Inducta, run: pip install ".[{extra}]"'
        )
