"""study.toml: its keys, and the study that they describe."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from inducta.errors import InputError
from inducta.study.procedure import Procedure
from inducta.study.schedule import Schedule
from inducta.study.strict import Strict, faults
from inducta.study.task import Home, Question, Task
from inducta.study.tasks import find_task
from inducta.study.texts import read_text, read_toml
from inducta.study.wording import Wording, load_wording

FILE = "study.toml"
VERSION = 1

Code = Annotated[str, Field(pattern=r"^[A-Za-z0-9]{4,32}$")]
M = TypeVar("M", bound=BaseModel)


class Participants(Strict):
    cap: int = Field(
        default=200,
        ge=0,
        description="The number of places. On Prolific, those you pay for. 0 admits nobody new.",
    )
    abandon_minutes: float = Field(
        default=30,
        gt=0,
        description="After this long in silence, a participant's place is free again.",
    )
    ask_age_and_gender: bool = Field(default=True, description="Both questions may be left blank.")
    minimum_age: int = Field(
        default=18, ge=0, le=120, description="The consent text gives it. A lower age is flagged."
    )
    signups_per_minute: int = Field(
        default=600, ge=1, description="Past this many newcomers in a minute, the rest must wait."
    )


class Prolific(Strict):
    completion_code: Code = Field(description="Shown once all responses are stored.")
    no_consent_code: Code = Field(description="Shown to those who decline.")
    failed_comprehension_code: Code = Field(description="Shown after two failed tries.")
    required: bool = Field(
        default=False, description="Whether to turn away links without a Prolific ID."
    )
    preview_ids: list[str] = Field(
        default=[],
        description="Your own Prolific IDs. Their runs are previews, and stay out of the data.",
    )
    public_key: str | None = Field(
        default=None,
        examples=["prolific-keys.json"],
        description="A file of Prolific's keys, to admit only the links that it has signed.",
    )
    address: str | None = Field(
        default=None,
        examples=["https://study.example.org/my-study/"],
        description="The study's public address. A link must be signed for its host.",
    )
    workspace_id: str | None = Field(
        default=None,
        examples=["61aa00bb11cc22dd33ee44ff"],
        description="If given, a link must also be signed for this workspace on Prolific.",
    )

    @model_validator(mode="after")
    def _signatures_can_be_checked(self) -> Self:
        if self.public_key and not self.address:
            raise ValueError("public_key needs address, the study's public address")
        if self.workspace_id and not self.public_key:
            raise ValueError("workspace_id is checked only in signed links, so it needs public_key")
        return self

    @model_validator(mode="after")
    def _codes_differ(self) -> Self:
        if len({self.completion_code, self.no_consent_code, self.failed_comprehension_code}) < 3:
            raise ValueError(
                "completion_code, no_consent_code and failed_comprehension_code must all differ"
            )
        return self


class Settings(Procedure):
    """The whole file. `task`, `design` and the procedure are fixed once there are responses."""

    version: int = Field(description="The format of this file.")
    id: str = Field(
        pattern=r"^[A-Za-z0-9]{1,32}$", description="Ties this file to its database. Leave it be."
    )
    title: str = Field(min_length=1, max_length=200, description="Participants see this.")
    contact: str | None = Field(
        default=None,
        max_length=200,
        examples=["lab@example.org"],
        description="Whom participants can ask. It stands in the consent text and every ending.",
    )
    task: str = Field(description="One of Inducta's tasks, or a .py file in this folder.")
    database: str = Field(
        default="study.db",
        min_length=1,
        description="A SQLite file in this folder, or postgresql://USER@HOST/NAME.",
    )
    preview_key: Code = Field(description="Add ?preview=KEY to the link to try the study yourself.")
    design: dict[str, Any] = Field(default_factory=dict)
    participants: Participants = Participants()
    prolific: Prolific


@dataclass(frozen=True)
class Study:
    """A study's folder, read and checked."""

    folder: Path
    settings: Settings
    design: Task
    wording: Wording

    @cached_property
    def schedule(self) -> Schedule:
        """The design, laid out in conditions and blocks."""
        return Schedule(self.design)

    @cached_property
    def quizzes(self) -> dict[str, list[Question]]:
        """The comprehension check of each condition."""
        return {name: self.schedule.task(name).quiz() for name in self.schedule.conditions}

    @cached_property
    def pages(self) -> dict[str, str]:
        """The Markdown of the consent text and the debrief."""
        given = {"consent": self.wording.file.consent, "debrief": self.wording.file.debrief}
        return {key: self.text(one) if one.endswith(".md") else one for key, one in given.items()}

    def own_texts(self) -> list[str]:
        """The words of study.toml that participants read."""
        texts = [self.settings.title]
        for condition in self.schedule.conditions:
            texts += self.schedule.task(condition).own_texts()
            for part in self.schedule.session(1, condition).parts.values():
                texts += [part.block.instructions, *part.task.own_texts()]
        for form in self.design.procedure.questionnaires:
            texts += [form.title, form.instructions]
            for item in form.items:
                texts += [item.text, *item.options, *item.labels]
        return texts

    def text(self, name: str) -> str:
        """One of the folder's Markdown files."""
        text = read_text(self.folder / name)
        if not text.strip():
            raise InputError(f"{self.folder / name} is empty. Participants need to read it.")
        return text


