"""`inducta fit drawings`: fit the kernel that people draw curves with."""

from pathlib import Path
from typing import Annotated

import typer

from inducta.cli import options
from inducta.cli.output import print_result


def command(
    points: Annotated[
        Path, typer.Argument(metavar="POINTS", help="A table: item, x, y, and optionally stimulus.")
    ],
    drawings: Annotated[
        Path, typer.Argument(metavar="DRAWINGS", help="A table: participant, item, x, y.")
    ],
    order: Annotated[int, typer.Option(metavar="S", help="The order of the Matérn kernel.")] = 2,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Fit the kernel that people use when they draw a curve through a scatter plot.

    Compares it, on held-out stimuli, with GPs fitted to the points alone, a cubic, joining the
    dots and a line. Plots that differ only in zoom are held out together.

    Example: inducta fit drawings drawings_points.csv drawings_responses.csv
    """
    from inducta import behavior
    from inducta.tables import read_table

    ids = ["participant", "item", "stimulus"]
    both = [read_table(path, sheet=sheet, decimal=decimal, text=ids) for path in (points, drawings)]
    fit = behavior.fit_drawings(*both, order=order, rng=seed)
    if plot is not None:
        from inducta.behavior.drawings.figures import drawings_figure
        from inducta.report.style import save

        save(drawings_figure(fit), plot)
    print_result(fit, as_json=as_json)
