"""Responses from a study's folder, an export or a cohort, in the form that the analyses take."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from inducta.behavior.displays import Process
from inducta.errors import InputError
from inducta.study import StudyData
from inducta.study.exports import MANIFEST
from inducta.study.settings import FILE

RESPONSES = {
    "predictability": ["rating"],
    "prediction": ["choice", "prediction"],
    "numbers": ["yes", "rating"],
}
"""The tasks that can be analysed, and the columns that hold their responses."""


@dataclass(frozen=True, eq=False)
class Responses:
    """Tables of `participants` (with `status` and `flags`), `trials` and, if known, `points`."""

    task: str
    participants: pd.DataFrame
    trials: pd.DataFrame
    points: pd.DataFrame | None
    simulated: bool
    process: Process = field(default_factory=Process)
    max_number: int = 100
    notes: list[str] = field(default_factory=list)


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
    if data.task not in RESPONSES:
        raise InputError(
            f"Inducta has no analysis of {data.task}. Export the study, and fit a model of your "
            "own with inducta lmm."
        )
    simulated = is_simulated(
        *(table["simulated"] for table in data.tables().values()), stated=data.simulated
    )
    design: Any = data.design
    own: dict[str, Any]
    if data.task == "numbers":
        own = {"points": None, "max_number": design.max_number}
    else:
        own = {"points": data.points, "process": Process(design.density)}
    present = [name for name in RESPONSES[data.task] if name in data.trials]
    trials, notes = answered(data.trials, present)
    unknown = ~trials["participant"].isin(data.participants["participant"])
    if unknown.any():
        name = trials["participant"][unknown].iloc[0]
        raise InputError(f"{name} has trials, but no row in the table of participants. Add one.")
    return Responses(data.task, data.participants, trials, simulated=simulated, notes=notes, **own)


def answered(trials: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The trials that have a response, and a note that counts the rest."""
    empty = trials[columns].isna().any(axis=1)
    return trials[~empty], [f"Trials without a response, left out: {empty.sum():,}."] * bool(
        empty.any()
    )


def is_simulated(*marks: pd.Series, stated: bool | None = None) -> bool:
    """Whether all rows are marked as simulated. A mixture with real rows is refused."""
    found = {
        str(mark).strip().lower() in ("true", "1", "1.0", "yes")
        for m in marks
        for mark in m.unique()
    }
    if len(found | ({stated} - {None})) > 1:
        raise InputError(
            "The data mix simulated and real participants (see the column simulated). "
            "Analyse each kind apart."
        )
    return bool(stated or any(found))
