"""A study's texts.toml: its language, and the words of its page, task and settings."""

import difflib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError

from inducta.errors import InputError
from inducta.study.strict import Strict, faults
from inducta.study.task import Question, Task
from inducta.study.texts import PLACEHOLDER, one_line, read_toml, shipped

FILE = "texts.toml"
TEMPLATES = Path(__file__).parent / "templates"
PAGE_TEXTS = TEMPLATES / "texts.toml"
"""Names the page's own files of texts: texts.en.toml, texts.de.toml."""
LANGUAGE = r"^[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2}|-[0-9]{3})?$"


class _File(Strict):
    """Every other table is the page's or a task's."""

    model_config = ConfigDict(extra="allow")

    language: str = Field(default="en", pattern=LANGUAGE)
    direction: Literal["ltr", "rtl"] = "ltr"
    consent: str = Field(default="consent.md", pattern=r"\S")
    debrief: str = Field(default="debrief.md", pattern=r"\S")
    translations: dict[str, str] | None = None


class _Quiz(Strict):
    questions: list[Question] = Field(default=[])


@dataclass(frozen=True)
class Wording:
    """The texts in force. `errors` would show a participant the wrong words; `notes` need not."""

    file: _File
    page: dict[str, str]
    task: dict[str, Any]
    errors: list[str]
    notes: list[str]

    @property
    def translations(self) -> dict[str, str]:
        """What is shown in place of each text of study.toml. A blank one is not yet translated."""
        given = self.file.translations or {}
        return {one_line(key): text for key, text in given.items() if text.strip()}


def table_of(task: type[Task]) -> str:
    """The table of texts.toml that holds this task's words."""
    return Path(task.name).stem


def load_wording(folder: Path, task: type[Task]) -> Wording:
    """The folder's texts. One that is missing comes from Inducta's own, in the same language."""
    path = folder / FILE
    try:
        file = _File.model_validate(read_toml(path) if path.exists() else {})
    except ValidationError as error:
        raise InputError(f"{path}: {faults(_File, error)[0]}") from None
    tables = file.model_extra or {}
    errors = [f"{key} is not a setting." for key in tables if not isinstance(tables[key], dict)]
    notes, merged = [], []
    for name, beside in [("page", PAGE_TEXTS), (table_of(task), task.script)]:
        english, standard = shipped(beside, "en"), shipped(beside, file.language)
        own = tables[name] if isinstance(tables.get(name), dict) else {}
        if not english:
            english = own
        errors += [f"{name}.{fault}" for key in own if (fault := _fault(key, own[key], english))]
        missing = [key for key in english if key not in own]
        if lacking := [key for key in missing if key not in standard]:
            errors.append(f"[{name}] lacks these texts: {', '.join(lacking)}.")
        elif missing and path.exists():
            notes.append(f"[{name}] lacks these, so Inducta's own are shown: {', '.join(missing)}.")
        if not file.language.startswith("en") and english is not own:
            same = [key for key in own if english.get(key) == own[key] != standard.get(key)]
            if same:
                notes.append(f"[{name}] still has these in English: {', '.join(same)}.")
        merged.append(english | standard | own)
    errors, notes = ([f"{path}: {line}" for line in lines] for lines in (errors, notes))
    return Wording(file, merged[0], merged[1], errors, notes)


def check_translations(wording: Wording, texts: Iterable[str], folder: Path) -> list[str]:
    """Name the `texts` of study.toml that `[translations]` lacks, if there is such a table."""
    if wording.file.translations is None:
        return []
    known = {one_line(text): text for text in texts}
    where, given = f"{folder / FILE}: [translations]", wording.translations
    for key, text in given.items():
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            hint = f" Did you mean {_quoted(close[0])}?" if close else ""
            raise InputError(f"{where} has {_quoted(key)}, which study.toml does not show.{hint}")
        if fault := _placeholder_fault(text, key):
            raise InputError(f"{where} {_quoted(key)} {fault}")
    missing = [key for key in known if key not in given and any(map(str.isalpha, key))]
    if not missing:
        return []
    lines = "".join(f'\n{_quoted(key)} = ""' for key in missing)
    return [f"{where} lacks these, so study.toml's words are shown. Fill them in there:{lines}"]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _fault(key: str, text: Any, english: dict[str, Any]) -> str | None:
    if key == "questions":
        try:
            _Quiz.model_validate({key: text})
        except ValidationError as error:
            return faults(_Quiz, error)[0]
        return None
    if key not in english:
        close = difflib.get_close_matches(key, english, n=1)
        return f"{key} is not a text." + (f" Did you mean {close[0]}?" if close else "")
    if not isinstance(text, str) or not text.strip():
        return f"{key} must be words in quotes."
    fault = _placeholder_fault(text, english[key])
    return fault and f"{key} {fault}"


def _placeholder_fault(text: str, original: str) -> str | None:
    known = PLACEHOLDER.findall(original)
    for name in PLACEHOLDER.findall(text):
        if name not in [*known, "example", "contact"]:
            offered = ", ".join(f"{{{one}}}" for one in dict.fromkeys(known)) or "none"
            return f"has the placeholder {{{name}}}. Known here: {offered}."
    return None