def load_study(folder: str | Path) -> Study:
    """Read `folder`/study.toml. Each mistake is named by its key.

    Args:
        folder: The study's folder.

    Returns:
        Its settings, design and texts.

    Example:
        >>> import tempfile
        >>> from inducta import study
        >>> folder = study.new_study(tempfile.mkdtemp(), task="numbers").folder
        >>> study.load_study(folder).design.sets
        8
    """
    folder = Path(folder)
    if folder.name == FILE:
        folder = folder.parent
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} has no {FILE}. Make a study with: inducta study new {folder}")
    content = read_toml(path)
    if isinstance(content.get("version"), int) and content["version"] != VERSION:
        raise InputError(
            f"{path}: version: this Inducta reads version {VERSION}, not {content['version']!r}. "
            "Upgrade Inducta."
        )
    settings = _validate(Settings, content, path)
    try:
        task = find_task(settings.task, folder)
    except InputError as error:
        raise InputError(f"{path}: task: {error}") from None
    procedure = Procedure(**{key: getattr(settings, key) for key in Procedure.model_fields})
    wording = load_wording(folder, task)
    content = settings.design | {"procedure": procedure}
    home = Home(folder, wording.task, wording.translations)
    return Study(folder, settings, _design(task, content, home, path, "design"), wording)


def make_design(task: str, **design: Any) -> Task:
    """A design without a study file.

    Args:
        task: A task's name, or the path of a .py file.
        **design: The keys of `[design]`, and `conditions`, `blocks`, `questionnaires` and `bonus`
            as in study.toml.

    Returns:
        The task with these settings.

    Example:
        >>> from inducta import study
        >>> blocks = [{"name": "warm-up", "practice": True}, {"name": "test", "trials": 20}]
        >>> design = study.make_design("predictability", blocks=blocks, attention_checks=0)
        >>> len(design.trials_for(1))
        23
    """
    kind, source = find_task(task, Path()), f"The {task} task"
    keys = [key for key in Procedure.model_fields if key in design and key not in kind.model_fields]
    if keys:
        design["procedure"] = _validate(Procedure, {key: design.pop(key) for key in keys}, source)
    return _design(kind, design, Home(), source)


def stored_design(task: str, design: Mapping[str, Any], near: Path) -> Task:
    """The design that a database or an export holds. Its files lie in the study around `near`."""
    near = near.resolve()
    folder = next((up for up in [near, *near.parents] if (up / FILE).is_file()), near)
    return _design(find_task(task, folder), design, Home(folder), f"The {task} task")


def _design(kind: type[Task], content: Any, home: Home, source: Path | str, *table: str) -> Task:
    design = _validate(kind, content, source, *table, context=home)
    try:
        Schedule(design)
    except InputError as error:
        raise _named(source, str(error).splitlines()) from None
    return design


def _validate(
    model: type[M], content: Any, source: Path | str, *table: str, context: Home | None = None
) -> M:
    try:
        return model.model_validate(content, context=context)
    except ValidationError as error:
        raise _named(source, faults(model, error, *table)) from None


def _named(source: Path | str, mistakes: list[str]) -> InputError:
    return InputError("\n".join(f"{source}: {mistake}" for mistake in mistakes))
