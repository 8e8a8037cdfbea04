"""The interface of a task: its settings, its trials, its responses and its rows in the data."""

import hashlib
import inspect
import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from inducta.errors import InputError
from inducta.study import texts
from inducta.study.procedure import OptionalCriterion, Procedure
from inducta.study.strict import Levels as Levels
from inducta.study.strict import Strict as Strict

MAX_TRIALS = 1000
PRACTICE_TRIALS = 3


class Question(Strict):
    """A question of the comprehension check. `correct` repeats one of the options."""

    text: str
    options: list[str] = Field(min_length=2, max_length=10)
    correct: str

    @model_validator(mode="after")
    def _has_its_answer(self) -> Self:
        if self.options.count(self.correct) != 1:
            raise ValueError(f"correct must repeat exactly one option, not {self.correct!r}")
        return self


@dataclass(frozen=True)
class Trial:
    """One trial, in values that JSON can hold.

    The browser gets `stimulus` and `instruction`, and never `hidden` (the generating parameters)
    or `answer` (the truth). A trial with an instruction is an attention check. The study fills in
    `block`.
    """

    stimulus: dict[str, Any]
    hidden: dict[str, Any] = field(default_factory=dict)
    answer: dict[str, Any] = field(default_factory=dict)
    instruction: str = ""
    block: str = ""

    def shown(self) -> dict[str, Any]:
        """All that the browser may know."""
        shown = {"stimulus": self.stimulus, "instruction": self.instruction}
        return shown | {"block": self.block} if self.block else shown


History = Sequence[tuple[Trial, Mapping[str, Any]]]
"""Trials with their responses, in order, without attention checks."""


class Home(NamedTuple):
    """Where a design's files lie, and its words."""

    folder: Path = Path()
    words: Mapping[str, Any] | None = None
    translations: Mapping[str, str] = {}


