"""A study's data as tidy tables, whether its participants are real or simulated."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inducta.display import Block, Result, Table
from inducta.study.records import FLAGS, STATUSES, Record, participant_row, timestamp
from inducta.study.schedule import Schedule
from inducta.study.settings import stored_design
from inducta.study.task import Task

MANIFEST = "export.json"
TABLES = ("participants", "trials", "points", "checks", "questionnaires")
COLUMNS = {
    "participant": "The participant's pseudonym",
    "number": "The order of arrival. With the study's seed, it seeds the participant's stimuli",
    "status": f"One of: {', '.join(STATUSES)}",
    "source": "How the participant came: prolific, link or unfilled_link",
    "started_at": "When consent was given (UTC)",
    "finished_at": "When the study was completed (UTC)",
    "minutes": "The time from consent to completion",
    "comprehension_tries": "The tries used on the comprehension check",
    "trials": "The trials answered, without attention checks",
    "checks": "The attention checks answered",
    "checks_failed": "The attention checks failed",
    "flags": "; ".join(f"{flag}: {meaning}" for flag, meaning in FLAGS.items()),
    "age": "Age in years, if given",
    "gender": "Gender, if given",
    "simulated": "Whether the row comes from a simulated participant",
    "trial": "The place in the participant's sequence, from 1. Attention checks take places too",
    "rt_ms": "The time from the trial's appearance to the response, in milliseconds",
    "stored_at": "When the server stored the response (UTC)",
    "instruction": "What the attention check asked for",
    "given": "The response to the attention check",
    "passed": "Whether the response followed the instruction",
    "condition": "The participant's condition",
    "block_order": "The participant's blocks, in the order taken",
    "earlier_in_browser": "How many had begun the study in the same browser, by the same link",
    "block": "The block that the trial belongs to",
    "practice": "Whether the block is practice",
    "correct": "1 if the response was right, 0 if it was wrong",
    "score": "The points won. A participant's total leaves out practice, and with a bonus has "
    "one more for each trial that a criterion spared",
    "bonus": "The money that those points come to",
    "reloaded": "1 if the page was loaded at this trial, so that it may have been seen before",
    "plot_width": "The width of the plot at the response, in CSS pixels",
    "plot_height": "Its height",
    "task_version": "A digest of the task's code and texts. It changes with any edit to them",
    "questionnaire": "The questionnaire's name",
    "item": "The item's name",
    "answer": "The option chosen, with a row for each, or the text written",
    "value": "The number given, or the step on a scale",
}
_PARTICIPANT = list(COLUMNS)[: list(COLUMNS).index("simulated")]
_DETAILS = ["reloaded", "plot_width", "plot_height", "task_version"]
TEXT = [
    *["participant", "status", "source", "flags", "gender", "instruction", "given"],
    *["started_at", "finished_at", "stored_at", "task_version", "questionnaire"],
]
_STRING = pd.StringDtype(na_value=np.nan)
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["number", "trial", "trials", "checks", "checks_failed"], "int64"),
    **dict.fromkeys(["age", "comprehension_tries", "rt_ms", "earlier_in_browser"], "Int64"),
    **dict.fromkeys(["reloaded", "plot_width", "plot_height"], "Int64"),
    **dict.fromkeys(["simulated", "passed"], bool),
    **dict.fromkeys(TEXT, _STRING),
    "minutes": float,
}


@dataclass(frozen=True, repr=False, eq=False)
class StudyData(Result):
    """The tables of one study. Nobody is excluded: see `participants.flags` and `.status`.

    `settings` is the design as plain values, and `columns` says what each column means. Practice
    is in `trials` too, marked in the column `practice`.
    """

    task: str
    settings: dict[str, Any]
    simulated: bool
    participants: pd.DataFrame
    trials: pd.DataFrame
    points: pd.DataFrame
    checks: pd.DataFrame
    columns: dict[str, str]
    questionnaires: pd.DataFrame = field(default_factory=pd.DataFrame)
    _origin: Task | Path = Path()
    """The design itself, or a folder in or above which its files lie."""

    @cached_property
    def design(self) -> Task:
        """The design. An export finds a task's own files in its folder, or in one above it."""
        if isinstance(self._origin, Task):
            return self._origin
        return stored_design(self.task, self.settings, self._origin)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables by name. Points and questionnaires have one only if the study has them."""
        tables = {name: getattr(self, name) for name in TABLES}
        return {name: table for name, table in tables.items() if table.shape[1]}

    def summary(self) -> list[Block]:
        kind = "simulated participants" if self.simulated else "participants"
        rows = [(name, len(table)) for name, table in self.tables().items()]
        return [f"The {self.task} task, with {kind}.", Table(["table", "rows"], rows)]


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """The shared columns in their types, even where a table is empty or was read from a file."""
    frame = frame.astype({name: kind for name, kind in _TYPES.items() if name in frame})
    if "block" in frame and "practice" in frame and frame["practice"].dtype != bool:
        words = frame["practice"].astype(str).str.lower()
        if words.isin(["true", "false"]).all():
            frame["practice"] = words == "true"
    if "questionnaire" in frame:
        frame = frame.astype({"item": _STRING, "answer": _STRING, "value": float})
    return frame.fillna({"flags": ""}) if "flags" in frame else frame


def tabulate(design: Task, records: Iterable[Record], *, simulated: bool) -> StudyData:
    """The tables of these participants. A trial counts once it has a response.

    Args:
        design: From `make_design` or `load_study`.
        records: One for each participant.
        simulated: Whether they are simulated, which every row then says.

    Returns:
        The tables. They have `condition`, `block`, `practice`, `correct`, `score` and `bonus`
        only where the design calls for them.

    Example:
        >>> from inducta import study
        >>> design = study.make_design("predictability", trials=2, attention_checks=0)
        >>> record = study.Record(1, design.trials_for(1), [{"rating": 10}, {"rating": 90}])
        >>> study.tabulate(design, [record], simulated=True).trials["rating"].tolist()
        [10, 90]
    """
    schedule, procedure = Schedule(design), design.procedure
    rows = _Rows(schedule)
    for record in records:
        rows.add(record)

    def table(cells: Any, *columns: str) -> pd.DataFrame:
        frame = pd.DataFrame(cells, columns=list(dict.fromkeys(columns)))
        return typed(frame.assign(simulated=simulated))

    own = _task_columns(schedule) | rows.unlisted
    condition = ["condition"] if procedure.conditions else []
    block = ["block", "practice"] if procedure.blocks else []
    keys, times = ["participant", *condition, *block, "trial"], ["rt_ms", "stored_at"]
    scores = ["correct", "score"] if design.overrides("is_correct") else ["score"]
    scores = scores if schedule.is_scored else []
    details = [] if simulated else [n for n in _DETAILS if design.point_columns or "plot" not in n]
    trials = table(rows.trials, *keys, *own, *scores, *times, *details)

    points = pd.DataFrame()
    if names := list(design.point_columns):
        sizes = [len(cloud[names[0]]) for cloud in rows.points]
        points = trials[["participant", "trial"]].take(np.repeat(np.arange(len(sizes)), sizes))
        cells = {name: list(chain.from_iterable(c[name] for c in rows.points)) for name in names}
        points = points.reset_index(drop=True).assign(**cells, simulated=simulated)
    forms = pd.DataFrame()
    if procedure.questionnaires:
        asked = ["questionnaire", "item", "answer", "value"]
        forms = table(rows.questionnaires, "participant", *condition, *asked)
    wanted = {
        "block_order": len(schedule.orders) > 1,
        "score": schedule.is_scored,
        "bonus": procedure.bonus,
        "earlier_in_browser": not simulated,
    }
    further = [name for name, applies in wanted.items() if applies]
    return StudyData(
        task=design.name,
        settings=design.to_dict()["design"],
        simulated=simulated,
        participants=table(rows.people, "participant", *condition, *_PARTICIPANT, *further),
        trials=trials,
        points=points,
        checks=table(rows.checks, *keys, "instruction", "given", "passed", *times),
        columns={**COLUMNS, **own, **design.point_columns},
        questionnaires=forms,
        _origin=design,
    )


def _task_columns(schedule: Schedule) -> dict[str, str]:
    return {key: text for task in schedule.tasks for key, text in task.describe().items()}


class _Rows:
    """The rows of each table, gathered one participant at a time."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.scored = schedule, schedule.is_scored
        self.listed = _task_columns(schedule).keys()
        self.unlisted: dict[str, str] = {}
        self.people: list[dict[str, Any]] = []
        self.trials: list[dict[str, Any]] = []
        self.checks: list[dict[str, Any]] = []
        self.points: list[dict[str, list[Any]]] = []
        self.questionnaires: list[dict[str, Any]] = []

    def add(self, record: Record) -> None:
        person = participant_row(self.schedule, record)
        self.people.append(person)
        who = {key: person[key] for key in ("participant", "condition") if key in person}
        for form in self.schedule.design.procedure.questionnaires:
            if form.name in record.questionnaires:
                answers = record.questionnaires[form.name]
                self.questionnaires += [who | row for row in form.rows(answers)]
        if not record.responses:
            return
        parts = self.schedule.session(record.number, record.condition or None).parts
        timed = zip_longest(record.responses, record.rt_ms, record.stored_at, record.details)
        for place, (trial, (response, rt_ms, at, details)) in enumerate(
            zip(record.trials, timed, strict=False), start=1
        ):
            task, block = parts[trial.block].task, parts[trial.block].block
            row = {**who, "trial": place, "stored_at": timestamp(at), **(details or {})}
            row["rt_ms"] = None if rt_ms is None else round(rt_ms)
            if block.name:
                row |= {"block": block.name, "practice": block.practice}
            if trial.instruction:
                given = " ".join(f"{key}={value}" for key, value in response.items())
                row |= {"instruction": trial.instruction, "given": given}
                self.checks.append(row | {"passed": task.passes(trial, response)})
                continue
            cells = task.row(trial, response) | row
            if not response.keys() <= self.listed:
                cells |= self._unlisted(response)
            if self.scored:
                correct = task.is_correct(trial, response)
                cells.setdefault("correct", np.nan if correct is None else int(correct))
                cells.setdefault("score", task.reward(trial, response))
            self.trials.append(cells)
            self.points.append(task.point_rows(trial, response))

    def _unlisted(self, response: Mapping[str, Any]) -> dict[str, Any]:
        """The parts of a response that the task's `columns` leave out. None may go missing."""
        found = {}
        for key, value in response.items():
            if key not in self.listed:
                name = f"response_{key}" if key in COLUMNS else key
                self.unlisted[name] = "Part of the response, as stored"
                found[name] = json.dumps(value) if isinstance(value, list | dict) else value
        return found
