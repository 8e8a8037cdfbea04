"""Simulated cohorts: the study's own stimuli and tables, with responses from a model."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from inducta import study
from inducta.behavior.paradigm import find_paradigm
from inducta.behavior.population import NULL, Population, find_account
from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.files import write_text
from inducta.modeling import Model
from inducta.study import Schedule, StudyData, Task
from inducta.workflows.questionnaires import random_answers
from inducta.workflows.responding import Cohort

FOLDER = "simulated"
RECIPE = "simulation.json"
MAX_RESPONSES = 250_000
POOL = 3000
NOTICE = "Simulated participants. These results say nothing about people."

Design = str | Path | Task
"""A study's folder, or a design from `study.make_design`."""

Account = str | Path | Model | None
"""One of the task's accounts, a model of your own, or a .py file that defines one."""


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """A simulated cohort. `data` holds its tables, in which every row is marked as simulated.

    Attributes:
        task: The paradigm's name.
        account: What the responses follow.
        effects: The sizes that were set.
        origin: The account and what was set, in words.
        assumed: The `size` and `spread` of every effect.
        participants: Their number.
        trials: The most that one of them answered.
        notes: What no model gave, in sentences.
    """

    task: str
    account: str
    effects: dict[str, float]
    origin: str
    assumed: pd.DataFrame
    participants: int
    trials: int
    notes: list[str]
    _data: StudyData
    simulated: bool = True

    @property
    def data(self) -> StudyData:
        """The tables, as `study.load_data` gives them for real participants."""
        return self._data

    def save(self, out: str | Path, *, format: str = "csv") -> Path:
        """Write the cohort as an export, into a folder that is new or empty.

        Args:
            out: The folder.
            format: One of the formats of `study.write_data`.

        Returns:
            The folder.

        Example:
            >>> from inducta import study, workflows
            >>> cohort = workflows.simulate(study.make_design("numbers"), participants=2)
            >>> cohort.save("cohort").name
            'cohort'
        """
        study.write_data(self._data, out, format=format)
        recipe = {"version": 1, "account": self.account, "effects": self.effects}
        recipe["origin"] = self.origin
        write_text(Path(out) / RECIPE, json.dumps(recipe, indent=2) + "\n")
        return Path(out)

    def summary(self) -> list[Block]:
        return [
            f"Simulated {self.participants:,} participants × {self.trials:,} trials of the "
            f"{self.task} task, from {self.origin}.",
            *assumptions(self.assumed),
            *self.notes,
        ]


def simulate(
    design: Design,
    *,
    participants: int = 47,
    account: Account = None,
    effects: Mapping[str, float] | None = None,
    spreads: Mapping[str, float] | None = None,
    rng: Seed = 0,
) -> Simulation:
    """Responses from a model, to the trials that the study's first participants would get.

    They take the conditions in turn, and meet its criteria and adaptive trials as people would.
    Nothing is written, and the study's database is not opened.

    Args:
        design: A study's folder, or a design from `study.make_design`.
        participants: Their number.
        account: One of the task's accounts, `"null"`, a model of your own, or a .py file that
            defines one. By default, the task's first.
        effects: The median participant's value of some effects, as in `{"n": 3}`.
            `{"cued.slope": 2}` sets a model's parameter in one condition.
        spreads: The standard deviation of some effects between participants.
        rng: A seed or a generator.

    Returns:
        The cohort, with its tables as `data`.

    Example:
        >>> from inducta import study, workflows
        >>> design = study.make_design("predictability", trials=20)
        >>> len(workflows.simulate(design, participants=3, effects={"n": 3}).data.trials)
        60
    """
    simulator = Simulator(design, account, effects, spreads)
    check_size(whole("participants", participants, least=1), simulator.trials_each)
    generator = np.random.default_rng(rng)
    cohort = simulator.answered(participants, generator)
    task = simulator.schedule.design
    records = [p.record(random_answers(task.procedure, generator)) for p in cohort.people]
    data = study.tabulate(task, records, simulated=True)
    given = {model.response for model in simulator.population.models}
    lacking = [k for k in task.response_model().model_fields if k not in given and k[-3:] != "_ms"]
    notes = [f"No model gives {name}, so it is the same on every trial." for name in lacking]
    if task.procedure.questionnaires:
        notes.append("The questionnaires are answered at random.")
    return Simulation(
        task=task.name,
        account=simulator.account,
        effects=simulator.effects,
        origin=simulator.origin(),
        assumed=simulator.population.effects,
        participants=participants,
        trials=int(data.participants["trials"].max()),
        notes=notes,
        _data=data,
    )


