"""The flags that `study simulate` and `study power` share."""

from typing import Annotated

import typer

from inducta.errors import InputError

Account = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE.py",
        help="What the responses follow: one of the task's accounts, null, or a model of your own. "
        "The default is the task's first, and a wrong name lists them all.",
    ),
]
Effects = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=SIZE",
        help="Set one of the effects that the answer lists, such as n=3. CONDITION.NAME sets a "
        "model's parameter in one condition. Repeatable.",
    ),
]
Spreads = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=SD",
        help="Set an effect's standard deviation between participants. Repeatable.",
    ),
]


def parse_sizes(flag: str, texts: list[str] | None) -> dict[str, float]:
    """The numbers by name."""
    sizes = {}
    for text in texts or []:
        name, _, size = text.partition("=")
        try:
            sizes[name.strip()] = float(size.replace("−", "-"))
        except ValueError:
            raise InputError(f"--{flag} takes NAME=SIZE, such as n=2.5, not {text!r}.") from None
    return sizes
