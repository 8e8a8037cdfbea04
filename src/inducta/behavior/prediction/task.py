"""Choose one of two functions, then predict its value at a marked input."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from inducta.behavior.adaptive_task import AdaptiveTask
from inducta.behavior.function_task import FACTORS, CurveTask, pick
from inducta.study.task import MAX_TRIALS, History, Levels, Strict, Trial

_SIDES = ("a", "b")
_MOST_POINTS = 10
_CANDIDATES = 150
"""The pairs that an adaptive study draws beyond those that one participant sees."""


@cache
def _response_model(limit: float) -> type[Strict]:
    # The browser's slider counts in decimals, so its end may miss the limit by a rounding.
    bound = limit * (1 + 1e-9)

    class Choice(Strict):
        choice: Literal["a", "b"]
        choice_ms: int = Field(ge=0, lt=2**53)
        prediction: float = Field(ge=-bound, le=bound)

    return Choice


class Prediction(AdaptiveTask, CurveTask):
    columns: ClassVar = {
        **{
            f"{side}_{key}": f"Function {side.upper()}: {text[0].lower()}{text[1:]}"
            for side in _SIDES
            for key, text in FACTORS.items()
        },
        "choice": "The function chosen: a (left, or on top on a phone) or b",
        "choice_ms": "The time to choose, in milliseconds",
        **{key: f"{text}, for the function chosen" for key, text in FACTORS.items()},
        "region": "Whether the marked input lay inside or outside the points",
        "target": "The marked input",
        "truth": "The function's value there, without noise",
        "prediction": "The participant's prediction",
    }
    point_columns: ClassVar = {
        "function": "The function that the point belongs to: a or b",
        "x": "The input of a point shown",
        "y": "Its output, with noise",
    }
    factors: ClassVar = (*CurveTask.factors, "region")
    seconds_per_trial: ClassVar = 14.0

    trials: int = Field(30, ge=1, le=MAX_TRIALS, description="Trials for each participant.")
    region: Levels[Literal["inside", "outside"]] = Field(
        ["inside", "outside"], description="Where the marked input lies, relative to the points."
    )
    reach: float = Field(
        0.1,
        gt=0,
        le=1,
        description="How far outside it may lie, as a share of the input range's width.",
    )

    @model_validator(mode="after")
    def _is_balanced_or_adaptive(self) -> Self:
        if self.adaptive and self.balance:
            raise ValueError("adaptive trials cannot be balanced. Leave out one of the two")
        return self

    @property
    def _margin(self) -> float:
        return self.reach * (self.input_range[1] - self.input_range[0])

    def x_axis(self) -> tuple[float, float]:
        margin = self._margin * ("outside" in self.region)
        return self.input_range[0] - margin, self.input_range[1] + margin

    def default_instructions(self) -> str:
        where = "_or_".join(key for key in ("inside", "outside") if key in self.region)
        return self.say("instructions", where=self.say(where))

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        pairs = zip(self.balanced_levels(rng), self.balanced_levels(rng), strict=True)
        return [self._trial(pair, rng) for pair in pairs]

    @cached_property
    def _chooser(self) -> Any:
        from inducta.behavior.adaptive import Chooser

        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[1]))
        pairs = [self._trial([{}, {}], rng) for _ in range(self.trials + _CANDIDATES)]
        return Chooser(self, self.adaptive, pairs, [{"choice": side} for side in _SIDES])

    def next_trials(self, history: History, rng: np.random.Generator) -> list[Trial]:
        if not self.adaptive:
            return super().next_trials(history, rng)
        if len(history) == self.trials:
            return []
        return [self._chooser.choose(history, rng)]

    def example_trial(self, rng: np.random.Generator) -> Trial:
        return self._trial([self.middle_levels()] * 2, rng)

    def _trial(self, given: Sequence[Mapping[str, Any]], rng: np.random.Generator) -> Trial:
        """A trial with the `given` levels on each side. The region is that of the first."""
        region = self.level("region", given[0], rng)
        stimulus: dict[str, Any] = {}
        hidden: dict[str, Any] = {"region": region}
        answer = {}
        for side, levels in zip(_SIDES, given, strict=True):
            factors = hidden[side] = self.draw_factors(levels, rng)
            x = self.draw_inputs(factors, rng)
            if region == "inside":
                target = rng.uniform(x[0], x[-1])
            else:
                distance = self._margin * rng.uniform(0.1, 1)
                target = pick([x[0] - distance, x[-1] + distance], rng)
            f, y = self.draw_outputs(factors, np.append(x, target), rng)
            stimulus[side] = {"x": x.tolist(), "y": y[:-1].tolist(), "target": float(target)}
            answer[side] = float(f[-1])
        return Trial(stimulus, hidden, answer)

    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        choice = pick(_SIDES, rng)
        end, sign = pick([("top", 1), ("bottom", -1)], rng)
        return Trial(
            self._trial([{}, {}], rng).stimulus,
            answer={"choice": choice, "prediction": sign * self.limit},
            instruction=self.say(f"check_{end}", letter=choice.upper()),
        )

    def response_model(self) -> type[Strict]:
        return _response_model(self.limit)

    def reward(self, trial: Trial, response: Mapping[str, Any]) -> float:
        """10 · (1 − e²), at least 0, with the error e in units of a quarter of `y_limit`."""
        error = (response["prediction"] - trial.answer[response["choice"]]) / (self.limit / 4)
        return round(_MOST_POINTS * max(1 - error**2, 0))

    def reveal(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        return {"value": trial.answer[response["choice"]]}

    def passes(self, check: Trial, response: Mapping[str, Any]) -> bool:
        near = abs(response["prediction"] - check.answer["prediction"]) <= 0.25 * self.limit
        return near and response["choice"] == check.answer["choice"]

    def row(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        choice = response["choice"]
        return {
            **{f"{side}_{key}": trial.hidden[side][key] for side in _SIDES for key in FACTORS},
            **trial.hidden[choice],
            **response,
            "region": trial.hidden["region"],
            "target": trial.stimulus[choice]["target"],
            "truth": trial.answer[choice],
        }

    def points(self, trial: Trial) -> dict[str, list[Any]]:
        a, b = trial.stimulus["a"], trial.stimulus["b"]
        functions = ["a"] * len(a["x"]) + ["b"] * len(b["x"])
        return {"function": functions, "x": a["x"] + b["x"], "y": a["y"] + b["y"]}
