"""Fit and compare any paradigm's models, and the user's own, on a table or a study."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from inducta import behavior, tables
from inducta.behavior.fitting import Fitting, fit_models
from inducta.behavior.paradigm import find_paradigm, options_of
from inducta.checks import Seed
from inducta.errors import InputError
from inducta.modeling import Model
from inducta.workflows.analysis import Analysis
from inducta.workflows.foreign import Layout
from inducta.workflows.loading import load


def fit(
    paradigm: str,
    *sources: Any,
    by: str | None = None,
    models: Iterable[Model | str | Path] = (),
    predictions: Iterable[str] = (),
    hold_out: str | None = None,
    folds: int = 5,
    exclude_flagged: bool = False,
    include_unfinished: bool = False,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, str] | None = None,
    scale: tuple[float, float] | None = None,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Analysis:
    """Fit a paradigm's models and your own, and score all on the same held-out data.

    Args:
        paradigm: An installed paradigm's name, or a .py file.
        *sources: The responses, as for `analyze`. Some paradigms take two tables.
        by: The column of participants, to fit each their own values. By default all share one set.
        models: Further models, or .py files that define some.
        predictions: Columns of ready predictions, each of which counts as a model.
        hold_out: The column whose values are held out in turn, if not the paradigm's choice.
        folds: The number of groups of them.
        exclude_flagged: Leave out participants who carry a flag.
        include_unfinished: Keep those who have not finished.
        columns: A table's names for Inducta's, as in `{"participant": "subject_id"}`.
        where: Only rows with these values are trials.
        scale: The ends of a table's rating scale.
        rng: Seeds the folds and the fits.
        workers: Processes for the folds.
        scheduler: A Dask scheduler for them.
        progress: Called with the number of jobs done, and their total.
        **options: Those of `tables.read_table`, and the paradigm's own.

    Returns:
        The comparison and the fits as `results`, and who they rest on.

    Example:
        >>> from inducta import study, workflows
        >>> cohort = workflows.simulate(study.make_design("prediction"), participants=5)
        >>> list(workflows.fit("prediction", cohort).results.comparisons)
        ['choice', 'prediction']
    """
    found, names = find_paradigm(paradigm), dict(columns or {})
    if not 1 <= len(sources) <= (2 if found.join else 1):
        raise InputError(
            f"Give {'one or two tables' if found.join else 'one table'}, not {len(sources)}."
        )
    if by and by.lower() != "participant":
        names.setdefault("participant", by)
    own = {name: options.pop(name) for name in options_of(found.fit) if name in options}
    given = {name: value for name, value in options.items() if value is not None}
    data, origin = load(
        sources,
        Layout(task=paradigm, columns=names, where=where or {}, scale=scale, options=given),
        exclude_flagged=exclude_flagged,
        include_unfinished=include_unfinished,
        other_columns=True,
    )
    trials = data.trials
    if by and "participant" not in trials:
        raise InputError("To fit by participant, the table needs a column that names them.")
    entries: dict[str, Model | str] = {}
    for model in models:
        new = {model.name: model} if isinstance(model, Model) else behavior.models(_py(model))
        for name in new.keys() & entries.keys():
            raise InputError(f"Two of your models are called {name}. Rename one.")
        entries |= new
    entries |= {name: tables.find_column(trials, name) for name in predictions}
    fitting = Fitting(
        by="participant" if by else None,
        models=entries,
        hold_out=hold_out,
        folds=folds,
        rng=rng,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    if data.paradigm.fit:
        results = data.paradigm.fit(trials, fitting, **own)
    else:
        results = fit_models(data.paradigm, trials, fitting)
    return Analysis.of(data, origin, results, None)


def _py(path: str | Path) -> str | Path:
    if not str(path).endswith(".py"):
        raise InputError(f"A model of your own is a .py file, not {str(path)!r}.")
    return path
