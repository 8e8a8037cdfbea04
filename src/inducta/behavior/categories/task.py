"""Sort shapes into two categories, and learn the rule from feedback on each."""

import math
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import permutations
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from inducta import concepts
from inducta.behavior.categories.shepard import ROMAN, SHEPARD
from inducta.concepts.families import mask_of
from inducta.errors import InputError
from inducta.study.procedure import Criterion, OptionalCriterion
from inducta.study.task import MAX_TRIALS, Strict, Task, Trial

Feature = Literal["shape", "fill", "size", "frame"]
Shape = Literal["circle", "square", "triangle", "star", "cross", "heart", "moon", "arrow"]
_VALUES = {"fill": ("hollow", "filled"), "size": ("small", "large"), "frame": ("bare", "framed")}
_UNVARIED = {"fill": "filled", "size": "large", "frame": "bare"}


def _type_or_formula(rule: Any) -> Any:
    numerals = {numeral: digit for digit, numeral in ROMAN.items()}
    if isinstance(rule, str):
        return numerals.get(rule.strip().upper(), rule.strip())
    return str(rule) if type(rule) is int else rule


class Choice(Strict):
    response: int = Field(ge=0, le=1)


class Assignment(NamedTuple):
    """How one participant sees a problem.

    Attributes:
        values: For f1, f2, …: the visible feature, and its values for 0 and for 1.
        swapped: 1 if objects that follow the rule have the first label, and 0 for the second.
    """

    values: list[tuple[str, tuple[str, ...]]]
    swapped: int


