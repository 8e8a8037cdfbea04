"""The report of a study's analysis."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from inducta.behavior import PredictionAnalysis, ProfileAnalysis, RatingAnalysis
from inducta.behavior.numbers.figures import profiles_figure
from inducta.behavior.numbers.report import profile_sections
from inducta.behavior.prediction.figures import predictions_figure
from inducta.behavior.prediction.report import prediction_sections
from inducta.behavior.ratings.figures import correlations_figure, factors_figure
from inducta.behavior.ratings.report import rating_sections
from inducta.report.page import Item, Plate, Section, Sheet, write_report
from inducta.report.style import mark_simulated
from inducta.workflows import Analysis

_TITLES = {
    "predictability": "Ratings of predictability",
    "prediction": "Choosing and predicting functions",
    "numbers": "Judgments in the number game",
}
_LEADS = {
    "predictability": "How smoothness, noise and sample size bear on how predictable a function "
    "looks, beside the results of Schulz, Tenenbaum, Reshef, Speekenbrink and Gershman (2015).",
    "prediction": "Whether participants choose the more predictable of two functions, and whether "
    "their errors follow those of a Gaussian-process learner.",
    "numbers": "Which numbers participants accept after each set of examples, beside the models.",
}
_SHOWN = ["participant", "status", "trials", "checks_failed", "flags", "included", "reason"]


def analysis_sections(analysis: Analysis) -> list[Section]:
    """The report's sections. If simulated, each section, figure and saved table says so.

    The names of figures and tables start with "study-".
    """
    results = analysis.results
    if isinstance(results, RatingAnalysis):
        sections = rating_sections(results)
    elif isinstance(results, PredictionAnalysis):
        sections = prediction_sections(results)
    else:
        sections = profile_sections(results)
    return [
        Section(
            part.title, [_finish(item, analysis.simulated) for item in part.items], analysis.banner
        )
        for part in [_participants(analysis), *sections]
    ]


def write_analysis(analysis: Analysis, out: str | Path) -> Path:
    """Write `out/index.html` with its tables and figures, and return the page's path."""
    return write_report(
        Path(out),
        title=_TITLES[analysis.task] + " (simulated)" * analysis.simulated,
        lead=_LEADS[analysis.task],
        sections=analysis_sections(analysis),
    )


def analysis_figure(analysis: Analysis) -> Figure:
    """The one figure that says most about the task."""
    results = analysis.results
    if isinstance(results, RatingAnalysis):
        draw = factors_figure if len(results.means) else correlations_figure
        figure = draw(results)
    elif isinstance(results, ProfileAnalysis):
        figure = profiles_figure(results)
    else:
        figure = predictions_figure(results)
    return mark_simulated(figure) if analysis.simulated else figure


def _finish(item: Item, simulated: bool) -> Item:
    if isinstance(item, Plate):
        figure = mark_simulated(item.figure) if simulated else item.figure
        return replace(item, name=f"study-{item.name}", figure=figure)
    if isinstance(item, Sheet):
        frame = item.frame.assign(simulated=True) if simulated else item.frame
        shown = item.frame if item.shown is None else item.shown
        return replace(item, name=f"study-{item.name}", frame=frame, shown=shown)
    return item


def _participants(analysis: Analysis) -> Section:
    everyone = analysis.participants
    items: list[Item] = [
        " ".join(
            filter(None, [analysis.headcount(), _demographics(everyone[everyone["included"]])])
        ),
        *analysis.notes,
    ]
    if len(analysis.exclusions):
        items.append(Sheet("exclusions", analysis.exclusions, "Who was left out, and why."))
    if len(analysis.flags):
        caption = "Flags. They exclude nobody unless --exclude-flagged is given."
        items.append(Sheet("flags", analysis.flags, caption))
    shown = everyone[[name for name in _SHOWN if name in everyone]]
    items.append(Sheet("participants", everyone, "Every participant", shown, folded=True))
    return Section("Participants", items)


def _demographics(people: pd.DataFrame) -> str:
    parts = []
    if "age" in people and (ages := people["age"].dropna()).size > 1:
        parts.append(f"Mean age {ages.mean():.1f} (SD {ages.std():.1f}; {ages.size:,} gave it).")
    if "gender" in people and (counts := people["gender"].value_counts()).size:
        parts.append(f"Gender, where given: {', '.join(f'{n:,} {g}' for g, n in counts.items())}.")
    return " ".join(parts)
