"""Another tool's table, such as jsPsych's CSV, in which only some rows are trials."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.behavior.columns import PEOPLE, Column, Spelling, read_columns
from inducta.behavior.paradigm import Paradigm, find_paradigm, options_of
from inducta.errors import InputError, choose
from inducta.modeling.data import is_simulated
from inducta.study.records import ENOUGH_TRIALS, PROLIFIC_ID
from inducta.study.tasks import installed_paradigms
from inducta.workflows.sources import Responses

_NOTHING = ["", "null", "undefined", "na", "n/a", "nan", "none"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user says about a table: see `analyze`.

    `options` holds those of the paradigm, and those of `tables.read_table`.
    """

    task: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, str] = field(default_factory=dict)
    key: str | Path | None = None
    scale: tuple[float, float] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def given(self) -> list[str]:
        """The names of the settings that are not at their defaults."""
        settings = {k: v for k, v in vars(self).items() if k != "options"} | dict(self.options)
        return [name for name, value in settings.items() if value not in (None, {})]

    def reading(self) -> dict[str, Any]:
        """The options of the reader."""
        known = ("sheet", "decimal", "header", "missing", "summary_rows")
        return {name: value for name, value in self.options.items() if name in known}


def read_foreign(sources: Sequence[Any], layout: Layout, *, other_columns: bool) -> Responses:
    """The trials of a table. A row is a trial if it describes a stimulus; the rest are counted.

    With `other_columns`, those that the paradigm does not know stay, for the user's own models.
    """
    names = [layout.task] if layout.task else sorted(installed_paradigms())
    candidates = {name: find_paradigm(name) for name in names}
    frames = [_load(source, layout, list(candidates.values())) for source in sources]
    task = layout.task or _guess_task(candidates, frames[0], Spelling(layout.columns))
    paradigm = candidates[task]
    options = {k: v for k, v in layout.options.items() if k not in layout.reading()}
    for name in options.keys() - options_of(paradigm.complete):
        raise InputError(f"{name} does not apply to the {task} task. Leave it out.")
    if paradigm.join and len(frames) > 1:
        frames, layout = _renamed(frames, layout)
        frames = [paradigm.join(*frames)]
    frame, columns = frames[0], PEOPLE | dict(paradigm.table_columns())
    notes: list[str] = []
    spelling = _spelling(frame, columns, layout.columns, notes)

    everyone: list[str] = []
    if spelling.offers(frame, "participant"):
        name = spelling.find(frame, "participant")
        frame = frame.assign(**{name: tables.labels(frame, name, required=False)})
        everyone = frame[name].dropna().unique().tolist()
    frame = _trials(frame, columns, spelling, layout.where, notes)
    simulated = is_simulated(frame)
    trials = read_columns(frame, columns, names=spelling.names, scale=layout.scale)
    if trials.empty:
        raise InputError("No trial has a response.")
    if len(trials) < len(frame):
        notes += map(
            str, tables.left_out(frame, ~frame.index.isin(trials.index), "no response")[-1:]
        )
    if other_columns:
        used = {spelling.find(frame, role) for role in trials}
        rest = [name for name in frame if name not in used and not tables.has(trials, str(name))]
        trials = trials.join(frame[rest])
    if everyone:
        place = frame.groupby(spelling.find(frame, "participant")).cumcount() + 1
        trials = trials if "trial" in trials else trials.assign(trial=place)
    if aliases := _aliases(everyone):
        trials, everyone = trials.replace({"participant": aliases}), list(aliases.values())
        notes.append(
            f"The table holds Prolific IDs, so participants are named {everyone[0]} and so on, in "
            "the order of their first rows."
        )
    if paradigm.complete:
        trials, assumed = paradigm.complete(trials, None, **options)
        notes += assumed
    participants = _participants(everyone, trials, [k for k in paradigm.responses() if k in trials])
    if simulated:
        participants, trials = participants.assign(simulated=True), trials.assign(simulated=True)
    return Responses(Path(task).name, paradigm, None, participants, trials, simulated, notes)


def _load(source: Any, layout: Layout, paradigms: Sequence[Paradigm]) -> pd.DataFrame:
    """A frame, a file or a folder of files, with the columns of the key joined on."""
    spelling, columns = Spelling(layout.columns), dict(PEOPLE)
    for paradigm in paradigms:
        columns |= paradigm.table_columns()
    text = [spelling.of(role) for role, column in columns.items() if column.kind == "label"]
    reading = {"text": [*text, "id", *layout.where], **layout.reading()}
    if not isinstance(source, str | Path):
        frame = tables.as_frame(source)
        frame = frame if frame.index.is_unique else frame.reset_index(drop=True)
    elif Path(source).is_dir():
        frame = tables.read_folder(source, participant=spelling.of("participant"), **reading)
    else:
        frame = tables.read_table(source, **reading)
    if layout.key is None:
        return frame
    key = tables.read_table(layout.key, text=["id"])
    ids, known = frame[tables.find_column(frame, "id")], key[tables.find_column(key, "id")]
    tables.refuse(known, known.duplicated(), "Each id may have only one row in the key.")
    tables.refuse(ids, ids.notna() & ~ids.isin(known), f"{layout.key} has no such id.")
    joined = key.set_axis(known).reindex(ids).set_axis(frame.index)
    return frame.assign(**{name: joined[name] for name in joined if not tables.has(frame, name)})


