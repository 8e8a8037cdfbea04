"""`inducta study analyze`: from responses to a report."""

from pathlib import Path
from typing import Annotated, Any

import typer

from inducta.cli import options, table_options
from inducta.cli.output import print_blocks, print_json, progress
from inducta.errors import InputError

SETTINGS = table_options.SETTINGS


@options.reads_tables
def command(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="DIR|FILE",
            help="A study's folder, an export, another tool's table, or a folder of its files.",
        ),
    ],
    out: options.Out = None,
    exclude_flagged: options.ExcludeFlagged = False,
    include_unfinished: options.IncludeUnfinished = False,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A paradigm's name or .py file, if a table's columns leave it open.",
        ),
    ] = None,
    where: table_options.Where = None,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of further columns, joined by the column id."),
    ] = None,
    scale: table_options.Scale = None,
    input_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The range of a table's inputs. [default: 0 10]"),
    ] = None,
    length_scale: Annotated[
        float | None, typer.Option(help="The length scale of a table's functions. [default: 1]")
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    plot: options.Plot = None,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """Analyse a study's responses, and write an HTML report with its tables and figures.

    The report goes to DIR/report, or to FILE-report beside a table. Those who did not finish are
    left out and flagged participants are kept; the report counts both. In another tool's table,
    rows without a stimulus, such as instructions, are counted and left out. Name any column that
    your table calls otherwise, as in --participant COL, --condition COL or --rating COL.

    Example: inducta study analyze jspsych.csv --participant subject_id --rating response --s order
    """
    from inducta import workflows
    from inducta.report.analysis import write_analysis
    from inducta.report.page import check_folder
    from inducta.report.style import save

    files, columns = table_options.split_arguments(arguments)
    if len(files) != 1:
        raise InputError(f"Give one folder or table, not {len(files)}: {' '.join(files)}")
    source = Path(files[0])
    out = out or _default_out(source)
    check_folder(out)
    with progress("Analysing") as update:
        analysis = workflows.analyze(
            source,
            exclude_flagged=exclude_flagged,
            include_unfinished=include_unfinished,
            task=task,
            columns=columns,
            where=table_options.parse_where(where),
            key=key,
            scale=scale,
            input_range=input_range,
            length_scale=length_scale,
            rng=seed,
            workers=workers,
            scheduler=scheduler,
            progress=update,
            **reading,
        )
        page = write_analysis(analysis, out)
    if plot is not None:
        save(analysis.plot(), plot)
    if json:
        print_json(analysis.to_dict() | {"report": page})
    else:
        print_blocks(analysis.summary())
        print(f"\nWrote {page}")


def _default_out(source: Path) -> Path:
    from inducta.workflows.sources import own_folder

    folder = own_folder(source) or source
    if folder.is_dir() or str(source) == "-":
        return folder / "report" if folder.is_dir() else Path("report")
    return source.with_name(f"{source.stem}-report")
