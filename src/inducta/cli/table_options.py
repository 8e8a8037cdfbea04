"""The flags that describe another tool's table of trials, for `fit` and `study analyze`."""

from typing import Annotated

import typer

from inducta.errors import InputError

SETTINGS = {"context_settings": {"allow_extra_args": True, "ignore_unknown_options": True}}
"""Any further `--NAME COL` names a column, so each paradigm's own columns have flags."""

Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COL=VALUE", help="Only a table's rows with this value are trials."),
]
Scale = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="LOW HIGH", help="The ends of a table's rating scale."),
]


def split_arguments(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """The files among the words that no flag took, and the column that each `--NAME COL` names."""
    files, columns, rest = [], {}, iter(words)
    for word in rest:
        if not word.startswith("--"):
            files.append(word)
            continue
        flag, equals, column = word.partition("=")
        if not equals and (column := next(rest, "--")).startswith("--"):
            raise InputError(f"There is no option {flag}. To name a column, write {flag} COL.")
        columns[flag[2:].replace("-", "_")] = column
    return files, columns


def parse_where(texts: list[str] | None) -> dict[str, str]:
    """The values by column."""
    conditions: dict[str, str] = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals or name in conditions:
            raise InputError(f"--where takes COL=VALUE, once for each column, not {text!r}.")
        conditions[name] = value
    return conditions
