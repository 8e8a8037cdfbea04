"""The files of the participant's page, and what it shows in each condition, built at the start."""

import hashlib
import math
import mimetypes
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from inducta.study.questionnaires import Item, Questionnaire
from inducta.study.server.markup import IMAGES, Markup
from inducta.study.server.messages import encode
from inducta.study.settings import Study
from inducta.study.store.actions import TRIES
from inducta.study.texts import fill

_PAGE = Path(__file__).parent.parent / "page"
_READING_SECONDS, _FEEDBACK_SECONDS, _ITEM_SECONDS = 120, 2, 8

HEADERS = {
    "cache-control": "no-cache",
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    # The address holds the Prolific IDs, so no other site may learn it.
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-robots-tag": "noindex",
}


def minutes(study: Study) -> int:
    """Roughly how long the longest condition takes."""

    def trial_seconds(condition: str) -> float:
        return sum(
            part.block.break_seconds
            + part.length * (part.task.seconds_per_trial + _FEEDBACK_SECONDS * part.feedback)
            for part in study.schedule.session(1, condition).parts.values()
        )

    items = sum(len(form.items) for form in study.design.procedure.questionnaires)
    seconds = max(map(trial_seconds, study.schedule.conditions)) + _ITEM_SECONDS * items
    return math.ceil((_READING_SECONDS + seconds) / 60)


def task_version(study: Study) -> str:
    """A digest of the task's files and texts, whatever their line ends."""
    digest = hashlib.sha256(encode(dict(sorted(study.wording.task.items()))))
    if translations := study.wording.translations:
        digest.update(encode(sorted(translations.items())))
    script = study.design.script
    for path in [*study.design.source_files(), script.with_suffix(".css")]:
        if path.is_file():
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"v{digest.hexdigest()[:7]}"


def _links(names: list[str]) -> str:
    """Tags that fetch the styles in order, and all scripts at once."""
    kinds = {".css": "stylesheet", ".js": "modulepreload"}
    linked = [name for name in names if Path(name).suffix in kinds and name != "worker.js"]
    return "\n    ".join(f'<link rel="{kinds[Path(n).suffix]}" href="{n}">' for n in linked)


class Site:
    """All that a browser may be sent besides its trials. Only `files` is open to anyone."""

    def __init__(self, study: Study) -> None:
        self.study, self.markup = study, Markup(study.folder)
        self.task_version, self._translate = task_version(study), study.design.translate
        values = {"minutes": minutes(study), "minimum_age": study.settings.participants.minimum_age}
        self.consent, self.debrief = (
            self.markup.render(fill(study.pages[name], values)) for name in ("consent", "debrief")
        )
        self.instructions = {name: self._instructions(name) for name in study.schedule.conditions}
        self.blocks = {name: self._blocks(name) for name in study.schedule.conditions}
        self.questionnaires = list(map(self._questionnaire, study.design.procedure.questionnaires))

    def _item(self, item: Item) -> dict[str, Any]:
        """A choice shows its `labels`, and stores its `options` as study.toml words them."""
        labels = list(map(self._translate, item.labels or item.options))
        return item.model_dump() | {"text": self._translate(item.text), "labels": labels}

    def _questionnaire(self, form: Questionnaire) -> dict[str, Any]:
        return form.model_dump() | {
            "title": self._translate(form.title),
            "instructions": self.markup.render(self._translate(form.instructions)),
            "items": list(map(self._item, form.items)),
        }

    def _instructions(self, condition: str) -> dict[str, Any]:
        task = self.study.schedule.task(condition)
        questions = [
            {"text": self._translate(one.text), "options": list(map(self._translate, one.options))}
            for one in task.quiz()
        ]
        prose = self._prose(task.shown_instructions(), task)
        return {"instructions": prose, "questions": questions}

    def _blocks(self, condition: str) -> dict[str, Any]:
        return {
            name: {
                "instructions": self._prose(self._translate(part.block.instructions), part.task),
                "practice": part.block.practice,
                "break_seconds": part.block.break_seconds,
                "feedback": part.feedback,
                "view": part.task.view(),
            }
            for name, part in self.study.schedule.session(1, condition).parts.items()
        }

    def _prose(self, markdown: str, task: Any) -> dict[str, Any]:
        """Instructions as HTML, with the trial to picture in them. Everyone sees the same one."""
        prose: dict[str, Any] = {"html": self.markup.render(markdown)}
        if "{example}" in markdown:
            trial = task.example_trial(np.random.default_rng(0))
            prose["example"] = {"stimulus": trial.stimulus, "view": task.view()}
        return prose

    def files(self, fingerprint: str) -> dict[str, tuple[bytes, str]]:
        """The content and type of each file, by its name in the address. None holds a secret."""
        study, script = self.study, self.study.design.script
        sources = {path.name: path for path in sorted(_PAGE.glob("*.*"))} | {"task.js": script}
        if script.with_suffix(".css").is_file():
            sources["task.css"] = script.with_suffix(".css")
        sources |= {f"{IMAGES}/{name}": path for name, path in self.markup.images.items()}
        template = Template(sources.pop("index.html").read_text(encoding="utf-8"))
        words, bonus = study.wording, study.design.procedure.bonus
        texts = {key: text for key, text in words.task.items() if isinstance(text, str)}
        texts.pop("instructions", None)
        public = {
            "id": study.settings.id,
            "fingerprint": fingerprint,
            "task_version": self.task_version,
            "script": script.name,
            "texts": {"page": words.page, "task": texts},
            "contact": study.settings.contact,
            "consent": self.consent,
            "tries": TRIES,
            "demographics": study.settings.participants.ask_age_and_gender,
            "questionnaires": self.questionnaires,
            "bonus": bonus and bonus.model_dump(),
            "criterion": any(task.criterion for task in study.schedule.tasks),
            "files": list(sources),
        }
        page = template.substitute(
            language=words.file.language,
            direction=words.file.direction,
            title=escape(self._translate(study.settings.title)),
            no_script=escape(words.page["no_script"]),
            links=_links(list(sources)),
            study=encode(public).decode().replace("<", r"\u003c"),
        )
        # A fresh table of types, as the system's own may call a script plain text.
        types = mimetypes.MimeTypes()
        types.add_type("image/webp", ".webp")
        files = {
            name: (path.read_bytes(), types.guess_type(name)[0] or "application/octet-stream")
            for name, path in sources.items()
        }
        return files | {"": (page.encode(), "text/html")}
