"""`inducta replicate`."""

from pathlib import Path
from typing import Annotated

import typer

from inducta.cli import options
from inducta.cli.output import print_blocks, print_json, progress


def command(
    out: options.Out = None,
    trials: Annotated[int, typer.Option(min=2, help="Random designs for each curve.")] = 10_000,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Recompute the number game's problems and the predictability paper, as one report.

    Writes index.html, with tables and figures beside it, into ./replication unless --out names
    another folder. The first run also compiles, and takes longer.

    Example: inducta replicate --out report
    """
    from inducta import workflows
    from inducta.report.page import check_folder
    from inducta.workflows.replication.report import write_replication

    out = out or Path("replication")
    check_folder(out)
    with progress("Computing and drawing") as update:
        result = workflows.replicate(
            trials=trials, rng=seed, progress=lambda done, total: update(done, total + 1)
        )
        page = write_replication(result, out)
    if json:
        print_json({"report": page, **vars(result)})
    else:
        print_blocks([*result.summary(), f"The report is {page}"])
