"""Try a design out before anyone sees it, and name what would go wrong in silence."""

import difflib
import traceback
from pathlib import Path
from typing import Any

from inducta.errors import InputError
from inducta.study.data import COLUMNS
from inducta.study.settings import Study
from inducta.study.task import Task, Trial
from inducta.study.texts import one_line, read_text
from inducta.study.wording import TEMPLATES, check_translations


def find_problems(study: Study) -> list[str]:
    """Warnings for the researcher. What would stop every participant raises `InputError`."""
    if study.wording.errors:
        raise InputError("\n".join(study.wording.errors))
    schedule = study.schedule
    problems = check_translations(study.wording, study.own_texts(), study.folder)
    problems += _untranslated_pages(study)
    try:
        for condition in schedule.conditions:
            for part in schedule.session(0, condition).parts.values():
                trials = [trial for trial in part.following(0, []) if not trial.instruction]
                if not trials:
                    raise InputError(f"The task {study.design.name} draws no trials.")
                problems += _column_problems(part.task, trials)
    except InputError:
        raise
    except Exception as error:
        raise InputError(describe_failure(study.design, error)) from None
    return [*study.wording.notes, *dict.fromkeys(problems)]


def describe_failure(task: Task, error: Exception) -> str:
    """An exception of a task in one line, with its last place in the task's own files."""
    own = {path.resolve() for path in task.source_files()}
    frames = traceback.extract_tb(error.__traceback__)
    last = next((f for f in reversed(frames) if Path(f.filename).resolve() in own), frames[-1])
    where = f"{Path(last.filename).name}, line {last.lineno}"
    return f"The task failed in {where}: {type(error).__name__}: {error}"


def _untranslated_pages(study: Study) -> list[str]:
    language = study.wording.file.language
    return [
        f"The {name} text is still in English, but the study's language is {language}."
        for name, text in study.pages.items()
        if not language.startswith("en")
        and one_line(text) == one_line(read_text(TEMPLATES / f"{name}.en.md"))
    ]


def _column_problems(task: Task, trials: list[Trial]) -> list[str]:
    schema = task.response_model().model_json_schema()
    response = {key: _example(field) for key, field in schema.get("properties", {}).items()}
    try:
        given = {key for trial in trials for key in task.row(trial, response)}
    except Exception:
        # A made-up response need not suit a task's own `row`.
        return []
    problems = []
    for key in task.describe():
        if key not in given and key not in COLUMNS:
            close = difflib.get_close_matches(key, given - set(task.describe()), n=1)
            problems.append(
                f"{task.name}: columns names {key!r}, which no trial or response has, so it would "
                "be exported empty." + (f" Did you mean {close[0]!r}?" if close else "")
            )
    if not task.overrides("points", "point_rows"):
        problems += [
            f"{task.name}: point_columns names {key!r}, which the stimulus lacks, so the export "
            "would fail."
            for key in task.point_columns
            if key not in trials[0].stimulus
        ]
    return problems


def _example(field: dict[str, Any]) -> Any:
    """A value that a field of a JSON schema probably allows."""
    if "enum" in field:
        return field["enum"][0]
    blanks: dict[Any, Any] = {"string": "", "array": [], "object": {}, "boolean": False}
    return blanks.get(field.get("type"), field.get("minimum", 0))
