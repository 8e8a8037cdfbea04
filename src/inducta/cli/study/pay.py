"""`inducta study pay`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from inducta.cli.options import Json, Out, StudyFolder, reads_tables
from inducta.cli.output import print_result


@reads_tables
def command(
    folder: StudyFolder,
    submissions: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Prolific's export. From then on, analyze leaves out the returned and rejected.",
        ),
    ] = None,
    paid: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An earlier bonus.txt, whose people have had theirs."),
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(help="The advertised length. Under 5, one failed check may be rejected."),
    ] = None,
    out: Out = None,
    as_json: Json = False,
    **reading: Any,
) -> None:
    """Write the approval and bonus lists to paste into Prolific. No money moves.

    Give --submissions and --paid once for each file.

    Example: inducta study pay my-study --submissions prolific_export.csv
    """
    from inducta.study import pay

    answer = pay(
        folder, submissions=submissions or (), paid=paid or (), minutes=minutes, out=out, **reading
    )
    print_result(answer, as_json=as_json)
