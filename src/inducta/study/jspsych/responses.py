"""Read the data that jsPsych saved into a study's own tables."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import multimode
from typing import Any

import pandas as pd
from pydantic import ValidationError

from inducta import tables
from inducta.errors import InputError, choose, quote
from inducta.study.data import StudyData, tabulate
from inducta.study.jspsych.keys import TrialList, read_key
from inducta.study.records import PROLIFIC_ID, Record
from inducta.study.schedule import Schedule
from inducta.study.strict import Strict
from inducta.tables import omissions

_FILE = "name_of_file"
_PARTICIPANT = ["participant", "participant_id", "subject_id", "subject", "prolific_pid", _FILE]


@dataclass
class _Answer:
    """What the rows of one trial hold. A trial may take several screens, each with its row."""

    row: Any
    model: type[Strict]
    values: dict[str, Any] = field(default_factory=dict)
    rt_ms: float = 0.0


def load_jspsych(
    source: Any,
    key: str | Path,
    *,
    participant: str | None = None,
    response: Mapping[str, str] | None = None,
    where: Mapping[str, str] | None = None,
    **reading: Any,
) -> StudyData:
    """The tables of a task that ran in jsPsych, on stimuli from `export(format="jspsych")`.

    A row is a trial if it has an `id`. Attention checks are scored and participants flagged as in
    any study. Someone who saw fewer trials than most others has the status "abandoned".

    Args:
        source: jsPsych's CSV or JSON, a folder with a file for each participant, or a frame.
        key: The export's folder, or its key.csv.
        participant: The column that tells participants apart. The default is `participant`,
            `participant_id`, `subject_id`, `subject` or `PROLIFIC_PID`, or else the file's name.
        response: The column of each part of the task's response, as in `{"rating": "slider"}`.
            The default is a column of the part's name, or else jsPsych's own `response`.
        where: Keep only the rows with these values, as in `{"trial_type": "inducta"}`.
        **reading: Options of `tables.read_table`.

    Returns:
        The tables that `load_data` gives for a study served by Inducta.

    Example:
        >>> from inducta import study
        >>> study.load_jspsych("results.csv", "stimuli").checks["passed"].mean()  # doctest: +SKIP
        0.95
    """
    design, lists = (known := read_key(key)).design, known.list_of()
    schedule, named = Schedule(design), dict(response or {})
    parts = {k: v for task in schedule.tasks for k, v in task.response_model().model_fields.items()}
    for part in named:
        choose("part of the response", part, parts)
    words = [named.get(k, k) for k, part in parts.items() if part.annotation not in (int, float)]
    text = ["id", "response", participant or _FILE, *_PARTICIPANT, *words, *(where or {})]
    frame = _trial_rows(_read(source, participant or _FILE, text, reading), lists, where or {})
    who = _participants(frame, participant, lists)
    model_in = cache(lambda condition, block: schedule.task(condition, block).response_model())
    models = [model_in(lists[id].condition, lists[id].trials[id].block) for id in frame["id"]]
    people = _answers(frame, who, models, named)

    # A list may be longer in one condition than in another.
    list_of = {name: lists[next(iter(answers))] for name, answers in people.items()}
    seen = defaultdict(list)
    for name, answers in people.items():
        seen[list_of[name].condition].append(len(answers))
    # Reports get passed around, so they never show a Prolific ID.
    private = any(PROLIFIC_ID.search(name.lower()) for name in people)
    records = []
    for number, (name, answers) in enumerate(people.items(), start=1):
        given = {id: answer for id, answer in answers.items() if answer.values}
        own = list_of[name]
        finished = len(answers) >= max(multimode(seen[own.condition]))
        times = [answer.rt_ms for answer in given.values()]
        records.append(
            Record(
                number,
                [lists[id].trials[id] for id in given],
                [_checked(answer) for answer in given.values()],
                rt_ms=times if all(times) else (),
                participant=f"p{number:0{len(str(len(people)))}}" if private else name,
                status="complete" if finished else "abandoned",
                condition=own.condition,
                order=own.order,
            )
        )
    empty = [a.row for answers in people.values() for a in answers.values() if not a.values]
    frame.attrs["left_out"] = []
    omissions.announce(frame, tables.left_out(frame, frame.index.isin(empty), "no response"))
    return tabulate(design, records, simulated=_is_simulated(frame))


def _read(source: Any, participant: str, text: list[str], reading: dict[str, Any]) -> pd.DataFrame:
    if not isinstance(source, str | Path):
        frame = tables.as_frame(source)
        return frame if frame.index.is_unique else frame.reset_index(drop=True)
    path = Path(source)
    if path.is_dir() and not any(path.glob("*.[cCtT][sS][vV]")) and any(path.glob("*.json")):
        parts = {file.name: _read_json(file) for file in sorted(path.glob("*.json"))}
        return pd.concat(p.rename(index=lambda row, n=n: f"{row} of {n}") for n, p in parts.items())
    if path.is_dir():
        return tables.read_folder(path, participant=participant, text=text, **reading)
    if path.suffix.lower() == ".json":
        return _read_json(path)
    return tables.read_table(path, text=text, **reading).assign(**{_FILE: path.stem})


def _read_json(path: Path) -> pd.DataFrame:
    try:
        rows = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    if not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
        raise InputError(f"{path} must hold a list of trials, as from jsPsych.data.get().json().")
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    return frame.assign(**{_FILE: path.stem})


def _trial_rows(frame: pd.DataFrame, ids: Iterable[str], where: Mapping[str, str]) -> pd.DataFrame:
    if not tables.has(frame, "id"):
        raise InputError("The data have no column id. Save each trial's timeline variable id.")
    frame = frame.rename(columns={tables.find_column(frame, "id"): "id"})
    frame["id"] = tables.labels(frame, "id", required=False)
    frame = frame[frame["id"].notna()]
    for name, value in where.items():
        cells = tables.labels(frame, name, like=[value], required=False)
        if not (cells == value).any():
            seen = ", ".join(cells.dropna().unique()[:10])
            raise InputError(f"No trial has {name} = {value}. The values are: {seen}.")
        frame = frame[cells == value]
    if frame.empty:
        raise InputError("No row has an id. Save each trial's timeline variable id.")
    unknown = ~frame["id"].isin(list(ids))
    tables.refuse(frame["id"], unknown, "The key has no such id. Use the key of these stimuli.")
    return frame


def _participants(
    frame: pd.DataFrame, name: str | None, lists: Mapping[str, TrialList]
) -> pd.Series:
    name = name or next((name for name in _PARTICIPANT if tables.has(frame, name)), "participant")
    who = tables.labels(frame, name)
    if name == _FILE:
        group = frame["id"].str.partition("-")[0]
        remedy = "The file holds several participants. Name their column with --participant."
    else:
        group = frame["id"].map(lambda id: lists[id].condition)
        remedy = "This participant's earlier trials are of another condition."
    tables.refuse(frame["id"], group != group.groupby(who).transform("first"), remedy)
    return who


def _cells(column: pd.Series) -> list[Any]:
    """Each cell as jsPsych had it: None where it wrote nothing, and lists and objects parsed."""
    cells = column.astype(object).where(column.notna(), None).tolist()
    for i, cell in enumerate(cells):
        if isinstance(cell, str) and cell.strip().lower() in ("", "null", "undefined", "na"):
            cells[i] = None
        elif isinstance(cell, str) and cell.startswith(("{", "[")):
            try:
                cells[i] = json.loads(cell)
            except (ValueError, RecursionError):
                continue
    return cells


def _part(frame: pd.DataFrame, model: type[Strict], part: str, name: str | None) -> list[Any]:
    """Each row's value for one part of the response."""
    if name or tables.has(frame, part):
        # A part may itself be named `response`, and stand in jsPsych's object of that name.
        cells = _cells(frame[tables.find_column(frame, name or part)])
        return [cell.get(part, cell) if isinstance(cell, dict) else cell for cell in cells]
    if not tables.has(frame, "response"):
        return [None] * len(frame)
    column = frame[tables.find_column(frame, "response")]
    cells = _cells(column)
    if any(isinstance(cell, dict) for cell in cells) or len(model.model_fields) > 1:
        return [cell.get(part) if isinstance(cell, dict) else None for cell in cells]
    if model.model_fields[part].annotation is bool:
        remedy = f"A button's number does not say yes or no. Save true or false as {part}."
        tables.refuse(column, [str(cell) in ("0", "1", "0.0", "1.0") for cell in cells], remedy)
    return cells


