"""What a study adds around its task: conditions, blocks, questionnaires and a bonus."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from inducta.study.questionnaires import Questionnaire
from inducta.study.strict import Name, Strict, require_distinct


class Criterion(Strict):
    """A block ends once `correct` of the last `of` responses are right. `of` defaults to all."""

    correct: int = Field(ge=1)
    of: int | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.of is not None and self.of < self.correct:
            raise ValueError(f"{self.correct} of {self.of} responses can never be correct")
        return self

    @property
    def window(self) -> int:
        """How many of the latest responses count."""
        return self.of or self.correct


OptionalCriterion = Annotated[Criterion | None, BeforeValidator(lambda value: value or None)]
"""TOML has no None, so a block lifts the design's criterion with `criterion = false`."""


class Block(Strict):
    """A run of trials. Any other key overrides that of `[design]`."""

    model_config = ConfigDict(extra="allow")

    name: Name
    instructions: str = ""
    practice: bool = False
    break_seconds: float = Field(default=0, ge=0, le=900)


class Bonus(Strict):
    """Money for the points won outside practice."""

    per_point: float = Field(gt=0)
    maximum: float | None = Field(default=None, gt=0)
    currency: str = Field(default="GBP", pattern="^[A-Z]{3}$")

    def amount(self, score: float) -> float:
        """The bonus for `score` points, to the hundredth, and never below zero."""
        return round(min(max(score * self.per_point, 0.0), self.maximum or float("inf")), 2)


class Procedure(Strict):
    """The tables of study.toml that are fixed along with `[design]`."""

    conditions: dict[Name, dict[str, Any]] = Field(default={}, max_length=64)
    blocks: list[Block] = Field(default=[], max_length=32)
    questionnaires: list[Questionnaire] = Field(default=[], max_length=20)
    bonus: Bonus | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        require_distinct("blocks", [block.name for block in self.blocks])
        require_distinct("questionnaires", [form.name for form in self.questionnaires])
        if self.blocks and all(block.practice for block in self.blocks):
            raise ValueError('every block is practice. Add one more: [[blocks]] name = "test"')
        return self

    def is_practice(self, block: str) -> bool:
        """Whether the block of this name is practice."""
        return any(known.practice for known in self.blocks if known.name == block)


def counterbalanced(blocks: list[Block]) -> list[list[str]]:
    """A Williams square: each block takes each place, and follows each other, equally often.

    Practice stays where it is.
    """
    moving = [block.name for block in blocks if not block.practice]
    n = len(moving)
    first = [(i + 1) // 2 if i % 2 else -(i // 2) for i in range(n)]
    rows = [[moving[(place + shift) % n] for place in first] for shift in range(n)]
    if n % 2 and n > 1:
        rows += [row[::-1] for row in rows]
    return [[block.name if block.practice else row.pop(0) for block in blocks] for row in rows]
