"""`inducta predictability`: how predictable a file's data are, and what more would buy."""

from __future__ import annotations

import re
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inducta.cli import options, output
from inducta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_ID = re.compile(
    r"(?i:(.*[\W_])?(id|ids|uuid|identifier)([\W_].*)?|(row|line|case|record|obs|subject|subj|"
    r"participant|patient)([\W_]?(id|no|nr|num|number|names?)\.?)?|index|unnamed\W*\d+|#)"
    r"|.*[a-z](ID|Id)"
)


@options.reads_tables
def command(
    file: options.File,
    x: Annotated[
        list[str] | None,
        typer.Option(
            "--x", metavar="COL", help="An input: numbers, dates or categories. Repeatable."
        ),
    ] = None,
    y: Annotated[
        list[str] | None,
        typer.Option("--y", metavar="COL", help="The column to predict. Several are ranked."),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COL", help="The subjects of repeated measures: score new ones."),
    ] = None,
    inputs: Annotated[
        str | None,
        typer.Option(
            metavar="WHERE",
            help='Score new rows from "uniform" (the range of the data), "uniform(0,10)", '
            '"normal(0,1)", or a file of rows.',
        ),
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Score the logarithm of y.")] = False,
    target_error: Annotated[
        float | None,
        typer.Option(metavar="E", help="Give the sample size for this RMS error, in y's units."),
    ] = None,
    next_count: Annotated[
        int,
        typer.Option("--next", metavar="K", min=0, max=100, help="Propose K rows to measure."),
    ] = 3,
    search: Annotated[
        bool, typer.Option("--search", help="Also search for a kernel of trends and cycles.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Also print the models and the checks.")
    ] = False,
    date_order: options.DateOrder = None,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """Say how well y can be predicted from x, and how much more data would help.

    With --y alone, the inputs are all the other columns but IDs. With neither --x nor --y, the
    input is the column of dates, or else the first of two columns of numbers. Without --y, every
    other column of numbers is predicted.

    Example: inducta predictability examples/sunspots.csv --target-error 8 --plot fit.png
    """
    from inducta import functions, tables

    frame = tables.read_table(file, text=[group] if group else [], **reading)
    groups = frame.pop(tables.find_column(frame, group)) if group else None
    if groups is not None and any(tables.has(groups.to_frame(), c) for c in (x or []) + (y or [])):
        raise InputError(f"{groups.name} is the --group, so it cannot be --x or --y as well.")
    x_names, y_names, notes = _choose_columns(frame, _find(frame, x), _find(frame, y))
    new_rows: Any = inputs
    if inputs and not re.fullmatch(r"(?i)\s*(uniform|normal|empirical)\s*([(:].*)?", inputs):
        new_rows = _columns(tables.read_table(Path(inputs)), x_names, date_order)

    assess: Any = functions.predictability if len(y_names) == 1 else functions.rank_predictability
    slow = search or len(frame) * len(y_names) * len(x_names) > 1000
    with output.progress("Fitting") if slow else nullcontext():
        result = assess(
            _columns(frame, x_names, date_order),
            frame[y_names],
            group=groups,
            inputs=new_rows,
            log=log,
            target_error=target_error,
            next_count=next_count,
            search=search,
            rng=seed,
        )
    if plot:
        from inducta.report import style

        style.save(result.plot(), plot)
    if json:
        output.print_json(result.to_dict() | {"notes": notes})
    else:
        output.print_blocks([*notes, *result.summary(), *(result.details() if details else [])])


def _find(frame: pd.DataFrame, given: list[str] | None) -> list[str]:
    """The frame's own spellings. `a,b` names two columns, unless one is called that."""
    from inducta import tables

    lists = ([text] if tables.has(frame, text) else text.split(",") for text in given or [])
    return list(dict.fromkeys(tables.find_column(frame, n) for names in lists for n in names))


def _columns(frame: pd.DataFrame, names: list[str], date_order: str | None) -> dict[str, Any]:
    """These columns, with dates read in the given order."""
    from inducta import tables
    from inducta.functions.regression.columns import holds_dates

    columns = {name: frame[tables.find_column(frame, name)] for name in names}
    for name in filter(lambda name: holds_dates(columns[name]), names):
        columns[name] = tables.numbers_or_dates(frame, name, date_order=date_order)
    return columns


def _choose_columns(
    frame: pd.DataFrame, x: list[str], y: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """Fill in what was not named, where the table leaves one reading, and say what was assumed.

    A lone column gets its row numbers as a second.
    """
    from inducta import tables
    from inducta.functions.regression.columns import holds_dates

    for name in set(x) & set(y):
        raise InputError(f"{name} is given as both --x and --y. Choose different columns.")
    if x and y:
        return x, y, []
    if len(frame.columns) == 1 and not x:
        y, x = list(frame), ["line" if "row" in frame else "row"]
        frame[x[0]] = frame.index if frame.index.dtype.kind == "i" else range(1, len(frame) + 1)
        return x, y, ["The file has one column, so the input is each row's number."]
    free = [name for name in frame if name not in x + y]
    if y:
        return _other_columns(frame, free, y)
    dates = [name for name in free if holds_dates(frame[name])]
    numeric = [name for name in free if name not in dates]
    if len(frame.columns) > 2:
        numeric = [name for name in numeric if tables.mostly_numbers(frame, name)]
    if x and numeric:
        return x, [name for name in numeric if not _ID.fullmatch(name)] or numeric, []
    if not x and ((len(dates) == 1 and numeric) or (not dates and len(numeric) == 2)):
        x, kind = (dates, "dates") if dates else ([numeric.pop(0)], "numbers")
        note = f"The input is taken to be {x[0]}, the first column of {kind}."
        return x, numeric, [f"{note} To choose, give --x and --y."]
    raise InputError(
        "Name the column to predict with --y, and if you like the inputs with --x. "
        f"The columns are: {', '.join(map(str, frame))}."
    )


def _other_columns(
    frame: pd.DataFrame, free: list[str], y: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """The columns that can serve as inputs, and a note on those that cannot."""
    from inducta.functions.regression.columns import holds_categories

    def fault(column: pd.Series) -> str | None:
        distinct, present = column.nunique(), column.count()
        if _ID.fullmatch(str(column.name)):
            repeats = 3 <= distinct <= present / 2
            return (
                "an ID that repeats: to score new ones, give it as --group" if repeats else "an ID"
            )
        if 2 * present < len(column):
            return "mostly empty"
        if distinct == 1:
            return "constant"
        return "names" if holds_categories(column) and distinct > 0.8 * present else None

    faults = {name: reason for name in free if (reason := fault(frame[name]))}
    x = [name for name in free if name not in faults]
    left = ", ".join(f"{name} ({reason})" for name, reason in faults.items())
    if not x:
        raise InputError(f"No column is left to predict from: {left or 'none'}. Name one with --x.")
    return x, y, [f"Not used as inputs: {left}."] if faults else []
