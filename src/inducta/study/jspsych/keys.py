"""The key of a jsPsych export: all that the browser must not know about each trial.

key.json holds the design and the whole trials. key.csv shows the same trials as a table.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic_core import to_json

from inducta import tables
from inducta.errors import InputError
from inducta.study.schedule import Schedule
from inducta.study.settings import FILE, load_study, stored_design
from inducta.study.task import Task, Trial

VERSION = 1
STIMULI, TABLE, KEY = "stimuli.json", "key.csv", "key.json"


class TrialList(NamedTuple):
    """One participant's trials by their ids, with the condition and the order of blocks."""

    trials: dict[str, Trial]
    condition: str = ""
    order: int = 0


class Key(NamedTuple):
    """A design, and the lists that were drawn from it."""

    design: Task
    lists: list[TrialList]

    def list_of(self) -> dict[str, TrialList]:
        """The list that each id is in."""
        return {id: one for one in self.lists for id in one.trials}


def write_key(key: Key, folder: Path) -> None:
    """Write both forms of the key, and the files of a task that Inducta does not have."""
    design, lists = key.design, [one._asdict() for one in key.lists]
    (folder / KEY).write_bytes(to_json({"version": VERSION, **design.to_dict(), "lists": lists}))
    rows = [
        {"id": id, "check": bool(trial.instruction)}
        | ({"condition": one.condition} if one.condition else {})
        | ({"block": trial.block} if trial.block else {})
        | {**trial.hidden, "answer": trial.answer}
        for one in key.lists
        for id, trial in one.trials.items()
    ]
    tables.write_csv(pd.json_normalize(rows, sep="_"), folder / TABLE)
    if design.name.endswith(".py"):
        script = design.script
        for path in [
            script,
            script.with_suffix(".py"),
            *script.parent.glob(f"{script.stem}.*.toml"),
        ]:
            shutil.copyfile(path, folder / path.name)


def is_whole(key: str | Path) -> bool:
    """Whether `read_key` can tell the design. Any other table can only be joined by its `id`."""
    folder = _export_of(Path(key))
    return folder is not None and ((folder / KEY).is_file() or _design_above(folder) is not None)


def read_key(key: str | Path) -> Key:
    """The key of an export, given its folder, its key.csv or its key.json."""
    if not Path(key).exists():
        raise InputError(f"{key} does not exist. Name the folder of a jspsych export.")
    folder = _export_of(Path(key))
    try:
        if folder and (folder / KEY).is_file():
            return _from_json(folder / KEY)
        if folder and (design := _design_above(folder)):
            return Key(design, _from_table(folder, design))
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"The key in {folder} is damaged ({error}). Export it again.") from None
    raise InputError(
        f"{key} does not say what the design was. Keep {KEY} beside {TABLE}. If the export has no "
        f"{KEY}, put its folder in the exports folder of its study."
    )


def _export_of(key: Path) -> Path | None:
    if key.is_dir():
        return key
    return key.parent if key.name in (TABLE, KEY) else None


def _from_json(path: Path) -> Key:
    content = json.loads(path.read_bytes())
    if content["version"] != VERSION:
        raise InputError(f"{path} is of version {content['version']}. Upgrade Inducta.")
    lists = []
    for one in content["lists"]:
        trials = {id: Trial(**trial) for id, trial in one["trials"].items()}
        lists.append(TrialList(trials, one["condition"], one["order"]))
    return Key(stored_design(content["task"], content["design"], path.parent), lists)


def _design_above(folder: Path) -> Task | None:
    """For an export of Inducta 0.1, which has no key.json: the design of the study it lies in."""
    study = folder.resolve().parent.parent
    if not all(path.is_file() for path in (study / FILE, folder / STIMULI, folder / TABLE)):
        return None
    design, stimuli = load_study(study).design, json.loads((folder / STIMULI).read_bytes())
    view = json.loads(to_json(design.view()))
    same = stimuli["task"] == design.name and stimuli["view"].items() <= view.items()
    return design if same and Schedule(design).is_plain else None


def _from_table(folder: Path, design: Task) -> list[TrialList]:
    """Trials from stimuli.json and key.csv, nested again as those that the design draws."""
    table = tables.read_table(folder / TABLE, text=["id"], decimal=".", summary_rows="keep")
    rows = table.astype(object).where(table.notna(), None).set_index("id").to_dict("index")
    samples = {bool(trial.instruction): trial for trial in design.trials_for(1)}
    lists = []
    for timeline in json.loads((folder / STIMULI).read_bytes())["lists"]:
        trials = {}
        for stimulus in timeline:
            id, instruction = stimulus.pop("id"), stimulus.pop("instruction")
            sample = samples[bool(instruction)]
            hidden = _nest(sample.hidden, rows[id])
            answer = _nest(sample.answer, rows[id], "answer_")
            trials[id] = Trial(stimulus, hidden, answer, instruction)
        lists.append(TrialList(trials))
    return lists


def _nest(sample: Mapping[str, Any], row: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for name, like in sample.items():
        if isinstance(like, Mapping):
            nested[name] = _nest(like, row, f"{prefix}{name}_")
            continue
        value = row.get(prefix + name)
        # A column with an empty cell has lost its whole numbers and its Booleans.
        if isinstance(like, bool):
            value = str(value).lower() == "true"
        elif isinstance(like, int) and isinstance(value, float) and value.is_integer():
            value = int(value)
        nested[name] = value
    return nested
