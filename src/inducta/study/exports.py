"""Write a study's data to a folder, and read it back."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

import inducta
from inducta import tables
from inducta.display import Block, Result
from inducta.errors import InputError, choose
from inducta.files import write_text
from inducta.study.data import TABLES, StudyData, tabulate, typed
from inducta.study.settings import FILE, Study, load_study
from inducta.study.store.reading import Snapshot, read_snapshot
from inducta.study.task import Task

FORMATS = ("csv", "psych-ds", "xlsx", "jspsych")
MANIFEST = "export.json"
VERSION = 1

_WORKBOOK = "data.xlsx"
_SHEET_ROWS = 1_000_000


@dataclass(frozen=True, repr=False)
class Export(Result):
    """What an export wrote, and the rows of each table."""

    folder: Path
    files: list[str]
    rows: dict[str, int]
    prolific_ids: Path | None = None

    def summary(self) -> list[Block]:
        rows = ", ".join(f"{name} {count:,}" for name, count in self.rows.items())
        blocks: list[Block] = ["\n  ".join([f"Wrote {self.folder}", *self.files]), f"Rows: {rows}."]
        if self.prolific_ids:
            blocks.append(f"The Prolific IDs are in {self.prolific_ids}. Do not share that file.")
        return blocks


def export(
    folder: str | Path,
    *,
    out: str | Path | None = None,
    format: str = "csv",
    prolific_ids: bool = False,
    lists: int = 50,
) -> Export:
    """Write a study's data into a new folder, by default under its exports/.

    With `prolific_ids`, the key to the pseudonyms goes in a file beside that folder. The format
    "jspsych" writes no responses, but fresh stimuli for `lists` participants.
    """
    choose("format", format, FORMATS)
    study = load_study(folder)
    out = _dated(study, format) if out is None else Path(out)
    _check_new(out)
    if format == "jspsych":
        if prolific_ids:
            raise InputError("The jspsych format holds stimuli only. Leave out --prolific-ids.")
        return _written(out, _write_stimuli(study.design, out, lists))

    suffix = "xlsx" if format == "xlsx" else "csv"
    whole = out if out.name not in ("", "..") else out.resolve()
    key = whole.with_name(f"{whole.name}-prolific-ids.{suffix}") if prolific_ids else None
    if key and key.exists():
        raise InputError(f"{key} exists already. Choose another folder with --out.")
    snapshot = read_snapshot(study)
    data = tabulate(snapshot.design, snapshot.records, simulated=False)
    written = write_data(data, out, format=format, title=study.settings.title)
    if key:
        _write_key(snapshot, data, key)
    return Export(out, written.files, written.rows, key)


def write_data(data: StudyData, out: str | Path, *, format: str = "csv", title: str = "") -> Export:
    """Write the tables into a folder that is new or empty, whole or not at all."""
    choose("format", format, FORMATS[:3])
    out, frames = Path(out), data.tables()
    with _new_folder(out) as draft:
        if format == "xlsx":
            sheets = {
                _sheet(name, start): frame.iloc[start : start + _SHEET_ROWS]
                for name, frame in frames.items()
                for start in range(0, max(len(frame), 1), _SHEET_ROWS)
            }
            tables.write_xlsx(sheets, draft / _WORKBOOK)
        else:
            for name, frame in frames.items():
                tables.write_csv(frame, draft / _file(name, format, data.simulated))
        if format == "psych-ds":
            _write_json(draft / "dataset_description.json", _description(data, title))
        manifest = {
            "version": VERSION,
            "inducta": inducta.__version__,
            "format": format,
            "simulated": data.simulated,
            "task": data.task,
            "design": data.settings,
            "tables": {name: _outline(frame) for name, frame in frames.items()},
            "columns": data.columns,
        }
        _write_json(draft / MANIFEST, manifest)
    return _written(out, {name: len(frame) for name, frame in frames.items()})


def load_data(source: str | Path) -> StudyData:
    """The tables of a study's folder (previews left out), or of a folder that an export wrote."""
    folder = Path(source)
    if (folder / FILE).is_file():
        snapshot = read_snapshot(load_study(folder))
        return tabulate(snapshot.design, snapshot.records, simulated=False)
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} is neither a study nor an export: it has no {FILE} or {MANIFEST}."
        )
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["version"] != VERSION:
            raise InputError(f"{path} is of version {manifest['version']}. Upgrade Inducta.")
        frames = {name: _read(folder, name, manifest) for name in TABLES}
        task, design, columns = manifest["task"], manifest["design"], manifest["columns"]
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Export the study again.") from None
    return StudyData(task, design, manifest["simulated"], **frames, columns=columns, _origin=folder)


