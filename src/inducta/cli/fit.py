"""`inducta fit`: a command for each paradigm, which fits its models and the user's own."""

import inspect
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, get_args

import typer

from inducta.cli import options, table_options
from inducta.cli.groups import lazy_group
from inducta.cli.output import print_blocks, print_json, progress

_HELP = """{title}: fit the models, and score each on held-out data.

--out writes a report with all its tables. The data need the columns {required}.{optional} If yours
have other names, give them as in --participant subject_id. In place of a table, give the folder of
a study or of its export.

Example: inducta fit {name} {files} --by participant
"""


def _fit(
    name: str,
    sources: list[str],
    by: Annotated[
        str | None,
        typer.Option(metavar="participant", help="Fit each participant their own values."),
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.py", help="Add the models that a file defines. Repeatable."),
    ] = None,
    predictions: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Add a column of ready predictions. Repeatable."),
    ] = None,
    hold_out: Annotated[
        str | None, typer.Option(metavar="COL", help="The column whose values are held out.")
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="Groups to hold out in turn.")] = 5,
    where: table_options.Where = None,
    scale: table_options.Scale = None,
    exclude_flagged: options.ExcludeFlagged = False,
    include_unfinished: options.IncludeUnfinished = False,
    out: options.Out = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    **own: Any,
) -> None:
    from inducta import workflows

    files, columns = table_options.split_arguments(sources)
    if out is not None:
        from inducta.report.page import check_folder

        check_folder(out)
    with progress("Fitting") as update:
        fit = workflows.fit(
            name,
            *files,
            by=by,
            models=model or (),
            predictions=predictions or (),
            hold_out=hold_out,
            folds=folds,
            exclude_flagged=exclude_flagged,
            include_unfinished=include_unfinished,
            columns=columns,
            where=table_options.parse_where(where),
            scale=scale,
            rng=seed,
            workers=workers,
            scheduler=scheduler,
            progress=update,
            **own,
        )
    written = []
    if plot is not None:
        from inducta.report.style import save

        save(fit.plot(), plot)
    if out is not None:
        from inducta.report.analysis import write_analysis

        written = [write_analysis(fit, out, prefix=""), *(out / file for file in fit.files())]
    if as_json:
        left_out = int(fit.exclusions["participants"].sum()) if len(fit.exclusions) else 0
        about = {"simulated": fit.simulated, "participants_left_out": left_out, "notes": fit.notes}
        print_json(about | fit.results.to_dict())
    else:
        print_blocks([*fit.summary(), *(f"Wrote {path}" for path in written)])


def _names() -> list[str]:
    from inducta.study.tasks import installed_paradigms

    return sorted(installed_paradigms())


def _find(name: str) -> Any:
    """The command of an installed paradigm, or of the one in a .py file."""
    if name not in _names() and not name.endswith(".py"):
        return None
    from inducta.behavior.paradigm import find_paradigm, options_of

    paradigm = find_paradigm(name)
    files = list(inspect.signature(paradigm.join).parameters) if paradigm.join else ["file"]
    argument = Annotated[list[str], typer.Argument(metavar=" ".join(files).upper())]
    _, sources, *shared, reading = inspect.signature(_fit).parameters.values()
    own = options_of(paradigm.complete) | options_of(paradigm.fit)
    flags = [
        option.replace(
            annotation=Annotated[kind, typer.Option(f"--{key.replace('_', '-')}", help=text)]
        )
        for key, option in own.items()
        for kind, text in [get_args(option.annotation)]
    ]

    def command(**given: Any) -> None:
        _fit(name, **{k: v for k, v in given.items() if k not in own or v != own[k].default})

    parameters = [sources.replace(annotation=argument), *shared, *flags, reading]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    columns = paradigm.table_columns()
    optional = ", ".join(key for key, column in columns.items() if not column.required)
    command.__doc__ = _HELP.format(
        name=name,
        files=" ".join(f"{file}.csv" for file in files),
        title=paradigm.title,
        required=", ".join(key for key, column in columns.items() if column.required),
        optional=f" It may have {optional}." if optional else "",
    )
    return SimpleNamespace(command=options.reads_tables(command), SETTINGS=table_options.SETTINGS)


app = lazy_group(
    _names,
    _find,
    help="Fit models to people's responses. Name a paradigm, or the .py file of your own.\n\n"
    "Example: inducta fit numbers judgments.csv --by participant --model my_model.py",
)
