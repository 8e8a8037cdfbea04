"""Simulated cohorts: the study's own stimuli and tables, with responses from a model."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from inducta import study
from inducta.checks import Seed, whole
from inducta.display import Block, Result
from inducta.errors import InputError
from inducta.files import write_text
from inducta.study import StudyData, Task, Trial
from inducta.workflows.cohorts import find_cohort

FOLDER = "simulated"
RECIPE = "simulation.json"
MAX_RESPONSES = 250_000
NOTICE = "Simulated participants. These results say nothing about people."

Design = str | Path | Task
"""A study's folder, or a design from `study.make_design`."""


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """A simulated cohort. `data` holds its tables, in which every row is marked as simulated."""

    task: str
    account: str
    effects: dict[str, float]
    participants: int
    trials: int
    _data: StudyData
    simulated: bool = True

    @property
    def data(self) -> StudyData:
        """The tables, as `study.load_data` gives them for real participants."""
        return self._data

    def save(self, out: str | Path, *, format: str = "csv") -> Path:
        """Write the cohort as an export, into a folder that is new or empty."""
        study.write_data(self._data, out, format=format)
        recipe = {"version": 1, "account": self.account, "effects": self.effects}
        write_text(Path(out) / RECIPE, json.dumps(recipe, indent=2) + "\n")
        return Path(out)

    def summary(self) -> list[Block]:
        return [
            f"Simulated {self.participants:,} participants × {self.trials:,} trials of the "
            f"{self.task} task, from {origin(self.account, self.effects)}."
        ]


def simulate(
    design: Design,
    *,
    participants: int = 47,
    account: str | None = None,
    effects: Mapping[str, float] | None = None,
    rng: Seed = 0,
) -> Simulation:
    """Responses from `account` to the trials that the study's first participants would get.

    The accounts, default first, are for predictability: table-1, known-kernel, learned-kernel,
    fixed-kernel, spectral-entropy; for prediction: known-kernel; for numbers: tenenbaum,
    classroom, human; and for all, null. `effects` replaces coefficients of the ratings, in points
    per standard deviation: `{"n": 3}`. Nothing is written, and the study's database is not opened.
    """
    task, effects = design_of(design), dict(effects or {})
    kind, account = find_cohort(task, account)
    each = trials_each(task)
    check_size(whole("participants", participants, least=1), each)
    seen = [task.trials_for(number) for number in range(1, participants + 1)]
    trials = [trial for own in seen for trial in own if not trial.instruction]
    rows = np.arange(len(trials))
    columns = kind(task, trials, account, effects).respond(
        rows // each, rows, np.random.default_rng(rng)
    )
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    answers = (dict(zip(columns, row, strict=True)) for row in cells)
    records = [
        study.Record(number, own, [t.answer if t.instruction else next(answers) for t in own])
        for number, own in enumerate(seen, start=1)
    ]
    data = study.tabulate(task, records, simulated=True)
    return Simulation(task.name, account, effects, participants, each, data)


def design_of(design: Design) -> Task:
    """The design itself, from a folder if need be."""
    return design if isinstance(design, Task) else study.load_study(design).design


def trials_each(task: Task) -> int:
    """The trials of one participant, without attention checks."""
    return sum(not trial.instruction for trial in task.trials_for(1))


def draw_pool(task: Task, size: int, rng: np.random.Generator) -> list[Trial]:
    """At least `size` fresh trials of the design, in whole participants' runs."""
    pool: list[Trial] = []
    while len(pool) < size:
        pool += task.draw(rng)
    return pool


def check_size(participants: int, trials: int) -> None:
    """Refuse a cohort that is past the limit."""
    if participants * trials > MAX_RESPONSES:
        raise InputError(
            f"{participants:,} participants × {trials:,} trials are past the limit of "
            f"{MAX_RESPONSES:,} responses in one cohort. Lower the number of participants."
        )


def origin(account: str, effects: Mapping[str, float]) -> str:
    """Where simulated responses come from, in words."""
    names = {"table-1": "the paper's Table 1", "null": "the null account, in which nothing matters"}
    changes = ", ".join(f"{term} = {value:g}" for term, value in effects.items())
    return names.get(account, f"the {account} account") + bool(effects) * f", with {changes}"


def read_origin(folder: Path) -> str:
    """The `origin` of the cohort in `folder`, or nothing if it does not say."""
    try:
        recipe = json.loads((folder / RECIPE).read_bytes())
        return origin(recipe["account"], recipe["effects"])
    except (OSError, ValueError, KeyError, TypeError):
        return ""


def free_folder(study_folder: Path, account: str) -> Path:
    """Where a study's next cohort from `account` goes."""
    names = (account if copy == 1 else f"{account}-run{copy}" for copy in count(1))
    return next(path for name in names if not (path := study_folder / FOLDER / name).exists())
