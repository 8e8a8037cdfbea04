"""Questionnaires: their items, the answers that each allows, and their rows in the data."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from inducta.checks import is_real
from inducta.study.strict import Name, Strict, require_distinct

MAX_TEXT = 2000
_KEYS = {
    "choice": {"options", "multiple"},
    "scale": {"min", "max", "labels"},
    "number": {"min", "max"},
    "text": set(),
}


class Item(Strict):
    """One question. A scale runs over the whole numbers from `min` to `max`."""

    name: Name
    type: Literal["choice", "scale", "number", "text"]
    text: str = Field(min_length=1)
    required: bool = True
    options: list[str] = Field(default=[], max_length=50)
    multiple: bool = False
    min: float | None = None
    max: float | None = None
    labels: list[str] = Field(default=[])

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        for key in sorted(set().union(*_KEYS.values()) - _KEYS[self.type]):
            if getattr(self, key) != Item.model_fields[key].default:
                raise ValueError(f"an item of type {self.type!r} takes no {key}")
        require_distinct("options", self.options)
        if self.type == "choice" and len(self.options) < 2:
            raise ValueError("a choice needs at least two options")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("min must be below max")
        if self.type == "scale":
            if self.min is None or self.max is None or self.min % 1 or self.max % 1:
                raise ValueError("a scale needs whole numbers for min and max, such as 1 and 7")
            steps = int(self.max - self.min) + 1
            if steps > 11:
                raise ValueError('a scale has at most 11 steps. For more, use type = "number"')
            if len(self.labels) not in (0, 2, steps):
                raise ValueError(f"labels must name the two ends, or all {steps} steps")
        return self

    def allows(self, answer: Any) -> bool:
        """Whether a browser may send this. None is a question left blank."""
        if answer is None:
            return not self.required
        if self.type == "text":
            return isinstance(answer, str) and 0 < len(answer) <= MAX_TEXT
        if self.type == "choice":
            if not isinstance(answer, list) or not all(one in self.options for one in answer):
                return False
            return 0 < len(answer) == len(set(answer)) and (self.multiple or len(answer) == 1)
        low = -1e15 if self.min is None else self.min
        high = 1e15 if self.max is None else self.max
        in_range = is_real(answer) and low <= answer <= high
        return in_range and (self.type == "number" or answer % 1 == 0)


class Questionnaire(Strict):
    """One page of questions, before the trials or after them."""

    name: Name
    when: Literal["before", "after"] = "after"
    title: str = ""
    instructions: str = ""
    items: list[Item] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        require_distinct("items", [item.name for item in self.items])
        if sum(item.type == "text" for item in self.items) > 8:
            raise ValueError("at most 8 items may be free text. Split the questionnaire")
        return self

    def rows(self, answers: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        """A row for each item, or for each option ticked. A blank answer keeps its row."""
        for item in self.items:
            given = answers.get(item.name)
            for answer in given if isinstance(given, list) else [given]:
                yield {
                    "questionnaire": self.name,
                    "item": item.name,
                    "answer": answer if isinstance(answer, str) else None,
                    "value": answer if is_real(answer) else None,
                }
