"""The number game: see examples of a concept, then judge whether other numbers belong to it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from inducta import concepts
from inducta.behavior.adaptive_task import AdaptiveTask
from inducta.behavior.numbers.stimuli import ExampleSet, draw_sets, given_sets, load_game
from inducta.study.task import MAX_TRIALS, History, Levels, Question, Strict, Trial

_SPARE_SETS = 112

Items = Annotated[list[int | str], Field(min_length=1, max_length=200)]


def _is_model(name: str) -> str:
    if name not in ("tenenbaum", "classroom") and not name.endswith(".toml"):
        raise ValueError(f"should be 'tenenbaum', 'classroom' or a concept file, not {name!r}")
    return name


class YesOrNo(Strict):
    yes: bool


class Rating(Strict):
    rating: float = Field(ge=0, le=1)


class NumberGame(AdaptiveTask):
    columns: ClassVar = {
        "set": "The examples, in the order shown",
        "concept": "The concept that they were drawn from, unless the study file gives them",
        "target": "The number judged",
        "p_member": "The probability that it belongs, under the study's model",
        "yes": "1 if the answer was yes, or else 0",
        "no": "1 if the answer was no, or else 0",
        "rating": "From 0 (certainly not) to 1 (certainly)",
    }
    seconds_per_trial: ClassVar = 4.0

    response: Literal["yes-no", "rating"] = Field("yes-no", description='"yes-no" or "rating".')
    model: Annotated[str, AfterValidator(_is_model)] = Field(
        "tenenbaum",
        description='The source of concepts and targets: "tenenbaum", "classroom", or a concept '
        'file in this folder, such as "concepts.toml".',
    )
    max_number: int = Field(
        100, ge=50, le=200, description="Numbers run from 1 to this. A concept file has its own."
    )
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
    examples: Annotated[list[Items], Field(min_length=1)] | None = Field(
        None,
        examples=[[[16], [16, 8, 2, 64], [16, 23, 19, 20]]],
        description="Your own example sets, in place of drawn ones.",
    )
    targets_per_set: int = Field(
        10,
        ge=1,
        description="Numbers to judge for each set, drawn afresh for each participant: about half "
        "from the model's own profile, and half from all numbers. The set's own examples are "
        "left out.",
    )
    targets: Items | None = Field(
        None,
        examples=[[4, 12, 17, 32, 87]],
        description="The only numbers that may be targets. The default is all of them.",
    )

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        given = {"examples": self.examples or [], "targets": [self.targets or []]}
        for key, sets in given.items():
            for item in (item for items in sets for item in items if item not in self.items):
                limit = self.model if self._has_file else f"1 to max_number, {self.max_number}"
                raise ValueError(f"{key} holds {item!r}, which is not in {limit}")
        if self.targets_per_set > len(self._candidates):
            raise ValueError(
                f"targets_per_set exceeds the {len(self._candidates)} targets there are"
            )
        if self.planned_trials() > MAX_TRIALS:
            raise ValueError(f"sets × targets_per_set must be at most {MAX_TRIALS:,}")
        if self.examples and (self.feedback or self.criterion or self.procedure.bonus):
            raise ValueError(
                "your own examples come from no known concept, so no answer is right or wrong. "
                "Leave out examples, or feedback, criterion and bonus"
            )
        if self.criterion and self.response == "rating":
            raise ValueError('a criterion needs response = "yes-no"')
        return self

    @property
    def _has_file(self) -> bool:
        return self.model.endswith(".toml")

    @cached_property
    def game(self) -> concepts.Space:
        """The model that the stimuli come from."""
        source = self.study_file(self.model) if self._has_file else self.model
        return load_game(source, self.max_number)

    @cached_property
    def items(self) -> Sequence[Any]:
        """All that could be an example or a target."""
        return self.game.items if self._has_file else range(1, self.max_number + 1)

    @cached_property
    def _candidates(self) -> np.ndarray:
        """The places in `items` of the possible targets."""
        if self.targets is None:
            return np.arange(len(self.items))
        return np.unique([self.items.index(target) for target in self.targets])

    @cached_property
    def example_sets(self) -> list[ExampleSet]:
        """The study's example sets, which depend on its seed alone."""
        if self.examples:
            return given_sets(self.game, self.examples)
        return self._draw_sets()

    @cached_property
    def candidate_sets(self) -> list[ExampleSet]:
        """The sets that adaptive trials choose from: those, and more from a built-in model."""
        if self.examples or self._has_file:
            return self.example_sets
        return self._draw_sets(_SPARE_SETS)

    def _draw_sets(self, spare: int = 0) -> list[ExampleSet]:
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[1]))
        return draw_sets(self.game, self.sets, self.set_size, rng, spare)

    def targets_of(self, shown: ExampleSet) -> np.ndarray:
        """The places of a set's possible targets: without its examples, if enough remain."""
        examples = [self.items.index(example) for example in shown.examples]
        others = np.setdiff1d(self._candidates, examples)
        return others if len(others) >= self.targets_per_set else self._candidates

    def trial(self, shown: ExampleSet, place: int) -> Trial:
        """The trial that asks about one item."""
        target = self.items[place]
        answer = {"p_member": float(shown.p_member[place])}
        if shown.members:
            answer["accepted"] = target in shown.members
        stimulus = {"examples": shown.examples, "target": target}
        return Trial(stimulus, {"concept": shown.concept}, answer)

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        trials = []
        for index in rng.permutation(len(self.example_sets)):
            shown = self.example_sets[index]
            candidates = self.targets_of(shown)
            weights = (shown.p_member + shown.p_member.mean())[candidates]
            places = rng.choice(candidates, self.targets_per_set, False, weights / weights.sum())
            trials += [self.trial(shown, place) for place in rng.permutation(places).tolist()]
        return trials

    @cached_property
    def _choices(self) -> tuple[Any, np.ndarray]:
        """The chooser among all targets of all sets, and the set that each candidate is of."""
        from inducta.behavior.adaptive import Chooser

        sets = self.candidate_sets
        pairs = [(i, p) for i, own in enumerate(sets) for p in self.targets_of(own)]
        candidates = [self.trial(sets[i], int(place)) for i, place in pairs]
        return Chooser(self, self.adaptive, candidates), np.array([i for i, _ in pairs])

    def next_trials(self, history: History, rng: np.random.Generator) -> list[Trial]:
        if not self.adaptive:
            return super().next_trials(history, rng)
        if len(history) == self.planned_trials():
            return []
        chooser, sets = self._choices
        shown = sets[[trial.hidden["candidate"] for trial, _ in history]]
        # A set stays for all of its targets, and then never returns.
        stays = len(history) % self.targets_per_set
        return [chooser.choose(history, rng, sets == shown[-1] if stays else ~np.isin(sets, shown))]

    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        # The instructed answer is the one that nobody would give unprompted.
        examples = previous.stimulus["examples"]
        stimulus = {"examples": examples, "target": examples[rng.integers(len(examples))]}
        answer = {"rating": 0.0} if self.response == "rating" else {"yes": False}
        return Trial(stimulus, answer=answer, instruction=self.say(self._text_key("check")))

    def planned_trials(self) -> int:
        return len(self.examples or range(self.sets)) * self.targets_per_set

    def practice_settings(self) -> dict[str, Any]:
        size = min(self.set_size) if self._has_file else 3
        few = {"sets": 1, "set_size": size, "targets_per_set": min(4, len(self.items))}
        return super().practice_settings() | few | {"examples": None, "targets": None}

    def source_files(self) -> list[Path]:
        return super().source_files() + ([self.study_file(self.model)] if self._has_file else [])

    @property
    def _has_words(self) -> bool:
        return isinstance(self.items[0], str)

    def _text_key(self, kind: str) -> str:
        key = f"{kind}_{self.response.replace('-', '_')}"
        return f"words_{key}" if self._has_words else key

    def view(self) -> dict[str, Any]:
        return {"rating": self.response == "rating", "question": self._text_key("question")}

    def default_instructions(self) -> str:
        if self._has_words:
            return self.say("words_instructions")
        ask = self.say(self._text_key("ask"))
        return self.say("instructions", low=min(self.items), high=max(self.items), ask=ask)

    def default_questions(self) -> list[Question]:
        return [] if self._has_words else super().default_questions()

    def is_correct(self, trial: Trial, response: Mapping[str, Any]) -> bool | None:
        if "accepted" not in trial.answer or self.response == "rating":
            return None
        return response["yes"] == trial.answer["accepted"]

    def reward(self, trial: Trial, response: Mapping[str, Any]) -> float | None:
        """One point less the squared error, so that an honest rating wins most."""
        if "accepted" not in trial.answer:
            return None
        belief = response["rating" if self.response == "rating" else "yes"]
        return round(1 - (float(belief) - trial.answer["accepted"]) ** 2, 2)

    def reveal(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        return {"accepted": trial.answer["accepted"]}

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
        examples = ("; " if self._has_words else " ").join(map(str, trial.stimulus["examples"]))
        return row | {"set": examples, "target": trial.stimulus["target"]}
