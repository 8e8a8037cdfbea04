"""Responses from a study's folder, an export or a cohort, in the form that the analyses take."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from inducta.behavior.paradigm import Paradigm, find_paradigm
from inducta.behavior.trials import from_tables
from inducta.errors import InputError
from inducta.modeling.data import is_simulated
from inducta.study import StudyData, Task
from inducta.study.data import MANIFEST
from inducta.study.settings import FILE


@dataclass(frozen=True, eq=False)
class Responses:
    """A paradigm's table of `trials`, and the `participants` with their `status` and `flags`.

    `design` is the study's own, and None for another tool's table.
    """

    task: str
    paradigm: Paradigm
    design: Task | None
    participants: pd.DataFrame
    trials: pd.DataFrame
    simulated: bool
    notes: list[str]
    questionnaires: pd.DataFrame = field(default_factory=pd.DataFrame)


def own_folder(path: Path) -> Path | None:
    """The study or export that `path` is, or is the main table of."""
    if path.name in (FILE, MANIFEST, "study.db"):
        path = path.parent
    elif path.name in ("trials.csv", "data.xlsx") or path.name.endswith("-trials_data.csv"):
        folder = path.parent.parent if path.name.endswith("_data.csv") else path.parent
        return folder if (folder / MANIFEST).is_file() else None
    return path if (path / FILE).is_file() or (path / MANIFEST).is_file() else None


def from_study(data: StudyData) -> Responses:
    """Inducta's own tables, which carry their design."""
    marks = [table["simulated"].drop_duplicates() for table in data.tables().values()]
    simulated = is_simulated(pd.concat([*marks, pd.Series([data.simulated])]).to_frame("simulated"))
    paradigm, trials, notes = find_paradigm(data.design), data.trials, []
    for name in trials["participant"][
        ~trials["participant"].isin(data.participants["participant"])
    ][:1]:
        raise InputError(f"{name} has trials, but no row in the table of participants. Add one.")
    if "practice" in trials and trials["practice"].any():
        notes.append(f"Practice trials, left out: {trials['practice'].sum():,}.")
        trials = trials[~trials["practice"]]
    empty = trials[[name for name in paradigm.responses() if name in trials]].isna().all(axis=1)
    if empty.any() and not empty.all():
        notes.append(f"Trials without a response, left out: {empty.sum():,}.")
        trials = trials[~empty]
    if len(trials):
        trials = from_tables(paradigm, data, trials)
    return Responses(
        data.task,
        paradigm,
        data.design,
        data.participants,
        trials,
        simulated,
        notes,
        data.questionnaires,
    )