class Simulator:
    """A design with an account. The first table of trials fixes `account` and `population`."""

    account: str
    population: Population

    def __init__(
        self,
        design: Design,
        account: Account = None,
        effects: Mapping[str, float] | None = None,
        spreads: Mapping[str, float] | None = None,
    ) -> None:
        self.schedule = Schedule(design_of(design))
        self.paradigm = find_paradigm(self.schedule.design)
        self._account, self.effects, self.spreads = (
            account,
            dict(effects or {}),
            dict(spreads or {}),
        )
        sessions = [self.schedule.session(1, name) for name in self.schedule.conditions]
        self.trials_each = max(
            sum(
                part.task.planned_trials() for part in own.parts.values() if not part.block.practice
            )
            for own in sessions
        )

    def answered(self, participants: int, rng: np.random.Generator) -> Cohort:
        """The study's first participants, once all have finished."""
        cohort = Cohort(self.paradigm, self.schedule, participants)
        if self.schedule.is_fixed and participants >= len(self.schedule.conditions):
            cohort.answer(self.populate, rng)
        else:
            population = self.populate(self.unanswered(participants))
            cohort.answer(lambda trials: population, rng)
        return cohort

    def origin(self) -> str:
        """Where the responses come from, in words."""
        return origin(self.account, self.effects, self.spreads, self.population.description)

    def unanswered(self, participants: int) -> pd.DataFrame:
        """The trials of at least these participants, and of every condition."""
        size = max(participants, len(self.schedule.conditions))
        return Cohort(self.paradigm, self.schedule, size).unanswered()

    def pool_size(self) -> int:
        """Participants who see about 3,000 trials, and fill each condition and order alike."""
        cells = len(self.schedule.conditions) * len(self.schedule.orders)
        return cells * -(-max(POOL // self.trials_each, 20) // cells)

    def populate(self, trials: pd.DataFrame) -> Population:
        """The account's people, for these trials."""
        self.account, make = find_account(self.paradigm, self._account, trials)
        self.population = make(trials, self.effects, self.spreads)
        return self.population


def design_of(design: Design) -> Task:
    """The design itself, from a folder if need be."""
    return design if isinstance(design, Task) else study.load_study(design).design


def check_size(participants: int, trials: int) -> None:
    """Refuse a cohort that is past the limit."""
    if participants * trials > MAX_RESPONSES:
        raise InputError(
            f"{participants:,} participants × {trials:,} trials are past the limit of "
            f"{MAX_RESPONSES:,} responses in one cohort. Lower the number of participants."
        )


def origin(
    account: str, effects: Mapping[str, float], spreads: Mapping[str, float], description: str = ""
) -> str:
    """Where simulated responses come from, in words."""
    words = description or f"the {account} account"
    if account == NULL:
        words += ", in which nothing matters"
    changes = [f"{term} = {value:g}" for term, value in effects.items()]
    changes += [f"a spread of {value:g} in {term}" for term, value in spreads.items()]
    return f"{words}, with {', '.join(changes)}" if changes else words


def assumptions(effects: pd.DataFrame) -> list[Block]:
    """The table of the effects assumed, if there are any."""
    title = "Assumed: each effect, and its standard deviation between participants"
    return (
        [Table.from_frame(effects.map(lambda value: float(f"{value:.3g}")), title=title)]
        if len(effects)
        else []
    )


def read_origin(folder: Path) -> str:
    """The `origin` of the cohort in `folder`, or nothing if it does not say."""
    try:
        recipe = json.loads((folder / RECIPE).read_bytes())
        return str(recipe.get("origin") or origin(recipe["account"], recipe["effects"], {}))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return ""


def free_folder(study_folder: Path, account: str) -> Path:
    """Where a study's next cohort from `account` goes."""
    names = (account if copy == 1 else f"{account}-run{copy}" for copy in count(1))
    return next(path for name in names if not (path := study_folder / FOLDER / name).exists())
