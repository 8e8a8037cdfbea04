"""From responses to results, for any paradigm."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from inducta import study
from inducta.behavior.analysis import analyze_task
from inducta.behavior.conditions import ConditionAnalysis, analyze_conditions
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting
from inducta.behavior.trials import hidden_factors
from inducta.checks import Seed
from inducta.display import Block, Verdict
from inducta.errors import InputError
from inducta.workflows import questionnaires, screening, simulation
from inducta.workflows.foreign import Layout
from inducta.workflows.loading import load
from inducta.workflows.sources import Responses

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Findings):
    """The results of `analyze` or `fit`, and who they rest on.

    Attributes:
        task: The paradigm's name.
        title: The title of its report.
        lead: What the experiment is, in a sentence or two.
        simulated: Whether the participants are simulated.
        origin: If so, what their responses were drawn from, where that is known.
        participants: Everyone, with `status`, `flags`, `included` and the `reason` if not.
        exclusions: How many were left out for each reason.
        flags: How many carry each flag, among those analysed and those excluded.
        n_trials: The trials analysed.
        notes: How the data were read, in sentences.
        results: The paradigm's own findings.
        questionnaires: For each item and condition: the `participants` who answered or chose each
            `option`, and the `mean` and `sd` of a number or a scale. It is empty without any.
        conditions: The tests of conditions and blocks, or None if there is only one of each.
    """

    task: str
    title: str
    lead: str
    simulated: bool
    origin: str
    participants: pd.DataFrame
    exclusions: pd.DataFrame
    flags: pd.DataFrame
    n_trials: int
    notes: list[str]
    results: Any
    questionnaires: pd.DataFrame
    conditions: ConditionAnalysis | None = None

    @classmethod
    def of(
        cls, data: Responses, origin: str, results: Findings, conditions: ConditionAnalysis | None
    ) -> Analysis:
        """The results, beside what is known of their data."""
        people, answers = data.participants, data.questionnaires
        if data.design and len(answers):
            analysed = answers["participant"].isin(people["participant"][people["included"]])
            answers = questionnaires.summarize(data.design.procedure, answers[analysed])
        return cls(
            task=data.task,
            title=data.paradigm.title,
            lead=data.paradigm.lead,
            simulated=data.simulated,
            origin=origin,
            participants=people,
            exclusions=screening.exclusions(people) if len(people) else pd.DataFrame(),
            flags=screening.flags(people) if len(people) else pd.DataFrame(),
            n_trials=len(data.trials),
            notes=data.notes,
            results=results,
            questionnaires=answers,
            conditions=conditions,
        )

    @property
    def banner(self) -> str:
        """The notice that goes wherever simulated results are shown. It is empty for real ones."""
        source = f" Their responses were drawn from {self.origin}." if self.origin else ""
        return f"{simulation.NOTICE}{source}" if self.simulated else ""

    def headcount(self) -> str:
        """Who was analysed, excluded and flagged, in sentences."""
        if self.participants.empty:
            return f"Analysed {self.n_trials:,} rows of the {self.task} task."
        included = self.participants["included"]
        who = "simulated participants" if self.simulated else "participants"
        excluded = [f"{count:,} {why}" for why, count in self.exclusions.itertuples(index=False)]
        text = (
            f"Analysed {self.n_trials:,} trials of the {self.task} task, from {included.sum():,} "
            f"of {len(included):,} {who}. Excluded: {', '.join(excluded) or 'none'}."
        )
        flagged = [f"{r.analysed:,} ({r.meaning})" for r in self.flags.itertuples() if r.analysed]
        return f"{text} Flagged but kept: {', '.join(flagged)}." if flagged else text

    def summary(self) -> list[Block]:
        opening = [self.banner, self.headcount()] if self.simulated else [self.headcount()]
        return [*opening, *self.notes, *(b for part in self._parts() for b in part.summary())]

    def headlines(self) -> list[str | Verdict]:
        return [line for part in self._parts() for line in part.headlines()]

    def sections(self) -> list[Section]:
        from inducta.report.page import Section, Sheet

        body = [section for part in self._parts() for section in part.sections()]
        if len(answers := self.questionnaires):
            caption = "The answers of those analysed. Free text is only counted; the export has it."
            sheet = Sheet("questionnaires", answers, caption, answers.round(2))
            body.append(Section("Questionnaires", [sheet]))
        people = screening.section(self.participants, self.exclusions, self.flags)
        return [
            Section("Findings", [self.headcount(), *self.headlines()]),
            *body,
            *([Section("The data", [*self.notes, *people])] if self.notes or people else []),
        ]

    def plot(self) -> Figure:
        """The one figure that says most. That of simulated participants says so."""
        from inducta.report.style import mark_simulated

        for part in self._parts()[::-1]:
            if (figure := part.plot()) is not None:
                return mark_simulated(figure) if self.simulated else figure
        raise InputError("This analysis has no figure, since its task has no model.")

    def files(self) -> dict[str, str]:
        return self.results.files()

    def _parts(self) -> list[Findings]:
        return [self.conditions, self.results] if self.conditions else [self.results]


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
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Analysis:
    """Analyse a study's responses as its paradigm does, and test any conditions and blocks.

    Args:
        source: A study's folder, an export, a `simulate`d cohort, or another tool's table: a file,
            a folder with a file for each participant, or a frame. The arguments from `task` to
            `scale` describe such a table.
        exclude_flagged: Leave out participants who carry a flag.
        include_unfinished: Keep those who have not finished.
        task: A paradigm's name or .py file, if the table's columns leave it open.
        columns: The table's names for Inducta's, as in `{"participant": "subject_id"}`.
        where: Only rows with these values are trials.
        key: The key of `study export --format jspsych`, or any table to join by `id`.
        scale: The ends of the rating scale.
        rng: Seeds the folds and any simulation.
        workers: Processes for the folds.
        scheduler: A Dask scheduler for them.
        progress: Called with the number of folds done, and their total.
        **options: Those of `tables.read_table`, and the paradigm's own, such as the `input_range`
            and `length_scale` of a table's functions.

    Returns:
        The results, and everyone who was or was not analysed.

    Example:
        >>> from inducta import study, workflows
        >>> cohort = workflows.simulate(study.make_design("prediction"), participants=5)
        >>> workflows.analyze(cohort).n_trials
        150
    """
    given = {name: value for name, value in options.items() if value is not None}
    layout = Layout(
        task=task, columns=columns or {}, where=where or {}, key=key, scale=scale, options=given
    )
    data, origin = load(
        [source], layout, exclude_flagged=exclude_flagged, include_unfinished=include_unfinished
    )
    if "participant" not in data.trials:
        raise InputError("There is no column 'participant'. Name it with --participant.")
    paradigm, trials = data.paradigm, data.trials.reset_index(drop=True)
    fitting = Fitting(rng=rng, workers=workers, scheduler=scheduler, progress=progress)
    if paradigm.analysis:
        results = paradigm.analysis(trials, fitting)
    else:
        design = data.design
        if design is None and paradigm.task:
            design = study.make_design(task or data.task)
        results = analyze_task(paradigm, hidden_factors(design) if design else [], trials, fitting)
    return Analysis.of(data, origin, results, analyze_conditions(paradigm, trials))
