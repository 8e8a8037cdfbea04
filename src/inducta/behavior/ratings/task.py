"""Rate how predictable a function is, as in Schulz and colleagues (2015)."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from inducta.behavior.function_task import FACTORS, CurveTask, pick
from inducta.study.task import Question, Strict, Trial

_INSTRUCTIONS = """
You will see a series of plots. Each shows points from a different **function**: a relation between
an input (across) and an output (up).

Imagine that we pick **one new input at random**. It may fall anywhere between the two ends of the
horizontal axis, and every position is equally likely. Going by the points you see, how well could
you predict the output there?

- Answer on a scale from **0 (not at all)** to **100 (certainly)**.
- You will not have to make the prediction. We want your own impression.
- Read the line above each plot. Now and then it asks for a particular answer, to check that you are
  paying attention.
"""


class Rating(Strict):
    rating: int = Field(ge=0, le=100)


class Predictability(CurveTask):
    columns: ClassVar = {**FACTORS, "rating": "From 0 (not at all) to 100 (certainly)"}
    point_columns: ClassVar = {"x": "The input of a point shown", "y": "Its output, with noise"}

    def default_instructions(self) -> str:
        return _INSTRUCTIONS

    def default_questions(self) -> list[Question]:
        judged = "How well I could predict a new point"
        anywhere = "Anywhere along the horizontal axis"
        return [
            Question(
                text="What will you rate?",
                options=["How attractive the plot is", judged, "How many points there are"],
                correct=judged,
            ),
            Question(
                text="Where may the new input fall?",
                options=["Only on a point already shown", "Only beyond the right edge", anywhere],
                correct=anywhere,
            ),
        ]

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        return [self._trial(rng) for _ in range(self.trials)]

    def _trial(self, rng: np.random.Generator) -> Trial:
        factors = self.draw_factors(rng)
        x = self.draw_inputs(factors, rng)
        _, y = self.draw_outputs(factors, x, rng)
        return Trial({"x": x.tolist(), "y": y.tolist()}, factors)

    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        side, rating = pick([("left", 0), ("right", 100)], rng)
        instruction = f"For this plot, move the slider all the way to the {side}."
        return Trial(self._trial(rng).stimulus, answer={"rating": rating}, instruction=instruction)

    def response_model(self) -> type[Strict]:
        return Rating

    def passes(self, check: Trial, response: Mapping[str, Any]) -> bool:
        return abs(response["rating"] - check.answer["rating"]) <= 5