def _outline(frame: pd.DataFrame) -> dict[str, Any]:
    text = [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"]
    return {"rows": len(frame), "columns": list(frame), "text": text}


def _read(folder: Path, name: str, manifest: dict[str, Any]) -> pd.DataFrame:
    table = manifest["tables"].get(name, {"rows": 0, "columns": []})
    if not table["rows"]:
        return typed(pd.DataFrame(columns=table["columns"]))
    if manifest["format"] == "xlsx":
        path = folder / _WORKBOOK
        sheets: list[Any] = [_sheet(name, at) for at in range(0, table["rows"], _SHEET_ROWS)]
    else:
        path, sheets = folder / _file(name, manifest["format"], manifest["simulated"]), [None]
    parts = [tables.read_table(path, sheet=sheet, text=table["text"]) for sheet in sheets]
    frame = pd.concat(parts, ignore_index=True)
    if lacking := [column for column in table["columns"] if column not in frame]:
        raise InputError(f"{path} has lost its column {lacking[0]!r}. Export the study again.")
    for column in {"simulated", "passed"} & set(frame):
        frame[column] = frame[column].astype(str).str.lower().isin(["true", "1"])
    try:
        return typed(frame)
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} has been changed ({error}). Export the study again.") from None


def _file(name: str, format: str, simulated: bool) -> str:
    if format == "csv":
        return f"{name}.csv"
    return f"data/{'condition-simulated_' * simulated}description-{name}_data.csv"


def _sheet(name: str, start: int) -> str:
    return f"{name} {start // _SHEET_ROWS + 1}" if start else name


def _description(data: StudyData, title: str) -> dict[str, Any]:
    names = dict.fromkeys(column for frame in data.tables().values() for column in frame)
    people = "simulated participants, which say nothing about people"
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": (title or f"The {data.task} task") + " (simulated)" * data.simulated,
        "description": f"Responses to the {data.task} task of Inducta {inducta.__version__}, from "
        f"{people if data.simulated else 'participants under pseudonyms'}.",
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": data.columns[name]}
            for name in names
        ],
    }


def _write_stimuli(design: Task, out: Path, lists: int) -> dict[str, int]:
    """jsPsych's timeline variables, and apart from them what the browser should not know."""
    if not 1 <= lists <= 5000:
        raise InputError(f"--lists must be from 1 to 5,000, not {lists}.")
    timelines, key = [], []
    for number in range(1, lists + 1):
        trials = {f"list{number}-{i}": t for i, t in enumerate(design.trials_for(number), start=1)}
        timelines.append(
            [{"id": id, "instruction": t.instruction, **t.stimulus} for id, t in trials.items()]
        )
        key += [
            {"id": id, "check": bool(t.instruction), **t.hidden, "answer": t.answer}
            for id, t in trials.items()
        ]
    stimuli = {"version": VERSION, "task": design.name, "view": design.view(), "lists": timelines}
    with _new_folder(out) as draft:
        write_text(draft / "stimuli.json", json.dumps(stimuli))
        tables.write_csv(pd.json_normalize(key, sep="_"), draft / "key.csv")
    return {"lists": lists, "trials": len(key)}


def _write_key(snapshot: Snapshot, data: StudyData, path: Path) -> None:
    columns = ["prolific_pid", "study_id", "session_id"]
    ids = {name: [getattr(record, name) for record in snapshot.records] for name in columns}
    key = data.participants[["participant", "status", "flags"]].assign(**ids)
    key = key.dropna(subset="prolific_pid")
    if path.suffix == ".xlsx":
        tables.write_xlsx({"prolific": key}, path)
    else:
        tables.write_csv(key, path)
    path.chmod(0o600)


def _write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def _written(out: Path, rows: dict[str, int]) -> Export:
    files = sorted(path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file())
    return Export(out, files, rows)


def _dated(study: Study, format: str) -> Path:
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{format}"
    out, copy = study.folder / "exports" / name, 1
    while out.exists():
        copy += 1
        out = out.with_name(f"{name}-{copy}")
    return out


def _check_new(out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Choose another with --out.")


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    _check_new(out)
    made, draft = not out.exists(), out / f".draft.{os.getpid()}"
    try:
        draft.mkdir(parents=True)
        yield draft
        # The manifest moves last, as it is what marks the folder as an export.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == MANIFEST):
            path.rename(out / path.name)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room, or choose" if full else "Choose"
        raise InputError(
            f"Cannot write {out}: {cause}. {remedy} another folder with --out."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if made and out.exists() and not any(out.iterdir()):
            out.rmdir()
