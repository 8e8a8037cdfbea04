"""`inducta fit choices`: predict two-choice accuracy from a GP's posterior."""

from pathlib import Path
from typing import Annotated

import typer

from inducta.cli import options
from inducta.cli.output import print_result


def command(
    points: Annotated[Path, typer.Argument(metavar="POINTS", help="A table: stimulus, x, y.")],
    trials: Annotated[
        Path,
        typer.Argument(
            metavar="TRIALS",
            help="A table: participant, stimulus, length_scale, x_target, y_right, y_wrong, "
            "correct, and optionally condition and near.",
        ),
    ],
    noise_variance: Annotated[
        float, typer.Option(metavar="V", help="The noise variance of the GP.")
    ] = 0.01,
    folds: Annotated[
        int, typer.Option(metavar="N", help="Groups of participants to hold out in turn.")
    ] = 5,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Predict people's choices between two values of a function from a GP's posterior.

    Correlates accuracy with the posterior variance, and scores the GP and four simpler models on
    held-out participants. The two tables may come in either order.

    Example: inducta fit choices choices_points.csv choices_trials.csv
    """
    from inducta import behavior
    from inducta.behavior.columns import has
    from inducta.tables import read_table

    ids = ["participant", "stimulus", "condition"]
    both = [read_table(path, sheet=sheet, decimal=decimal, text=ids) for path in (points, trials)]
    both.sort(key=lambda table: has(table, "x_target"))
    fit = behavior.fit_choices(*both, noise_variance=noise_variance, folds=folds, rng=seed)
    if plot is not None:
        from inducta.behavior.choices.figures import choices_figure
        from inducta.report.style import save

        save(choices_figure(fit), plot)
    print_result(fit, as_json=as_json)