class Categories(Task):
    seconds_per_trial: ClassVar = 3.0
    columns: ClassVar = {
        "problem": "Shepard's type, 1 to 6, or the rule",
        "f1": "The object's first feature in the rule's terms: 0 or 1",
        "f2": "Its second",
        "f3": "Its third",
        "f4": "Its fourth",
        "category": "The right label: 0 for the first, 1 for the second",
        "response": "The label that the participant chose: 0 or 1",
        "feedback": "1 if the category was then shown, or else 0",
        "shown": "The object as it looked",
        "mapping": "What the value 1 of each feature looked like, and the rule's label",
    }

    rule: Annotated[str, BeforeValidator(_type_or_formula)] = Field(
        "2",
        max_length=1000,
        description="One of Shepard's types, 1 to 6, or your own rule in and, or and not, such as "
        '"f1 and (f2 or not f3)".',
    )
    features: list[Feature] = Field(
        ["shape", "fill", "size"],
        min_length=2,
        description='What the objects differ in: two to four of "shape", "fill", "size", "frame".',
    )
    shapes: list[Shape] = Field(
        ["circle", "triangle"],
        min_length=2,
        max_length=2,
        description=f"Two of: {', '.join(get_args(Shape))}.",
    )
    labels: list[Annotated[str, Field(min_length=1, max_length=20)]] = Field(
        ["A", "B"], min_length=2, max_length=2, description="The categories' names."
    )
    counterbalance: bool = Field(
        True,
        description="Vary between participants which feature is f1, f2 and so on, which of its "
        "values is 1, and which label the rule has.",
    )
    objects: Annotated[list[str], Field(min_length=1, max_length=64)] | None = Field(
        None,
        examples=[["000", "011", "101", "111"]],
        description="The objects to show, by their values of f1, f2 and so on. By default, all.",
    )
    trials: int = Field(128, ge=1, le=MAX_TRIALS, description="The most trials in a block.")
    feedback: bool = Field(True, description="Show the category after each response.")
    criterion: OptionalCriterion = Field(
        Criterion(correct=16, of=16),
        description="A block ends once so many of the last responses are correct. false: never.",
    )
    condition_count: int = Field(1, ge=1)
    """Filled in by the study. Participants take this many conditions in turn."""

    @model_validator(mode="after")
    def _can_be_learned(self) -> Self:
        for name in ("features", "shapes", "labels"):
            if len(set(values := getattr(self, name))) < len(values):
                raise ValueError(f"{name} lists the same one twice")
        if self.rule.isdigit() and self.rule not in SHEPARD:
            raise ValueError(f"rule: Shepard's types are 1 to 6, not {self.rule}")
        if len(set(self._category.values())) < 2:
            raise ValueError(f"rule: {self.rule!r} puts all objects into one category")
        for item in self.objects or []:
            if item not in self._category:
                raise ValueError(f"objects: {item!r} is not {len(self.features)} digits, 0 or 1")
        return self

    @cached_property
    def _category(self) -> dict[str, int]:
        """The category of each object, such as "010"."""
        domain = concepts.Objects(self._names)
        try:
            members = mask_of(SHEPARD.get(self.rule, self.rule), domain)
        except InputError as error:
            cause = str(error).partition(" Use a rule")[0]
            raise ValueError(f"rule: {cause} The features are {', '.join(self._names)}") from None
        return dict(zip(domain.items, members.astype(int).tolist(), strict=True))

    @property
    def _names(self) -> list[str]:
        return [f"f{i + 1}" for i in range(len(self.features))]

    def assignment(self, number: int) -> Assignment:
        """Participant `number`'s mapping, which is the same in all blocks of the same problem.

        Each factor runs through its levels in shuffled rounds of a condition's participants. So it
        is balanced after every round, and follows neither another factor nor the order of blocks.
        """
        problem = zlib.crc32(repr((self._category, self.features, self.shapes)).encode())

        def level(factor: int, levels: int) -> int:
            turn, place = divmod(max(number - 1, 0) // self.condition_count, levels)
            rng = np.random.default_rng([self.seed, problem, factor, turn])
            return int(rng.permutation(levels)[place]) if self.counterbalance else 0

        order = list(permutations(self.features))[level(0, math.factorial(len(self.features)))]
        known = {**_VALUES, "shape": tuple(self.shapes)}
        values = [
            (
                str(name),
                known[name][::-1] if level(2 + self.features.index(name), 2) else known[name],
            )
            for name in order
        ]
        return Assignment(values, level(1, 2))

    def shared_settings(self, variants: Sequence[Self]) -> dict[str, Any]:
        return {"condition_count": len(self.procedure.conditions) or 1}

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        return self.draw_for(int(rng.integers(1, 2**31)), rng)

    def draw_for(self, number: int, rng: np.random.Generator) -> list[Trial]:
        """Shuffled rounds, in each of which every object comes twice."""
        values, swapped = self.assignment(number)
        ones = [f"{f}={pair[1]}" for f, (_, pair) in zip(self._names, values, strict=True)]
        mapping = " ".join([*ones, f"rule={self.labels[1 ^ swapped]}"])
        # It tells the page when a new problem begins, and nothing of the rule.
        token = zlib.crc32(repr((self.seed, self.rule, values)).encode())

        def trial(item: str) -> Trial:
            bits = [int(digit) for digit in item]
            look = {"shape": self.shapes[0], **_UNVARIED}
            look |= {name: pair[bit] for (name, pair), bit in zip(values, bits, strict=True)}
            hidden = {"problem": self.rule, **dict(zip(self._names, bits, strict=True))}
            answer = {"category": self._category[item] ^ swapped}
            return Trial({**look, "problem": token}, hidden | {"mapping": mapping}, answer)

        each = [trial(item) for item in self.objects or self._category] * 2
        rounds = [rng.permutation(len(each)) for _ in range(-(-self.trials // len(each)))]
        return [each[i] for i in np.concatenate(rounds)[: self.trials]]

    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        """A check shows no object, so that its answer cannot be learned as a category."""
        choice = int(rng.integers(2))
        instruction = self.say("check", label=self.translate(self.labels[choice]))
        stimulus = {"problem": previous.stimulus["problem"]}
        return Trial(stimulus, answer={"response": choice}, instruction=instruction)

    def example_trial(self, rng: np.random.Generator) -> Trial:
        return self.draw(rng)[0]

    def practice_settings(self) -> dict[str, Any]:
        """An easy rule on other shapes, so that practice teaches nothing about the problem."""
        shapes = [shape for shape in reversed(get_args(Shape)) if shape not in self.shapes][:2]
        own = {"rule": "1", "shapes": shapes, "objects": None, "trials": 8, "criterion": None}
        return super().practice_settings() | own

    def default_instructions(self) -> str:
        features = ", ".join(self.say(f"feature_{name}") for name in self.features)
        first, second = map(self.translate, self.labels)
        return self.say("instructions", first=first, second=second, features=features)

    def own_texts(self) -> list[str]:
        return [*super().own_texts(), *self.labels]

    def response_model(self) -> type[Strict]:
        return Choice

    def view(self) -> dict[str, Any]:
        return {"labels": list(map(self.translate, self.labels))}

    def is_correct(self, trial: Trial, response: Mapping[str, Any]) -> bool:
        return bool(response["response"] == trial.answer["category"])

    def reveal(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        return dict(trial.answer)

    def describe(self) -> dict[str, str]:
        unused = [f"f{i}" for i in range(len(self.features) + 1, 5)]
        return {name: text for name, text in self.columns.items() if name not in unused}

    def row(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        shown = " ".join(trial.stimulus[name] for name in self.features)
        return super().row(trial, response) | {"feedback": int(self.feedback), "shown": shown}
