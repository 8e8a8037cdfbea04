"""`inducta fit numbers`: fit and score a model of people's answers in the number game."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inducta.cli import options
from inducta.cli.output import print_blocks, print_json, progress
from inducta.display import Block, Table
from inducta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from inducta.behavior import NumberModel, NumberScores

_MODEL_FILE = "model.json"
_SIMULATED = "These answers are from simulated participants, and are no evidence about people."


def command(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FILE|STUDY",
            help="A table with the columns set, target, and yes + no or rating; "
            "or the folder of a numbers study or of its export.",
        ),
    ],
    scale: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The ends of the rating scale, if not 0 and 1."),
    ] = None,
    folds: Annotated[
        int, typer.Option(metavar="N", help="Groups of example sets to hold out in turn.")
    ] = 5,
    shuffles: Annotated[
        int, typer.Option(metavar="N", help="Times to deal the sets into folds afresh.")
    ] = 1,
    recovery: Annotated[
        bool, typer.Option("--recovery", help="Also refit to answers simulated from the fit.")
    ] = False,
    exclude_flagged: options.ExcludeFlagged = False,
    include_unfinished: options.IncludeUnfinished = False,
    out: options.Out = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Fit priors, sampling assumptions and a response model to number-game answers.

    Scores the fit on held-out example sets, beside the noise ceiling, Tenenbaum's model,
    similarity alone, the smallest rule and a constant rate. --plot draws people against the model
    for each set. --out writes a report, its tables and the fitted model.json.

    Example: inducta fit numbers judgments.csv --plot sets.png
    """
    from inducta import behavior
    from inducta.behavior.numbers.fitting import recovery_summary
    from inducta.tables import read_table

    if out is not None:
        _check_out(out)
    left_out, notes = 0, []
    if source.is_dir():
        if (scale, sheet, decimal) != (None, None, None):
            raise InputError("--scale, --sheet and --decimal are for a table, not for a study.")
        table, left_out, top = _study_trials(source, exclude_flagged, include_unfinished)
        if top < 100:
            notes.append(f"This study's numbers end at {top}, but every model assumes 1 to 100.")
    elif exclude_flagged or include_unfinished:
        raise InputError("Participants can be chosen only in a study's folder, not in a table.")
    else:
        table = read_table(source, sheet=sheet, decimal=decimal, text=["set"])
    marks = table["simulated"].astype(str).str.lower() if "simulated" in table else None
    simulated = marks is not None and bool(marks.isin(["true", "1"]).any())
    if left_out:
        notes.append(f"Participants left out, as unfinished or flagged: {left_out:,}.")

    with progress("Fitting") as update:
        run: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": update}
        scores = behavior.cross_validate_numbers(
            table, scale=scale, folds=folds, shuffles=shuffles, rng=seed, **run
        )
        model = behavior.fit_numbers(table, scale=scale)
        found = behavior.recover_numbers(model, table, scale=scale, rng=seed) if recovery else None
    recovered: list[Block] = []
    if found is not None:
        title = "Recovery of the parameters from simulated answers"
        recovered.append(Table.from_frame(recovery_summary(found).round(2), title=title))

    if plot is not None:
        from inducta.behavior.numbers.figures import sets_figure
        from inducta.report.style import save

        save(sets_figure(scores.cells, simulated=simulated), plot)
    if out is not None:
        page = _write(out, scores, model, found, recovered, notes, simulated)
        recovered.append(f"Wrote {page} and {out / _MODEL_FILE}.")
    if as_json:
        about = {"simulated": simulated, "participants_left_out": left_out}
        print_json(about | vars(scores) | {"parameters": model.parameters, "recovery": found})
    else:
        banner = [_SIMULATED] if simulated else []
        print_blocks([*banner, *notes, *scores.summary(), *model.summary(), *recovered])


def _study_trials(
    folder: Path, exclude_flagged: bool, include_unfinished: bool
) -> tuple[pd.DataFrame, int, int]:
    """The trials to fit, how many participants with answers are left out, and the top number."""
    from inducta import study
    from inducta.workflows.screening import screen

    data = study.load_data(folder)
    if "target" not in data.trials or "set" not in data.trials:
        raise InputError(f"{folder} holds a {data.task} study, and this needs a numbers study.")
    trials = data.trials
    top = data.design.to_dict()["design"]["max_number"] if data.task == "numbers" else 100
    if top > 100:
        raise InputError(
            f"This study's numbers run to {top:,}, and the model covers 1 to 100. "
            "`inducta study analyze` compares its answers with the other models."
        )
    if trials.empty:
        raise InputError(f"{folder} has no answers yet. Collect some with `inducta study serve`.")
    rules = {"exclude_flagged": exclude_flagged, "include_unfinished": include_unfinished}
    people = screen(data.participants, trials, **rules)
    kept = trials["participant"].isin(people["participant"][people["included"]])
    if not kept.any():
        raise InputError("Nobody is left to fit. See --include-unfinished and --exclude-flagged.")
    return trials[kept], trials["participant"][~kept].nunique(), top


def _check_out(out: Path) -> None:
    from inducta.report.page import check_folder

    check_folder(out)
    if (out / _MODEL_FILE).exists() and not (out / "index.html").exists():
        raise InputError(f"This would replace {out / _MODEL_FILE}. Choose another with --out.")


def _write(
    out: Path,
    scores: NumberScores,
    model: NumberModel,
    found: pd.DataFrame | None,
    recovered: list[Block],
    notes: list[str],
    simulated: bool,
) -> Path:
    from inducta.behavior.numbers.figures import recovery_figure, sets_figure
    from inducta.report.page import Plate, Section, Sheet, write_report

    parameters = Sheet("parameters", model.parameters, "Every parameter", folded=True)
    drawn = sets_figure(scores.cells, simulated=simulated)
    sets = Plate("sets", drawn, "Each example set, predicted by a fit that did not see it.")
    cells = Sheet("cells", scores.cells, "The first cells", scores.cells.head(20), folded=True)
    sections = [
        Section("Scores", [*notes, *scores.summary()]),
        Section("The model", [*model.summary(), parameters]),
        Section("Answers and predictions", [sets, cells]),
    ]
    if found is not None:
        plate = Plate("recovery", recovery_figure(found), "The line marks exact recovery.")
        sections.append(Section("Parameter recovery", [*recovered, plate]))
    page = write_report(
        out,
        title="A model of answers in the number game",
        lead=f"Fitted to {model.source}.",
        sections=sections,
        banner=_SIMULATED if simulated else "",
    )
    model.save(out / _MODEL_FILE, **({"note": _SIMULATED} if simulated else {}))
    return page
