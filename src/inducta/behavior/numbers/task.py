"""The number game: see examples of a concept, then judge whether other numbers belong to it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from inducta import concepts
from inducta.study.task import MAX_TRIALS, Levels, Question, Strict, Task, Trial

_INSTRUCTIONS = """
Picture a set of simple computer programs. Each **accepts some of the numbers from 1 to {top}** and
rejects the rest. One might accept only odd numbers, and another only those from 30 to 45.

For each program, you will see a few **examples, picked at random from the numbers it accepts**. We
will then show you other numbers, one at a time. {ask}

- The examples stay on the screen, and we tell you when a new program begins.
- The examples often leave room for doubt. We want your own impression.
- Read each question. Now and then it asks for a particular answer, to check that you are paying
  attention.
"""
_ASK = {
    "yes-no": "Say whether you think that **the same program accepts that number too**.",
    "rating": "Rate how likely it is that **the same program accepts that number too**.",
}

Numbers = Annotated[list[Annotated[int, Field(ge=1)]], Field(min_length=1, max_length=200)]


class YesOrNo(Strict):
    yes: bool


class Rating(Strict):
    rating: float = Field(ge=0, le=1)


class ExampleSet(NamedTuple):
    examples: list[int]
    concept: str | None
    p_member: np.ndarray


class NumberGame(Task):
    columns: ClassVar = {
        "set": "The examples, in the order shown",
        "concept": "The concept that they were drawn from, unless the study file gives them",
        "target": "The number judged",
        "p_member": "The probability that it belongs, under the study's model",
        "yes": "1 if the answer was yes, or else 0",
        "no": "1 if the answer was no, or else 0",
        "rating": "From 0 (certainly not) to 1 (certainly)",
    }

    response: Literal["yes-no", "rating"] = Field("yes-no", description='"yes-no" or "rating".')
    model: Literal["tenenbaum", "classroom"] = Field(
        "tenenbaum", description='The source of concepts and targets: "tenenbaum" or "classroom".'
    )
    max_number: int = Field(100, ge=50, le=200, description="Numbers run from 1 to this.")
    sets: int = Field(
        8,
        ge=1,
        le=40,
        description="Example sets to draw from the model. Everyone sees the same sets, each "
        "participant in an order of their own.",
    )
    set_size: Levels[Annotated[int, Field(ge=1, le=10)]] = Field(
        [1, 2, 3, 4], description="The examples in a drawn set. The sets take these sizes in turn."
    )
    examples: Annotated[list[Numbers], Field(min_length=1)] | None = Field(
        None,
        examples=[[[16], [16, 8, 2, 64], [16, 23, 19, 20]]],
        description="Your own example sets, in place of drawn ones.",
    )
    targets_per_set: int = Field(
        10,
        ge=1,
        description="Numbers to judge for each set, drawn afresh for each participant: about half "
        "from the model's own profile, and half from all numbers.",
    )
    targets: Numbers | None = Field(
        None,
        examples=[[4, 12, 17, 32, 87]],
        description="The only numbers that may be targets. The default is all of them.",
    )

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        given = {"examples": self.examples or [], "targets": [self.targets or [1]]}
        for key, sets in given.items():
            if (largest := max(map(max, sets), default=1)) > self.max_number:
                raise ValueError(f"{key} holds {largest}, above max_number, {self.max_number}")
        if self.targets_per_set > len(self._candidates):
            raise ValueError(
                f"targets_per_set exceeds the {len(self._candidates)} targets there are"
            )
        if len(self.examples or range(self.sets)) * self.targets_per_set > MAX_TRIALS:
            raise ValueError(f"sets × targets_per_set must be at most {MAX_TRIALS:,}")
        return self

    @property
    def _candidates(self) -> np.ndarray:
        return np.unique(self.targets or range(1, self.max_number + 1))

    @cached_property
    def game(self) -> concepts.Space:
        """The model that the stimuli come from."""
        return concepts.number_game(self.model, max_number=self.max_number)

    @cached_property
    def example_sets(self) -> list[ExampleSet]:
        """The study's example sets, which depend on its seed alone."""
        sets: dict[frozenset[int], tuple[list[int], str | None]] = {}
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[1]))
        hypotheses = None if self.examples else self.game.to_frame()
        while hypotheses is not None and len(sets) < self.sets:
            size = self.set_size[len(sets) % len(self.set_size)]
            concept = hypotheses.iloc[rng.choice(len(hypotheses), p=hypotheses["prior"])]
            if len(concept["set"]) >= size:
                drawn = rng.choice(sorted(concept["set"]), size, replace=False).tolist()
                sets[frozenset(drawn)] = drawn, concept["name"]
        named = [(given, None) for given in self.examples] if self.examples else sets.values()
        return [ExampleSet(e, name, self.game.observe(e).p_member()) for e, name in named]

    def view(self) -> dict[str, Any]:
        return {"rating": self.response == "rating"}

    def default_instructions(self) -> str:
        return _INSTRUCTIONS.format(top=self.max_number, ask=_ASK[self.response])

    def default_questions(self) -> list[Question]:
        some = "Some of the numbers that the program accepts"
        accepted = "Whether the same program accepts it"
        return [
            Question(
                text="What are the examples?",
                options=["Numbers that the program rejects", some, "All the numbers it accepts"],
                correct=some,
            ),
            Question(
                text="What do you judge about each new number?",
                options=["Whether it is larger than the examples", "Whether I like it", accepted],
                correct=accepted,
            ),
        ]

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        candidates, trials = self._candidates, []
        for index in rng.permutation(len(self.example_sets)):
            examples, concept, p_member = self.example_sets[index]
            weights = (p_member + p_member.mean())[candidates - 1]
            p = weights / weights.sum()
            targets = rng.choice(candidates, self.targets_per_set, replace=False, p=p)
            trials += [
                Trial(
                    {"examples": examples, "target": target},
                    {"concept": concept},
                    {"p_member": float(p_member[target - 1])},
                )
                for target in rng.permutation(targets).tolist()
            ]
        return trials

    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        # The instructed answer is the one that nobody would give unprompted.
        examples = previous.stimulus["examples"]
        stimulus = {"examples": examples, "target": examples[rng.integers(len(examples))]}
        if self.response == "rating":
            instruction = "For this number, move the slider all the way to the left."
            return Trial(stimulus, answer={"rating": 0.0}, instruction=instruction)
        instruction = "To show that you are reading, answer No for this number."
        return Trial(stimulus, answer={"yes": False}, instruction=instruction)

    def response_model(self) -> type[Strict]:
        return Rating if self.response == "rating" else YesOrNo

    def passes(self, check: Trial, response: Mapping[str, Any]) -> bool:
        return response["rating"] <= 0.05 if self.response == "rating" else not response["yes"]

    def describe(self) -> dict[str, str]:
        unused = ("yes", "no") if self.response == "rating" else ("rating",)
        return {key: text for key, text in self.columns.items() if key not in unused}

    def row(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        row = super().row(trial, response)
        if self.response == "yes-no":
            row |= {"yes": int(response["yes"]), "no": int(not response["yes"])}
        # Spaces, since a spreadsheet would read 16,8 as one number.
        examples = " ".join(map(str, trial.stimulus["examples"]))
        return row | {"set": examples, "target": trial.stimulus["target"]}