def _answers(
    frame: pd.DataFrame, who: pd.Series, models: list[type[Strict]], named: Mapping[str, str]
) -> dict[str, dict[str, _Answer]]:
    """By participant, the trials that they saw, in that order. Each row has a response model."""
    found: dict[Any, dict[str, Any]] = {row: {} for row in frame.index}
    for model in dict.fromkeys(models):
        rows = frame[[one is model for one in models]]
        for part in model.model_fields:
            for row, cell in zip(
                rows.index, _part(rows, model, part, named.get(part)), strict=True
            ):
                if cell is not None:
                    found[row][part] = cell
    if not any(found.values()):
        parts = ", ".join(models[0].model_fields)
        raise InputError(f"No trial has a response. Save it as {parts}.")
    frame.attrs["check_codes"] = False  # jsPsych writes null for no time, so 9999 is a real one.
    times = tables.numbers(frame, "rt").fillna(0) if tables.has(frame, "rt") else [0] * len(frame)
    people: dict[str, dict[str, _Answer]] = defaultdict(dict)
    for row, name, id, rt_ms, model in zip(found, who, frame["id"], times, models, strict=True):
        answer, values = people[name].setdefault(id, _Answer(row, model)), found[row]
        if values.keys() & answer.values.keys():
            raise InputError(
                f"Rows {answer.row} and {row} both answer {id}. Name the column of participants "
                "with --participant, or choose one kind of row, as in --where trial_type=NAME."
            )
        if values:
            answer.row, answer.rt_ms = row, answer.rt_ms + rt_ms
            answer.values |= values
    # Someone may leave between a trial's screens. A part that nobody has is a mistake to name.
    saved = {part for values in found.values() for part in values if not part.endswith("_ms")}
    for answers in people.values():
        for answer in answers.values():
            required = {k for k, part in answer.model.model_fields.items() if part.is_required()}
            if (required & saved) - answer.values.keys():
                answer.values = {}
    return people


def _checked(answer: _Answer) -> dict[str, Any]:
    """The response as the study's own server would store it. A time within it may be missing."""
    model = answer.model
    untimed = [p for p in model.model_fields if p.endswith("_ms") and p not in answer.values]
    try:
        valid = model.model_validate(answer.values | dict.fromkeys(untimed, 0), strict=False)
    except ValidationError as error:
        fault = error.errors()[0]
        part = ".".join(map(str, fault["loc"])) or "the response"
        if fault["type"] == "missing":
            raise InputError(f"Row {answer.row} has no {part}. Save it under that name.") from None
        cause = fault["msg"].removeprefix("Input ")
        raise InputError(
            f"Row {answer.row}: {part} {cause}, not {quote(fault['input'])}."
        ) from None
    return valid.model_dump(mode="json") | dict.fromkeys(untimed)


def _is_simulated(frame: pd.DataFrame) -> bool:
    if not tables.has(frame, "simulated"):
        return False
    marks = tables.yes_no(frame, "simulated") == 1
    if marks.any() != marks.all():
        raise InputError("The data mix simulated and real participants. Analyse each kind apart.")
    return bool(marks.any())
