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
_FEW_CODES = 8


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
    categories: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="A column whose numbers code categories. Repeatable."),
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

    text = [name for names in categories or [] for name in (names, *names.split(","))]
    frame = tables.read_table(file, text=[group, *text] if group else text, **reading)
    coded = _find(frame, categories)
    for name in coded:
        frame[name] = tables.levels(frame[name])
    groups = frame.pop(tables.find_column(frame, group)) if group else None
    if groups is not None and any(tables.has(groups.to_frame(), c) for c in (x or []) + (y or [])):
        raise InputError(f"{groups.name} is the --group, so it cannot be --x or --y as well.")
    x_names, y_names, notes = _choose_columns(frame, _find(frame, x), _find(frame, y), coded)
    notes += _possible_codes(frame, x_names)
    new_rows: Any = inputs
    if inputs and not re.fullmatch(r"(?i)\s*(uniform|normal|empirical)\s*([(:].*)?", inputs):
        new_rows = _read_new_rows(Path(inputs), frame[x_names], date_order, reading.get("decimal"))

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


def _read_new_rows(
    file: Path, data: pd.DataFrame, date_order: str | None, decimal: str | None
) -> dict[str, Any]:
    """The file's values of the data's inputs, with their categories as written."""
    from inducta import tables
    from inducta.functions.regression.columns import holds_categories

    if not file.exists() and str(file) != "-":
        raise InputError(
            f'--inputs takes a file, "uniform", or a density such as "normal(0,1)", and {file} '
            "is none of these."
        )
    text = [name for name in data if holds_categories(data[name])]
    rows = tables.read_table(file, text=text, decimal=decimal)
    try:
        columns = _columns(rows, [name for name in data if name not in text], date_order)
        return columns | {name: rows[tables.find_column(rows, name)] for name in text}
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _possible_codes(frame: pd.DataFrame, x: list[str]) -> list[str]:
    """A note on the inputs that are a few whole numbers, or an ID that repeats."""
    from inducta.functions.regression.findings import listed

    def may_be_codes(name: str) -> bool:
        if frame[name].dtype.kind not in "iuf":
            return False
        values = frame[name].dropna().unique()
        few = len(values) <= _FEW_CODES or _ID.fullmatch(name)
        return bool(few and 3 <= len(values) <= len(frame) / 2 and not (values % 1).any())

    if not (names := list(filter(may_be_codes, x))):
        return []
    return [
        f"The numbers in {listed(names, 6)} are taken as quantities. If a column's numbers are "
        "only codes, name it in --categories."
    ]


def _is_id(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is named like an ID, or holds the row names that R and pandas write."""
    from inducta.functions.regression.columns import holds_dates

    if name != frame.columns[0] or _ID.fullmatch(name):
        return bool(_ID.fullmatch(name))
    if name == "X":  # What R calls them once it has read them back.
        return frame[name].dtype.kind == "i" and bool((frame[name].diff().iloc[1:] == 1).all())
    has_header = not all(re.fullmatch(r"column\d+", other) for other in frame)
    return name in ("column1", "...1") and has_header and not holds_dates(frame[name])


def _columns(frame: pd.DataFrame, names: list[str], date_order: str | None) -> dict[str, Any]:
    """These columns, with dates read in the given order."""
    from inducta import tables
    from inducta.functions.regression.columns import holds_dates

    columns = {name: frame[tables.find_column(frame, name)] for name in names}
    for name, column in columns.items():
        if column.dtype != "category" and holds_dates(column):
            columns[name] = tables.numbers_or_dates(frame, name, date_order=date_order)
    return columns


def _choose_columns(
    frame: pd.DataFrame, x: list[str], y: list[str], coded: list[str]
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
        return _other_columns(frame, free, y, coded)
    free = [name for name in free if name not in coded]
    dates = [name for name in free if holds_dates(frame[name])]
    numeric = [name for name in free if name not in dates]
    if len(frame.columns) > 2:
        numeric = [name for name in numeric if tables.mostly_numbers(frame, name)]
    measured = [name for name in numeric if not _is_id(frame, name)]
    if len(measured) >= (1 if x or dates else 2):
        numeric = measured
    if x and numeric:
        return x, numeric, []
    if not x and ((len(dates) == 1 and numeric) or (not dates and len(numeric) == 2)):
        x, kind = (dates, "dates") if dates else ([numeric.pop(0)], "numbers")
        note = f"The input is taken to be {x[0]}, the first column of {kind}."
        return x, numeric, [f"{note} To choose, give --x and --y."]
    raise InputError(
        "Name the column to predict with --y, and if you like the inputs with --x. "
        f"The columns are: {', '.join(map(str, frame))}."
    )


def _other_columns(
    frame: pd.DataFrame, free: list[str], y: list[str], coded: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """The columns that can serve as inputs, and a note on those that cannot."""
    from inducta.functions.regression.columns import holds_categories

    def fault(column: pd.Series) -> str | None:
        distinct, present = column.nunique(), column.count()
        name = str(column.name)
        if name in coded:
            return None
        if _ID.fullmatch(name) or (len(free) > 1 and _is_id(frame, name)):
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
