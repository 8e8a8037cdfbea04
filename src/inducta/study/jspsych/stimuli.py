"""Write a task's trials as jsPsych's timeline variables."""

import json
import zlib
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from inducta.errors import InputError
from inducta.study.folders import new_folder
from inducta.study.jspsych.keys import STIMULI, VERSION, Key, TrialList, write_key
from inducta.study.schedule import Schedule
from inducta.study.settings import Study
from inducta.study.task import Trial

MAX_LISTS = 5000


def write_stimuli(study: Study, out: Path, lists: int) -> dict[str, int]:
    """Write what the browser needs for `lists` participants, and apart from it the key."""
    if not 1 <= lists <= MAX_LISTS:
        raise InputError(f"--lists must be from 1 to {MAX_LISTS:,}, not {lists}.")
    design, schedule = study.design, Schedule(study.design)
    drawn, timelines = [], []
    for number in range(1, lists + 1):
        session = schedule.session(number)
        trials = _with_ids(number, session.fixed_trials())
        drawn.append(TrialList(trials, session.condition, schedule.orders.index([*session.parts])))
        views = {} if schedule.is_plain else {n: p.task.view() for n, p in session.parts.items()}
        timelines.append([_variables(id, t, views.get(t.block)) for id, t in trials.items()])
    stimuli = {"version": VERSION, "task": design.name, "view": design.view(), "lists": timelines}
    with new_folder(out) as draft:
        (draft / STIMULI).write_bytes(to_json(stimuli))
        write_key(Key(design, drawn), draft)
    return {"lists": lists, "trials": sum(map(len, timelines))}


def _with_ids(number: int, trials: list[Trial]) -> dict[str, Trial]:
    """Each id ends in a checksum of what is shown, so that another study's key will not fit."""
    named = {}
    for place, drawn in enumerate(trials, start=1):
        trial = Trial(**json.loads(to_json(drawn, fallback=lambda array: array.tolist())))
        named[f"list{number}-{place}-{zlib.crc32(to_json(trial.shown())):08x}"] = trial
    return named


def _variables(id: str, trial: Trial, view: dict[str, Any] | None) -> dict[str, Any]:
    variables: dict[str, Any] = {"id": id, "instruction": trial.instruction}
    if view is not None:
        variables |= {"block": trial.block, "view": view}
    if taken := variables.keys() & trial.stimulus.keys():
        raise InputError(f"The timeline needs the name {taken.pop()!r}. Rename it in the stimulus.")
    return variables | trial.stimulus
