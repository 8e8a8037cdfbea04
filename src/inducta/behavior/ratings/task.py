"""Rate how predictable a function is, as in Schulz and colleagues (2015)."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from inducta.behavior.function_task import FACTORS, CurveTask, pick
from inducta.study.task import Strict, Trial

_CURVE_POINTS = 121


class Rating(Strict):
    rating: int = Field(ge=0, le=100)


class Predictability(CurveTask):
    columns: ClassVar = {**FACTORS, "rating": "From 0 (not at all) to 100 (certainly)"}
    point_columns: ClassVar = {"x": "The input of a point shown", "y": "Its output, with noise"}

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        return [self._trial(given, rng) for given in self.balanced_levels(rng)]

    def _trial(self, given: Mapping[str, Any], rng: np.random.Generator) -> Trial:
        factors = self.draw_factors(given, rng)
        x = self.draw_inputs(factors, rng)
        inputs = np.append(x, np.linspace(*self.x_axis(), _CURVE_POINTS)) if self.feedback else x
        f, y = self.draw_outputs(factors, inputs, rng)
        answer = {}
        if self.feedback:
            order = np.argsort(inputs)
            answer["curve"] = {"x": inputs[order].tolist(), "y": f[order].tolist()}
        return Trial({"x": x.tolist(), "y": y[: len(x)].tolist()}, factors, answer)

    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        side, rating = pick([("left", 0), ("right", 100)], rng)
        instruction = self.say(f"check_{side}")
        stimulus = self._trial({}, rng).stimulus
        return Trial(stimulus, answer={"rating": rating}, instruction=instruction)

    def example_trial(self, rng: np.random.Generator) -> Trial:
        return self._trial(self.middle_levels(), rng)

    def reveal(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        return trial.answer["curve"]

    def response_model(self) -> type[Strict]:
        return Rating

    def passes(self, check: Trial, response: Mapping[str, Any]) -> bool:
        return abs(response["rating"] - check.answer["rating"]) <= 5