def _renamed(frames: list[pd.DataFrame], layout: Layout) -> tuple[list[pd.DataFrame], Layout]:
    """Tables with Inducta's names in place of the user's, and the names that none of them has."""
    names = dict(layout.columns)
    for role, name in layout.columns.items():
        for i, frame in enumerate(frames):
            if tables.has(frame, name):
                own = tables.find_column(frame, name)
                others = [tables.find_column(frame, role)] if tables.has(frame, role) else []
                frames[i] = frame.drop(columns=[own, *others]).assign(**{role: frame[own]})
                names.pop(role, None)
    return frames, replace(layout, columns=names)


def _guess_task(candidates: Mapping[str, Paradigm], frame: pd.DataFrame, spelling: Spelling) -> str:
    """The task with the greatest share of its required stimulus columns here, and then of all."""

    def match(name: str) -> tuple[float, float]:
        columns = candidates[name].table_columns()
        found = {role: spelling.offers(frame, role) for role in columns if role != "response"}
        needed = [found[k] for k in found if columns[k].required and not columns[k].response]
        if candidates[name].join and not all(needed):
            return 0, 0  # Such a task's data seldom come as one table.
        return sum(needed) / max(len(needed), 1), sum(found.values()) / max(len(found), 1)

    tasks = [name for name, paradigm in candidates.items() if paradigm.task]
    if not match(best := max(tasks, key=match))[1]:
        raise InputError(
            f"No task has any of the columns {', '.join(map(str, frame))}. "
            f"Choose one with --task ({', '.join(tasks)}), and name its columns."
        )
    return best


def _spelling(
    frame: pd.DataFrame, columns: Mapping[str, Column], names: Mapping[str, str], notes: list[str]
) -> Spelling:
    """The user's names. jsPsych's `response` stands for a task's only response."""
    for role in names:
        choose("column", role, [*columns, *(k.rpartition("_")[2] for k in columns if "_" in k)])
    spelling, responses = Spelling(names), [k for k, own in columns.items() if own.response]
    if any(spelling.offers(frame, role) for role in responses):
        return spelling
    if sum(columns[role].required for role in responses) > 1 or not tables.has(frame, "response"):
        spelling.find(frame, responses[0])
    name = tables.find_column(frame, "response")
    notes.append(f"The {responses[-1]} is read from the column {name}.")
    return Spelling({responses[-1]: name, **names})


def _trials(
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    spelling: Spelling,
    where: Mapping[str, str],
    notes: list[str],
) -> pd.DataFrame:
    """The rows that describe a stimulus, other than attention checks and practice."""
    roles = [role for role, own in columns.items() if own.required and not own.response]
    marks = [spelling.find(frame, role) for role in roles or _offered(frame, columns, spelling)]
    is_trial = np.any([_is_filled(frame[name]) for name in marks], axis=0)
    if not is_trial.any():
        raise InputError(f"No row is a trial: {' and '.join(marks)} are empty.")
    for name in ("check", "practice"):
        if tables.has(frame, name):
            words = tables.labels(frame, name, required=False).str.lower()
            is_trial &= ~words.isin(["true", "1", "yes"]).to_numpy()
    for name, value in where.items():
        cells = frame[tables.find_column(frame, name)].astype(str).str.strip()
        matches = (cells.str.casefold() == str(value).strip().casefold()).to_numpy()
        if not (is_trial & matches).any():
            known = ", ".join(map(str, cells[is_trial].unique()[:10]))
            raise InputError(f"No trial has {name} = {value}. The values are: {known}.")
        is_trial &= matches
    if not is_trial.all():
        notes.append(f"Rows that are not trials, left out: {(~is_trial).sum():,}.")
        frame = frame[is_trial]
    if tables.has(frame, "trial_type"):
        # jsPsych may copy a stimulus's data to other screens, whose buttons would pass for answers.
        response = frame[spelling.find(frame, _offered(frame, columns, spelling)[0])]
        kinds = (
            frame[tables.find_column(frame, "trial_type")][_is_filled(response)].dropna().unique()
        )
        if len(kinds) > 1:
            raise InputError(
                f"Rows of several kinds have a response: {', '.join(map(str, kinds))}. "
                f"Choose one, as in --where trial_type={kinds[0]}"
            )
    return frame


def _offered(frame: pd.DataFrame, columns: Mapping[str, Column], spelling: Spelling) -> list[str]:
    return [role for role, own in columns.items() if own.response and spelling.offers(frame, role)]


def _is_filled(column: pd.Series) -> np.ndarray:
    filled = column.notna()
    if pd.api.types.infer_dtype(column) in ("string", "mixed-integer"):
        filled &= ~column.astype(str).str.strip().str.lower().isin(_NOTHING)
    return filled.to_numpy()


def _aliases(names: Sequence[str]) -> dict[str, str]:
    """New names for everyone if any holds a Prolific ID, since reports get passed around."""
    if not any(PROLIFIC_ID.search(name.lower()) for name in names):
        return {}
    return {name: f"p{i:0{len(str(len(names)))}}" for i, name in enumerate(names, start=1)}


def _participants(names: list[str], trials: pd.DataFrame, responses: list[str]) -> pd.DataFrame:
    if not names:
        return pd.DataFrame(columns=["participant", "status", "trials", "flags"])
    groups = trials.groupby("participant")
    count = groups.size().reindex(names, fill_value=0)
    scalars = [name for name in responses if np.ndim(trials[name].iloc[0]) == 0]
    varies = (groups[scalars].nunique() > 1).any(axis=1).reindex(names, fill_value=True)
    raised = pd.DataFrame(
        {
            "constant": ~varies & (count >= ENOUGH_TRIALS) & bool(scalars),
            "short": (count > 0) & (count < count[count > 0].median() / 2),
        }
    )
    flags = [" ".join(raised.columns[row]) for row in raised.to_numpy()]
    return pd.DataFrame(
        {"participant": names, "status": "complete", "trials": count.to_numpy(), "flags": flags}
    )
