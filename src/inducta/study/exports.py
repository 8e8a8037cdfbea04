"""Write a study's data to a folder, and read it back."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

import inducta
from inducta import tables
from inducta.display import Block, Result
from inducta.errors import InputError, choose
from inducta.files import write_text
from inducta.study.data import MANIFEST, TABLES, StudyData, tabulate, typed
from inducta.study.folders import dated, new_folder, require_new
from inducta.study.jspsych.stimuli import not_carried, write_stimuli
from inducta.study.prolific.payments import payment_table
from inducta.study.settings import FILE, load_study
from inducta.study.store.reading import read_snapshot

FORMATS = ("csv", "psych-ds", "xlsx", "jspsych")
VERSION = 1

_KEY_NOTE = "Put only stimuli.json and plugin/ on a web server. The key holds the answers."
_WORKBOOK = "data.xlsx"
_SHEET_ROWS = 1_000_000


@dataclass(frozen=True, repr=False)
class Export(Result):
    """What an export wrote, and the rows of each table."""

    folder: Path
    files: list[str]
    rows: dict[str, int]
    prolific_ids: Path | None = None
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[Block]:
        rows = ", ".join(f"{name} {count:,}" for name, count in self.rows.items())
        blocks: list[Block] = ["\n  ".join([f"Wrote {self.folder}", *self.files]), f"Rows: {rows}."]
        if self.prolific_ids:
            blocks.append(f"The Prolific IDs are in {self.prolific_ids}. Do not share that file.")
        return [*blocks, *self.notes]


def export(
    folder: str | Path,
    *,
    out: str | Path | None = None,
    format: str = "csv",
    prolific_ids: bool = False,
    lists: int = 50,
) -> Export:
    """Write a study's data into a new folder, by default under its exports/.

    Args:
        folder: The study's folder. The study may be running.
        out: The folder to write, which must be new or empty.
        format: "csv", "psych-ds" or "xlsx". "jspsych" writes no responses, but stimuli and a key.
        prolific_ids: Also write the payment file, which has each pseudonym's Prolific ID. It goes
            beside the folder, never in it.
        lists: For "jspsych", the number of participants to draw stimuli for.

    Returns:
        The folder, its files and the rows of each table.

    Example:
        >>> import tempfile
        >>> from inducta import study
        >>> folder = study.new_study(tempfile.mkdtemp()).folder
        >>> study.export(folder, format="jspsych", lists=2).rows["lists"]
        2
    """
    choose("format", format, FORMATS)
    study = load_study(folder)
    out = dated(study.folder / "exports", format) if out is None else Path(out)
    require_new(out)
    if format == "jspsych":
        if prolific_ids:
            raise InputError("The jspsych format holds stimuli only. Leave out --prolific-ids.")
        written = _written(out, write_stimuli(study, out, lists))
        return replace(written, notes=[_KEY_NOTE, *not_carried(study)])

    suffix = "xlsx" if format == "xlsx" else "csv"
    whole = out if out.name not in ("", "..") else out.resolve()
    key = whole.with_name(f"{whole.name}-prolific-ids.{suffix}") if prolific_ids else None
    if key and key.exists():
        raise InputError(f"{key} exists already. Choose another folder with --out.")
    snapshot = read_snapshot(study)
    data = tabulate(snapshot.design, snapshot.records, simulated=False)
    written = write_data(data, out, format=format, title=study.settings.title)
    if key:
        _write_payments(payment_table(snapshot), key)
    return replace(written, prolific_ids=key)


def write_data(data: StudyData, out: str | Path, *, format: str = "csv", title: str = "") -> Export:
    """Write the tables into a folder, whole or not at all.

    Args:
        data: The tables, from `load_data` or `tabulate`.
        out: The folder to write, which must be new or empty.
        format: "csv", "psych-ds" or "xlsx".
        title: The data set's name in Psych-DS.

    Returns:
        The folder, its files and the rows of each table.

    Example:
        >>> import tempfile
        >>> from inducta import study
        >>> data = study.tabulate(study.make_design("numbers"), [], simulated=True)
        >>> study.write_data(data, tempfile.mkdtemp(), format="xlsx").files
        ['data.xlsx', 'export.json']
    """
    choose("format", format, FORMATS[:3])
    out, frames = Path(out), data.tables()
    # The manifest is what marks the folder as an export.
    with new_folder(out, last=MANIFEST) as draft:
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
    """Read a study's tables. Previews are left out, and nobody else is.

    Args:
        source: A study's folder, or a folder that `export` or `write_data` wrote.

    Returns:
        The tables, with the design and the meaning of each column.

    Example:
        >>> import tempfile
        >>> from inducta import study
        >>> folder = study.new_study(tempfile.mkdtemp(), task="numbers").folder
        >>> study.load_data(folder).task
        'numbers'
    """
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
    floats, booleans = (list(frame.select_dtypes(kind)) for kind in (float, bool))
    kinds = {"text": text, "floats": floats, "booleans": booleans}
    return {"rows": len(frame), "columns": list(frame), **kinds}


def _read(folder: Path, name: str, manifest: dict[str, Any]) -> pd.DataFrame:
    table = manifest["tables"].get(name, {"rows": 0, "columns": []})
    if not table["rows"]:
        return typed(pd.DataFrame(columns=table["columns"]))
    if manifest["format"] == "xlsx":
        path = folder / _WORKBOOK
        sheets: list[Any] = [_sheet(name, at) for at in range(0, table["rows"], _SHEET_ROWS)]
    else:
        path, sheets = folder / _file(name, manifest["format"], manifest["simulated"]), [None]
    as_written: dict[str, Any] = {"header": True, "missing": (), "summary_rows": "keep"}
    parts = [tables.read_table(path, sheet=s, text=table["text"], **as_written) for s in sheets]
    frame = pd.concat(parts, ignore_index=True)
    if lacking := [column for column in table["columns"] if column not in frame]:
        raise InputError(f"{path} has lost its column {lacking[0]!r}. Export the study again.")
    for column in {"simulated", "passed", *table.get("booleans", ())} & set(frame):
        frame[column] = frame[column].astype(str).str.lower().isin(["true", "1"])
    try:
        return typed(frame.astype(dict.fromkeys(table.get("floats", ()), float)))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} has been changed ({error}). Export the study again.") from None


def _file(name: str, format: str, simulated: bool) -> str:
    if format == "csv":
        return f"{name}.csv"
    return f"data/{'condition-simulated_' if simulated else ''}description-{name}_data.csv"


def _sheet(name: str, start: int) -> str:
    return f"{name} {start // _SHEET_ROWS + 1}" if start else name


def _description(data: StudyData, title: str) -> dict[str, Any]:
    names = dict.fromkeys(column for frame in data.tables().values() for column in frame)
    people = "simulated participants, which say nothing about people"
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": (title or f"The {data.task} task") + (" (simulated)" if data.simulated else ""),
        "description": f"Responses to the {data.task} task of Inducta {inducta.__version__}, from "
        f"{people if data.simulated else 'participants under pseudonyms'}.",
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": data.columns[name]}
            for name in names
        ],
    }


def _write_payments(key: pd.DataFrame, path: Path) -> None:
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
