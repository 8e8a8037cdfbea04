"""Write a new study's folder."""

import json
import re
import secrets
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from inducta.errors import InputError
from inducta.files import write_text
from inducta.study import wording
from inducta.study.settings import FILE, VERSION, Prolific, Settings, Study, load_study
from inducta.study.task import Task
from inducta.study.tasks import find_task
from inducta.study.texts import read_text, shipped, translation
from inducta.study.wording import LANGUAGE, PAGE_TEXTS, TEMPLATES, table_of

_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
_TITLES = {
    "en": "A short study of learning from examples",
    "de": "Eine kurze Studie zum Lernen aus Beispielen",
}
_IGNORED = "# Participants' data\n*.db\n*.db-*\nexports/\nreport/\n"
_TEXTS = """\
# The words that participants see. Keep each {{placeholder}} as it is: the study fills it in.
language = "{language}"
# "ltr", or "rtl" for a script that runs from right to left.
direction = "{direction}"

# Each is a Markdown file in this folder, or the text itself.
consent = "consent.md"
debrief = "debrief.md"

# The title, blocks and questionnaires of study.toml in this language, as "its words" = "yours".
# Once this table is here, `inducta study serve` lists those that it lacks.
{translations}
"""


def new_study(folder: str | Path, *, task: str = "predictability", language: str = "en") -> Study:
    """Write a commented study.toml, with fresh codes and a fresh seed, and the texts to edit.

    Args:
        folder: Where to put the study. Nothing in it is replaced.
        task: A task's name, or the path of a .py file, which is copied in with its script.
        language: A code such as de or pt-BR. Texts that Inducta lacks in it come in English, for
            you to translate.

    Returns:
        The study, as `load_study` reads it.

    Example:
        >>> import tempfile
        >>> from inducta import study
        >>> study.new_study(tempfile.mkdtemp(), language="de").wording.page["next"]
        'Weiter'
    """
    if not re.fullmatch(LANGUAGE, language):
        raise InputError(f"Give the language as a code, such as de or pt-BR, not {language!r}.")
    standard = language.split("-")[0] if shipped(PAGE_TEXTS, language) else "en"
    folder = Path(folder)
    kind = find_task(task, Path())
    settings = Settings(
        version=VERSION,
        id=secrets.token_hex(8),
        title=_TITLES[standard],
        task=Path(task).name,
        preview_key=secrets.token_hex(8),
        prolific=Prolific(
            completion_code=_code(), no_consent_code=_code(), failed_comprehension_code=_code()
        ),
    )
    tables = [
        _table("# An Inducta study. What participants read is in texts.toml.", settings),
        _table(
            "# The design is fixed once the study has responses.\n[design]",
            kind(seed=secrets.randbelow(2**53)),
        ),
        _table("[participants]", settings.participants),
        _table(
            "# Enter these codes on Prolific, or paste its own here.\n[prolific]", settings.prolific
        ),
        read_text(TEMPLATES / "procedure.toml"),
    ]
    files = {
        f"{name}.md": read_text(TEMPLATES / f"{name}.{standard}.md")
        for name in ("consent", "debrief")
    }
    files[wording.FILE] = _texts(kind, language)
    if task.endswith(".py") and kind.script.parent != folder.resolve():
        own = [kind.script.with_suffix(suffix) for suffix in (".py", ".js", ".css")]
        own += kind.script.parent.glob(f"{kind.script.stem}.*.toml")
        files |= {path.name: read_text(path) for path in own if path.is_file()}
    files[FILE] = "\n\n".join(tables)
    for name in [FILE, *files, settings.database]:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already. Choose a new folder.")
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", _IGNORED)
    for name, text in files.items():
        write_text(folder / name, text)
    return load_study(folder)


def _texts(task: type[Task], language: str) -> str:
    """The page's and the task's files of texts as one, with their comments."""
    direction = "rtl" if language.split("-")[0] in _RIGHT_TO_LEFT else "ltr"
    table = "# [translations]" if shipped(PAGE_TEXTS, language) else "[translations]"
    parts = [_TEXTS.format(language=language, direction=direction, translations=table)]
    for name, beside in [(table_of(task), task.script), ("page", PAGE_TEXTS)]:
        if path := translation(beside, language) or translation(beside, "en"):
            table = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name)
            text = read_text(path).replace("[[questions]]", f"[[{table}.questions]]")
            parts.append(f"[{table}]\n{text}")
    return "\n\n".join(parts)


def _code() -> str:
    # No vowels, so that it spells no word, and nothing that reads as 0 or 1.
    return "C" + "".join(secrets.choice("BCDFGHJKMNPQRSTVWXZ23456789") for _ in range(7))


def _table(heading: str, model: BaseModel) -> str:
    """Each described field of `model`, under its description."""
    values = model.model_dump(mode="json")
    lines = [heading]
    for key, field in type(model).model_fields.items():
        if field.description:
            comment = [f"# {line}" for line in textwrap.wrap(field.description, 94)]
            lines += ["", *comment]
            if values[key] is None:
                lines.append(f"# {key} = {_toml(field.examples[0]) if field.examples else '...'}")
            else:
                lines.append(f"{key} = {_toml(values[key])}")
    return "\n".join(lines) + "\n"


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        items = [_toml(item) for item in value]
        if sum(map(len, items)) < 60:
            return f"[{', '.join(items)}]"
        return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    return json.dumps(value, ensure_ascii=False)