class Task(Strict):
    """A task with its settings: the `[design]` table of study.toml.

    A subclass adds its settings as fields, whose descriptions become the comments of a new study
    file. Beside its module `task.py` lie its script `task.js` and its words, `task.en.toml` and
    one more file for each further language.

    Example:
        >>> from inducta import study
        >>> task = study.make_design("numbers", examples=[[16]], targets=[32], targets_per_set=1)
        >>> task.trials_for(1)[0].stimulus
        {'examples': [16], 'target': 32}
    """

    name: ClassVar[str]
    script: ClassVar[Path]
    columns: ClassVar[Mapping[str, str]]
    """What each key of `row` means, in the order of the trials table."""
    point_columns: ClassVar[Mapping[str, str]] = {}
    """The same for `points`."""
    seconds_per_trial: ClassVar[float] = 8.0
    """A rough guess, for the duration that the consent text gives."""

    seed: int = Field(default=0, ge=0, description="The seed of every participant's stimuli.")
    attention_checks: int = Field(
        default=2, ge=0, le=20, description="Extra trials that tell the participant what to answer."
    )
    instructions: str | None = Field(
        default=None,
        examples=["You will see..."],
        description="Instructions in Markdown, in place of those in texts.toml.",
    )
    questions: Annotated[list[Question], Field(max_length=20)] | None = None
    feedback: bool = Field(default=False, description="Show the truth after each response.")
    criterion: OptionalCriterion = None
    block_order: str | list[list[str]] = "fixed"
    procedure: Procedure = Procedure()

    _home: Home = PrivateAttr(default=Home())

    def model_post_init(self, context: Any) -> None:
        self._home = Home() if context is None else context

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.fingerprint())

    # What a task defines.

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        """One participant's trials of one block, without the attention checks."""
        return self.next_trials([], rng)

    def draw_for(self, number: int, rng: np.random.Generator) -> list[Trial]:
        """The same, for a task that counterbalances by the participant's number."""
        return self.draw(rng)

    def next_trials(self, history: History, rng: np.random.Generator) -> list[Trial]:
        """The block's next trials, given those answered so far. An empty list ends the block."""
        return [] if history else self.draw(rng)

    @abstractmethod
    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        """An attention check to follow `previous`. Its `answer` is the instructed response."""

    @abstractmethod
    def response_model(self) -> type[Strict]:
        """What a valid response looks like. The server refuses all else."""

    def default_instructions(self) -> str:
        """The instructions, in Markdown. `{example}` on a line of its own shows `example_trial`."""
        return self.say("instructions")

    def default_questions(self) -> list[Question]:
        """The comprehension check."""
        return [Question(**question) for question in self.wording().get("questions", [])]

    def example_trial(self, rng: np.random.Generator) -> Trial:
        """The trial that the instructions picture."""
        return self.with_settings(**self.practice_settings()).draw(rng)[0]

    def view(self) -> dict[str, Any]:
        """What the script needs to know for all trials, such as the axes."""
        return {}

    def passes(self, check: Trial, response: Mapping[str, Any]) -> bool:
        """Whether a response follows an attention check's instruction."""
        return all(response[key] == value for key, value in check.answer.items())

    def is_correct(self, trial: Trial, response: Mapping[str, Any]) -> bool | None:
        """Whether a response is right, or None if there is no telling. A criterion counts these."""
        return None

    def reward(self, trial: Trial, response: Mapping[str, Any]) -> float | None:
        """The points that a response wins: one if it is right, unless a task says otherwise."""
        correct = self.is_correct(trial, response)
        return None if correct is None else float(correct)

    def reveal(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        """The truth that feedback shows. It leaves the server once the response is stored."""
        return {}

    def row(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        """The task's cells in the trials table."""
        return {**trial.hidden, **trial.answer, **response}

    def points(self, trial: Trial) -> dict[str, list[Any]]:
        """The points shown, as columns of equal length."""
        return {key: trial.stimulus[key] for key in self.point_columns}

    def point_rows(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The trial's part of the points table, for a task whose response is itself points."""
        return self.points(trial)

    def describe(self) -> dict[str, str]:
        """The task's columns in the trials table, where they depend on the settings."""
        return dict(self.columns)

    def is_adaptive(self) -> bool:
        """Whether `next_trials` looks at the responses."""
        return self.overrides("next_trials")

    def planned_trials(self) -> int:
        """The most trials in one block: for the progress bar, the duration and the checks."""
        trials = getattr(self, "trials", None)
        if isinstance(trials, int) and self.is_adaptive():
            return trials
        return len(self.draw(np.random.default_rng(0)))

    def practice_settings(self) -> dict[str, Any]:
        """How a practice block departs from the design, unless it says otherwise."""
        settings = {"attention_checks": 0, "seed": self.seed + 1}
        if isinstance(getattr(self, "trials", None), int):
            settings["trials"] = PRACTICE_TRIALS
        return settings

    def shared_settings(self, variants: Sequence[Self]) -> dict[str, Any]:
        """Defaults that should be alike in all conditions and blocks, such as a plot's axes."""
        return {}

    def own_texts(self) -> list[str]:
        """The settings that participants read. Each is shown through `translate`."""
        asked = [text for one in self.questions or [] for text in [one.text, *one.options]]
        return [self.instructions or "", *asked]

    def source_files(self) -> list[Path]:
        """The files that make the task. An edit to one shows in the data, as `task_version`."""
        kinds = [kind for kind in type(self).__mro__ if issubclass(kind, Task) and kind is not Task]
        return [self.script, *dict.fromkeys(Path(inspect.getfile(kind)) for kind in kinds)]

    # What a task is given.

    @classmethod
    def overrides(cls, *methods: str) -> bool:
        """Whether the task defines any of these methods for itself."""
        return any(getattr(cls, name, None) is not getattr(Task, name) for name in methods)

    def study_file(self, name: str) -> Path:
        """The path of a file that a setting names, in the study's folder."""
        return self._home.folder / name

    def wording(self) -> Mapping[str, Any]:
        """All of the task's texts, in the study's language."""
        if self._home.words is None:
            self._home = self._home._replace(words=texts.shipped(self.script, "en"))
        return self._home.words or {}

    def say(self, key: str, /, **values: Any) -> str:
        """A text in the study's language, with each value in place of its {name}."""
        if key not in self.wording():
            file = self.script.with_suffix(".en.toml").name
            raise InputError(f"The task {self.name} has no text {key!r}. Add it to {file}.")
        return texts.fill(self.wording()[key], values)

    def translate(self, text: str) -> str:
        """A text of study.toml as texts.toml translates it, or else as it is."""
        return self._home.translations.get(texts.one_line(text)) or text

    def with_settings(self, **changes: Any) -> Self:
        """The same design with other settings, checked anew.

        Args:
            **changes: Keys of `[design]`.

        Returns:
            The new design.

        Example:
            >>> from inducta import study
            >>> study.make_design("predictability").with_settings(trials=5).trials
            5
        """
        settings = {key: getattr(self, key) for key in type(self).model_fields}
        return self.model_validate(settings | changes, context=self._home)

    def shown_instructions(self) -> str:
        """The study file's instructions, or the task's own."""
        return self.translate(self.instructions or "") or self.default_instructions()

    def quiz(self) -> list[Question]:
        """The study file's questions, or the task's own."""
        return self.default_questions() if self.questions is None else self.questions

    def trials_for(self, number: int, condition: str | None = None) -> list[Trial]:
        """All that participant `number` sees, with a check in each equal stretch of a block.

        Without a `condition`, participants take the conditions in turn. No criterion cuts a block
        short here, and an adaptive block has its random trials: `study.take_part` honours both.

        Args:
            number: The participant's number, from 1.
            condition: The name of their condition.

        Returns:
            The trials, in order.

        Example:
            >>> from inducta import study
            >>> len(study.make_design("predictability", trials=5, attention_checks=1).trials_for(1))
            6
        """
        from inducta.study.schedule import Schedule

        return Schedule(self).session(number, condition).fixed_trials()

    def to_dict(self) -> dict[str, Any]:
        """The task's name and every setting."""
        return {"task": self.name, "design": self.model_dump(mode="json")}

    def fingerprint(self) -> str:
        """A short digest that changes with any setting."""
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()[:16]
