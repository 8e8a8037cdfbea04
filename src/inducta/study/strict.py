"""The base of every table of settings, and how a mistake in one is named."""

import difflib
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

T = TypeVar("T")
Levels = Annotated[
    list[T],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    Field(min_length=1, max_length=1000),
]
"""The levels of a factor. A single value stands for a list of one."""

Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]
"""What a condition, a block or a question is called in the data."""


class Strict(BaseModel):
    """A model that takes no unknown key, no text for a number, and no NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def require_distinct(what: str, names: list[str]) -> None:
    """Refuse, inside a validator, a name that is used twice."""
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two {what} are named {name!r}")


def faults(model: type[BaseModel], error: ValidationError, *table: str) -> list[str]:
    """The first few mistakes, each under its key in `table`."""
    return [_fault(model, table, item) for item in error.errors()[:5]]


def _fault(model: Any, table: tuple[str, ...], item: Any) -> str:
    key = "".join(
        f" (item {part + 1})" if isinstance(part, int) else f".{part}"
        for part in (*table, *item["loc"])
        if part != "[key]"
    ).lstrip(".")
    if item["type"] == "missing":
        return f"{key} is missing."
    if item["type"] == "extra_forbidden":
        known = _keys(model, item["loc"][:-1])
        if close := difflib.get_close_matches(item["loc"][-1], known, n=1):
            return f"{key} is not a setting. Did you mean {close[0]}?"
        return f"{key} is not a setting." + (f" Known here: {', '.join(known)}." if known else "")
    if item["type"] == "value_error":
        cause = f"{str(item['ctx']['error']).rstrip('.')}."
        return f"{key}: {cause}" if key else cause
    return f"{key}: {item['msg'].removeprefix('Input ')}, not {item['input']!r:.60}."


def _keys(model: Any, path: tuple[Any, ...]) -> list[str]:
    """The settings of the table at `path`."""
    for part in path:
        if field := getattr(model, "model_fields", {}).get(part):
            model = field.annotation
            while inner := get_args(model):
                model = inner[0]
    return [key for key in getattr(model, "model_fields", ()) if key != "procedure"]
