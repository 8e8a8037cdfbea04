"""From responses to results, for any of the three tasks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inducta import behavior, study
from inducta.behavior import PredictionAnalysis, ProfileAnalysis, RatingAnalysis
from inducta.behavior.ratings import paper
from inducta.checks import Seed
from inducta.display import Block, Result
from inducta.errors import InputError
from inducta.workflows import screening, simulation, sources
from inducta.workflows.foreign import read_foreign
from inducta.workflows.roles import Layout
from inducta.workflows.simulation import Simulation


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Result):
    """A study's results, and who they rest on.

    Attributes:
        task: predictability, prediction or numbers.
        simulated: Whether the participants are simulated.
        origin: If so, what their responses were drawn from, where that is known.
        participants: Everyone, with `status`, `flags`, `included` and the `reason` if not.
        exclusions: How many were left out for each reason.
        flags: How many carry each flag, among those analysed and those excluded.
        n_trials: The trials analysed.
        notes: How the data were read, in sentences.
        results: The task's own analysis.
    """

    task: str
    simulated: bool
    origin: str
    participants: pd.DataFrame
    exclusions: pd.DataFrame
    flags: pd.DataFrame
    n_trials: int
    notes: list[str]
    results: RatingAnalysis | PredictionAnalysis | ProfileAnalysis

    @property
    def banner(self) -> str:
        """The notice that goes wherever simulated results are shown. It is empty for real ones."""
        source = f" Their responses were drawn from {self.origin}." if self.origin else ""
        return f"{simulation.NOTICE}{source}" if self.simulated else ""

    def headcount(self) -> str:
        """Who was analysed, excluded and flagged, in sentences."""
        included = self.participants["included"]
        text = (
            f"Analysed {self.n_trials:,} trials of the {self.task} task, from {included.sum():,} "
            f"of {len(included):,} {'simulated ' * self.simulated}participants."
        )
        excluded = [f"{count:,} {why}" for why, count in self.exclusions.itertuples(index=False)]
        flagged = [
            f"{row.analysed:,} ({row.meaning})" for row in self.flags.itertuples() if row.analysed
        ]
        text += f" Excluded: {', '.join(excluded) or 'none'}."
        return text + bool(flagged) * f" Flagged but kept: {', '.join(flagged)}."

    def summary(self) -> list[Block]:
        opening = [self.banner] * self.simulated + [self.headcount()]
        return [*opening, *self.notes, *self.results.summary()]


def analyze(
    source: Any,
    *,
    exclude_flagged: bool = False,
    include_unfinished: bool = False,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, str] | None = None,
    key: str | Path | None = None,
    scale: tuple[float, float] | None = None,
    input_range: tuple[float, float] | None = None,
    length_scale: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Analysis:
    """Analyse a study's folder, an export, a `simulate`d cohort, or another tool's table.

    Participants who did not finish are left out, and flagged ones are kept, unless the first two
    options say otherwise. Both kinds are counted.

    The options from `task` to `decimal` describe another tool's table, which may be a file, a
    folder of CSV files, or a frame. `columns` maps Inducta's names to the table's, as in
    `{"participant": "subject_id", "rating": "response"}`. `where` keeps only the rows with these
    values. `key` is a table of further columns, joined by `id`. `scale` gives the ends of the
    rating scale. The functions have the paper's `input_range` and `length_scale` by default.
    """
    layout = Layout(
        task,
        dict(columns or {}),
        dict(where or {}),
        key,
        scale,
        input_range,
        length_scale,
        sheet,
        decimal,
    )
    data, origin = _read(source, layout)
    participants = screening.screen(
        data.participants,
        data.trials,
        exclude_flagged=exclude_flagged,
        include_unfinished=include_unfinished,
    )
    exclusions = screening.exclusions(participants)
    kept = participants["participant"][participants["included"]]
    trials = data.trials[data.trials["participant"].isin(kept)].reset_index(drop=True)
    if trials.empty:
        reasons = ", ".join(f"{n:,} {why}" for why, n in exclusions.itertuples(index=False))
        raise InputError(
            f"Nobody is left to analyse: {reasons}. See --include-unfinished and --exclude-flagged."
        )
    results: Any
    if data.task == "predictability":
        jobs: Any = {"workers": workers, "scheduler": scheduler, "progress": progress}
        results = behavior.analyze_ratings(
            trials, data.points, process=data.process, rng=rng, **jobs
        )
    elif data.task == "prediction":
        results = behavior.analyze_predictions(trials, data.points, process=data.process)
    else:
        results = behavior.analyze_profiles(trials, max_number=data.max_number)
    return Analysis(
        task=data.task,
        simulated=data.simulated,
        origin=origin,
        participants=participants,
        exclusions=exclusions,
        flags=screening.flags(participants),
        n_trials=len(trials),
        notes=data.notes,
        results=results,
    )


def simulated_experiment(*, rng: Seed = 0) -> Analysis:
    """The paper's experiment, run on 47 × 50 simulated ratings that have the effects of Table 1."""
    generator = np.random.default_rng(rng)
    seed = int(generator.integers(2**53))
    design = study.make_design("predictability", trials=paper.TRIALS, seed=seed)
    cohort = simulation.simulate(design, participants=paper.PARTICIPANTS, rng=generator)
    return analyze(cohort, rng=generator, workers=1)


def _read(source: Any, layout: Layout) -> tuple[sources.Responses, str]:
    origin = ""
    if isinstance(source, Simulation):
        source, origin = source.data, simulation.origin(source.account, source.effects)
    elif isinstance(source, str | Path) and (folder := sources.own_folder(Path(source))):
        source, origin = study.load_data(folder), simulation.read_origin(folder)
        if source.trials.empty:
            cohorts = sorted((folder / simulation.FOLDER).glob(f"*/{simulation.RECIPE}"))
            command = f"analyze {cohorts[0].parent}" if cohorts else f"simulate {folder}"
            raise InputError(
                f"{folder} has no responses yet. To try simulated ones: inducta study {command}"
            )
    if not isinstance(source, study.StudyData):
        return read_foreign(source, layout), origin
    if given := [name for name, value in vars(layout).items() if value not in (None, {})]:
        raise InputError(
            f"Inducta's own data carry their design, so leave out {' and '.join(given)}: "
            "that is for another tool's table."
        )
    return sources.from_study(source), origin
