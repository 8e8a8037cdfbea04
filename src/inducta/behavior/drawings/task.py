"""See points, and draw the curve through them or continue it beyond them."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from inducta.behavior.function_task import FACTORS, CurveTask, KernelText, pick
from inducta.study.task import Levels, Strict, Trial

STEPS = 40
"""The inputs at which a drawing's height is recorded."""

_MOST_POINTS = 10
_SMOOTH = "matern(order=2, length_scale=2)"
_TREND = "linear(variance=0.01, center=5)"
_CYCLE = "periodic(period=2.5, length_scale=1.5, variance=0.5)"
_FAMILIES = {_SMOOTH: "smooth", _TREND: "trend", _CYCLE: "cycle", f"{_TREND} + {_CYCLE}": "both"}


@cache
def _response_model(limit: float) -> type[Strict]:
    height = Annotated[float, Field(ge=-limit, le=limit)]

    class Curve(Strict):
        drawn: list[height] = Field(min_length=STEPS, max_length=STEPS)

    return Curve


class Drawing(CurveTask):
    columns: ClassVar = {
        "item": "A name for the plot, the same for all who saw it",
        **{key: text for key, text in FACTORS.items() if key != "s"},
        "family": "A short name for the kernel: smooth, trend, cycle, both, or its number",
        "region": "Whether the curve was drawn inside or outside the points",
    }
    point_columns: ClassVar = {
        "kind": "shown (a point), drawn (the participant's curve) or truth (the function)",
        "x": "The input",
        "y": "The output",
    }
    factors: ClassVar = (*CurveTask.factors, "region")
    seconds_per_trial: ClassVar = 15.0

    trials: int = Field(16, ge=1, le=200, description="Trials for each participant.")
    kernel: Levels[KernelText] = Field(
        list(_FAMILIES),
        description="The kernels that functions come from: here smooth, trend, cycle and both.",
    )
    noise_variance: Levels[Annotated[float, Field(ge=0, le=1e12)]] = Field(
        [0.01], description="The variance of the noise on each point."
    )
    n: Levels[Annotated[int, Field(ge=4, le=1000)]] = Field(
        [25], description="The number of points shown."
    )
    balance: list[str] = Field(
        ["kernel", "region"],
        description="Lists whose levels occur equally often. The others are drawn at random.",
    )
    region: Levels[Literal["inside", "outside"]] = Field(
        ["inside", "outside"],
        description='Where the curve is drawn: "inside" the points, or "outside", to their right.',
    )
    reach: float = Field(
        0.6,
        ge=0.2,
        le=5,
        description="How far outside it is drawn, as a share of the input range's width.",
    )

    def x_axis(self) -> tuple[float, float]:
        low, high = self.input_range
        return low, high + self.reach * (high - low) if "outside" in self.region else high

    def default_instructions(self) -> str:
        where = "_or_".join(key for key in ("inside", "outside") if key in self.region)
        return self.say("instructions", where=self.say(where))

    @cached_property
    def _plots(self) -> list[Trial]:
        rng = np.random.default_rng([self.seed, STEPS])
        return [self._trial(levels, rng) for levels in self.balanced_levels(rng)]

    def draw(self, rng: np.random.Generator) -> list[Trial]:
        """The same plots for everyone, so that each has a mean drawing, in a random order."""
        return [self._plots[i] for i in rng.permutation(self.trials)]

    def example_trial(self, rng: np.random.Generator) -> Trial:
        return self._trial(self.middle_levels() | {"kernel": self.kernel[0]}, rng)

    def _trial(self, given: Mapping[str, Any], rng: np.random.Generator) -> Trial:
        region, factors = self.level("region", given, rng), self.draw_factors(given, rng)
        x = self.draw_inputs(factors, rng)
        if region == "inside":
            at = np.linspace(x[0], x[-1], STEPS)
        else:
            at = np.linspace(x[-1], self.x_axis()[1], STEPS + 1)[1:]
        f, y = self.draw_outputs(factors, np.append(x, at), rng)
        stimulus = {"x": x.tolist(), "y": y[: len(x)].tolist(), "at": at.tolist()}
        kernel, hidden = factors["kernel"], {k: factors[k] for k in ("n", "noise", "inputs")}
        hidden["family"] = _FAMILIES.get(kernel, f"kernel {self.kernel.index(kernel) + 1}")
        rounded = json.dumps(np.concatenate(list(stimulus.values())).round(4).tolist())
        item = f"plot-{hashlib.sha256(rounded.encode()).hexdigest()[:8]}"
        answer = {"item": item, "kernel": kernel, "truth": f[len(x) :].tolist()}
        return Trial(stimulus, hidden | {"region": region}, answer)

    def draw_check(self, previous: Trial, rng: np.random.Generator) -> Trial:
        end, sign = pick([("top", 1), ("bottom", -1)], rng)
        answer = {"drawn": [sign * self.limit] * STEPS}
        return Trial(self._trial({}, rng).stimulus, {}, answer, self.say(f"check_{end}"))

    def response_model(self) -> type[Strict]:
        return _response_model(self.limit)

    def passes(self, check: Trial, response: Mapping[str, Any]) -> bool:
        gaps = np.subtract(response["drawn"], check.answer["drawn"])
        return bool(np.median(abs(gaps)) <= 0.35 * self.limit)

    def reward(self, trial: Trial, response: Mapping[str, Any]) -> float:
        """10 · (1 − e²), at least 0, with the RMS error e in units of a quarter of `y_limit`."""
        errors = np.subtract(response["drawn"], trial.answer["truth"]) / (self.limit / 4)
        return round(_MOST_POINTS * max(1 - float(np.mean(errors**2)), 0))

    def reveal(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        return {"curve": trial.answer["truth"]}

    def row(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, Any]:
        return {"item": trial.answer["item"], "kernel": trial.answer["kernel"], **trial.hidden}

    def points(self, trial: Trial) -> dict[str, list[Any]]:
        x, y = trial.stimulus["x"], trial.stimulus["y"]
        return {"kind": ["shown"] * len(x), "x": x, "y": y}

    def point_rows(self, trial: Trial, response: Mapping[str, Any]) -> dict[str, list[Any]]:
        shown, at = self.points(trial), trial.stimulus["at"]
        return {
            "kind": shown["kind"] + ["drawn"] * STEPS + ["truth"] * STEPS,
            "x": shown["x"] + at + at,
            "y": [*shown["y"], *response["drawn"], *trial.answer["truth"]],
        }
