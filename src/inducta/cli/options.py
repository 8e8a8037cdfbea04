"""The flags that commands share, so that each means one thing everywhere."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from inducta.errors import InputError
from inducta.tables import omissions


def _picture(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path.name!r}.")
    return path


File = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A CSV, TSV, xlsx or Parquet table; - is standard input."),
]
StudyFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
Plot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=_picture, help="Draw a figure: .png, .svg or .pdf."),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to write to.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of all random draws.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sheet to read, if a workbook has several.")
]
Decimal = Annotated[
    str | None,
    typer.Option(metavar="MARK", help="The decimal mark, . or , if the file leaves it open."),
]
DateOrder = Annotated[
    str | None,
    typer.Option(metavar="ORDER", help="dmy, mdy or ymd, if the file's dates leave it open."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Processes to use. The default suits the job.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler.")
]
ExcludeFlagged = Annotated[
    bool, typer.Option("--exclude-flagged", help="Leave out participants who carry a flag.")
]
IncludeUnfinished = Annotated[
    bool, typer.Option("--include-unfinished", help="Keep participants who have not finished.")
]

_READING = {
    "sheet": Sheet,
    "decimal": Decimal,
    "header": Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the first row names the columns."),
    ],
    "missing": Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="A code for a missing value, such as -99. Repeatable."),
    ],
    "summary_rows": Annotated[
        str | None,
        typer.Option(metavar="keep|drop", help="What to do with rows that may be totals or means."),
    ],
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags that settle a doubt about a file, and name what reading left out.

    The command ends its parameters with `**reading`, and passes those on to `tables.read_table`.
    """
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [p for p in own if p.kind is not p.VAR_KEYWORD] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in _READING.items()
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        with omissions.collecting():
            try:
                command(**{k: v for k, v in given.items() if v is not None or k not in _READING})
            except InputError as error:
                # What was left out may be why too little is left.
                if notes := omissions.take()[:3]:
                    raise InputError(f"{error}\n{' '.join(map(str, notes))}") from None
                raise

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
