"""Write a task's trials as jsPsych's timeline variables."""

import json
import math
import zlib
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from inducta.errors import InputError
from inducta.study.folders import new_folder
from inducta.study.jspsych.keys import STIMULI, VERSION, Key, TrialList, write_key
from inducta.study.jspsych.plugin import write_plugin
from inducta.study.server.markup import Markup
from inducta.study.session import Part
from inducta.study.settings import Study
from inducta.study.task import Trial

MAX_LISTS = 5000
MAX_OPTIONS = 16
"""Feedback is worked out beforehand for every possible response, if there are at most this many."""


def write_stimuli(study: Study, out: Path, lists: int) -> dict[str, int]:
    """Write what the browser needs for `lists` participants, and apart from it the key."""
    if not 1 <= lists <= MAX_LISTS:
        raise InputError(f"--lists must be from 1 to {MAX_LISTS:,}, not {lists}.")
    design, schedule = study.design, study.schedule
    drawn, timelines = [], []
    for number in range(1, lists + 1):
        session = schedule.session(number)
        trials = _with_ids(number, session.fixed_trials())
        drawn.append(TrialList(trials, session.condition, schedule.orders.index([*session.parts])))
        timelines.append(
            [
                _variables(id, t, session.parts[t.block], schedule.is_plain)
                for id, t in trials.items()
            ]
        )
    instructions = {name: _instructions(study, name) for name in schedule.conditions}
    stimuli = {"version": VERSION, "task": design.name, "view": design.view(), "lists": timelines}
    stimuli["instructions"] = [instructions[one.condition] for one in drawn]
    with new_folder(out) as draft:
        (draft / STIMULI).write_bytes(_encode(stimuli))
        write_plugin(study, draft / "plugin")
        write_key(Key(design, drawn), draft)
    return {"lists": lists, "trials": sum(map(len, timelines))}


def not_carried(study: Study) -> list[str]:
    """A sentence on each thing that the design asks for, and the lists cannot hold."""
    schedule, procedure = study.schedule, study.design.procedure
    parts = [p for name in schedule.conditions for p in schedule.session(1, name).parts.values()]
    lacking = {
        "the criterion (each block runs to its end)": any(part.criterion for part in parts),
        "the adaptive choice of trials (they are random)": any(p.task.is_adaptive() for p in parts),
        "feedback": any(
            part.feedback and not _options(part.task.response_model()) for part in parts
        ),
        "the blocks' instructions and breaks": any(
            part.block.instructions or part.block.break_seconds for part in parts
        ),
        "questionnaires": procedure.questionnaires,
    }
    return [f"The export leaves out {what}." for what, applies in lacking.items() if applies]


def _encode(content: Any) -> bytes:
    return to_json(content, inf_nan_mode="null", fallback=lambda array: array.tolist())


def _instructions(study: Study, condition: str) -> str:
    task = study.schedule.task(condition)
    markdown = task.shown_instructions()
    html = Markup(study.folder).render(markdown.replace("{example}", ""))
    return f'<div class="inducta">{html}</div>'


def _with_ids(number: int, trials: list[Trial]) -> dict[str, Trial]:
    """Each id ends in a checksum of what is shown, so that another study's key will not fit."""
    named = {}
    for place, drawn in enumerate(trials, start=1):
        trial = Trial(**json.loads(_encode(drawn)))
        named[f"list{number}-{place}-{zlib.crc32(to_json(trial.shown())):08x}"] = trial
    return named


def _variables(id: str, trial: Trial, part: Part, plain: bool) -> dict[str, Any]:
    if taken := {"id", "instruction", "inducta"} & trial.stimulus.keys():
        raise InputError(f"The timeline needs the name {taken.pop()!r}. Rename it in the stimulus.")
    task = part.task
    setting: dict[str, Any] = {} if plain else {"block": trial.block, "view": task.view()}
    if part.feedback and not trial.instruction:
        setting["feedback"] = [
            {"response": r, "truth": task.reveal(trial, r), "correct": task.is_correct(trial, r)}
            for r in _options(task.response_model())
        ]
    variables = {"id": id, "instruction": trial.instruction, **trial.stimulus}
    return variables | {"inducta": setting} if setting else variables


@lru_cache(maxsize=8)
def _options(model: type[BaseModel]) -> list[dict[str, Any]]:
    """Every possible response, or none if there are too many."""
    levels = {}
    for name, spec in model.model_json_schema()["properties"].items():
        if spec.get("type") == "boolean":
            levels[name] = [True, False]
        elif spec.get("type") == "integer" and {"minimum", "maximum"} <= spec.keys():
            levels[name] = [*range(spec["minimum"], spec["maximum"] + 1)[: MAX_OPTIONS + 1]]
        else:
            levels[name] = spec.get("enum", [])
    if math.prod(map(len, levels.values())) > MAX_OPTIONS:
        return []
    return [dict(zip(levels, values, strict=True)) for values in product(*levels.values())]
