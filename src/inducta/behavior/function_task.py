"""What the tasks about functions share: their factors, and a sample that fits the axes."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from inducta import functions
from inducta.errors import choose
from inducta.study.task import MAX_TRIALS, Levels, Task

MAX_POINTS = 100_000
"""In all of one participant's trials. The browser keeps them, and its store is small."""

FACTORS = {
    "n": "The number of points shown",
    "s": "The order of the kernel (ν + 1/2), if it is a Matérn kernel",
    "noise": "The variance of the noise",
    "kernel": "The kernel, as written in the study file",
    "inputs": "How the inputs were placed: equidistant, random or directed",
}

T = TypeVar("T")


def pick(levels: Sequence[T], rng: np.random.Generator) -> T:
    """One level, each as likely as the next."""
    return levels[int(rng.integers(len(levels)))]


def balanced(sizes: Sequence[int], count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` rows of levels, in which each level and each combination is as frequent as can be."""
    rows, period, columns = np.arange(count), 1, []
    for size in sizes:
        # Slip by one level whenever this factor and those before it would start to repeat.
        slips = rows % (period * size) // math.lcm(period, size)
        columns.append(rng.permutation(size)[(rows + slips) % size])
        period = min(period * size, 2**40)
    return rng.permutation(np.column_stack(columns))


@lru_cache(maxsize=1024)
def _gp(kernel: str, noise: float) -> functions.GP:
    return functions.GP(functions.make_kernel(kernel), noise_variance=noise)


@lru_cache(maxsize=1024)
def _fixed_inputs(kernel: str, noise: float, n: int, design: str, density: Any) -> np.ndarray:
    return np.sort(functions.design_inputs(_gp(kernel, noise), n, design=design, inputs=density))


def _is_kernel(text: str) -> str:
    _gp(text, 0.0).kernel.diagonal(np.zeros(1))
    return text


KernelText = Annotated[str, AfterValidator(_is_kernel)]


class CurveTask(Task):
    """A task whose stimuli are samples of Gaussian processes."""

    factors: ClassVar[tuple[str, ...]] = ("kernel", "n", "noise_variance", "inputs")
    """The settings that list levels."""

    trials: int = Field(50, ge=1, le=MAX_TRIALS, description="Trials for each participant.")
    kernel: Levels[KernelText] = Field(
        ["matern(order=1)", "matern(order=2)", "matern(order=3)"],
        description="Each function draws one level at random from each of the next four lists. Any "
        'kernel will do, such as "matern(order=2, length_scale=0.5) + periodic(period=3)".',
    )
    noise_variance: Levels[Annotated[float, Field(ge=0, le=1e12)]] = Field(
        [0.0, 0.05, 0.1, 0.15, 0.2], description="The variance of the noise on each point."
    )
    n: Levels[Annotated[int, Field(ge=2, le=1000)]] = Field(
        [10, 20, 30, 40, 50], description="The number of points shown."
    )
    inputs: Levels[Literal["equidistant", "random", "directed"]] = Field(
        ["equidistant"],
        description='Where the points lie: "equidistant", "random", or "directed" (each where it '
        "cuts the expected error most).",
    )
    balance: list[str] = Field(
        [],
        description='Lists whose levels each participant gets equally often, such as ["kernel", '
        '"n"]. The others are drawn at random, as in the paper.',
    )
    input_range: list[Annotated[float, Field(ge=-1e9, le=1e9)]] = Field(
        [0.0, 10.0], min_length=2, max_length=2, description="The lowest and the highest input."
    )
    y_limit: float | None = Field(
        None,
        gt=0,
        examples=[4.5],
        description="Every plot runs from minus this to plus this, and a function that does not "
        "fit is drawn again. The default is at least 4 standard deviations of a point.",
    )

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if not self.input_range[0] < self.input_range[1]:
            raise ValueError(f"input_range must run from low to high, not {self.input_range}")
        for key in self.balance:
            choose("factor in balance", key, self.factors)
        if self.trials * max(self.n) > MAX_POINTS // 2:
            raise ValueError(f"trials × the largest n must be at most {MAX_POINTS // 2:,}")
        if self.y_limit is not None and self.y_limit < 3 * self._spread:
            raise ValueError(
                f"y_limit must be at least {math.ceil(300 * self._spread) / 100:g}, 3 standard "
                "deviations of a point, or too many functions would not fit"
            )
        return self

    @cached_property
    def density(self) -> functions.Uniform:
        """The density of the inputs, and of the point that participants are asked about."""
        return functions.Uniform(*self.input_range)

    @cached_property
    def _spread(self) -> float:
        x = np.linspace(*self.x_axis(), 101)
        signal = max(_gp(kernel, 0.0).kernel.diagonal(x).max() for kernel in self.kernel)
        return math.sqrt(signal + max(self.noise_variance))

    @cached_property
    def limit(self) -> float:
        """The top of the y axis."""
        step = 10 ** math.floor(math.log10(4 * self._spread)) / 2
        return self.y_limit or math.ceil(4 * self._spread / step) * step

    def x_axis(self) -> tuple[float, float]:
        """The inputs that a plot must hold."""
        return self.input_range[0], self.input_range[1]

    def view(self) -> dict[str, Any]:
        low, high = self.x_axis()
        margin = 0.025 * (high - low)
        return {"x": [low - margin, high + margin], "y": [-self.limit, self.limit]}

    def shared_settings(self, variants: Sequence[Self]) -> dict[str, Any]:
        # Axes that differed with the noise would change how smooth a function looks.
        return {} if self.y_limit else {"y_limit": float(max(v.limit for v in [self, *variants]))}

    def planned_trials(self) -> int:
        return self.trials

    def gp(self, factors: Mapping[str, Any]) -> functions.GP:
        """The process behind a trial, from its `kernel` and `noise`: a row of the data will do."""
        return _gp(factors["kernel"], float(factors["noise"]))

    def balanced_levels(self, rng: np.random.Generator) -> list[dict[str, Any]]:
        """For each trial, a level of each factor in `balance`."""
        lists = {key: getattr(self, key) for key in self.balance}
        if not lists:
            return [{}] * self.trials
        rows = balanced([len(levels) for levels in lists.values()], self.trials, rng)
        return [{key: lists[key][i] for key, i in zip(lists, row, strict=True)} for row in rows]

    def middle_levels(self) -> dict[str, Any]:
        """The middle level of each factor, for an example that is typical."""
        return {key: getattr(self, key)[len(getattr(self, key)) // 2] for key in self.factors}

    def level(self, key: str, given: Mapping[str, Any], rng: np.random.Generator) -> Any:
        """A factor's level: the one given, or else one at random."""
        return given[key] if key in given else pick(getattr(self, key), rng)

    def draw_factors(self, given: Mapping[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        """A level of each factor, under the names of `FACTORS`."""
        text = self.level("kernel", given, rng)
        kernel = _gp(text, 0.0).kernel
        order = kernel.nu + 0.5 if isinstance(kernel, functions.Matern) else None
        return {
            "n": self.level("n", given, rng),
            "s": int(order) if order and order % 1 == 0 else order,
            "noise": self.level("noise_variance", given, rng),
            "kernel": text,
            "inputs": self.level("inputs", given, rng),
        }

    def draw_inputs(self, factors: Mapping[str, Any], rng: np.random.Generator) -> np.ndarray:
        """The inputs of one function, in rising order."""
        kernel, noise, n, design = (factors[key] for key in ("kernel", "noise", "n", "inputs"))
        if design == "random":
            return np.sort(self.density.sample(n, rng=rng))
        return _fixed_inputs(kernel, noise, n, design, self.density)

    def draw_outputs(
        self, factors: Mapping[str, Any], x: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """A fresh function at `x`, without noise and with it. No mark touches the plot's edge."""
        while True:
            f = self.gp(factors).sample(x, include_noise=False, rng=rng)
            y = f + math.sqrt(factors["noise"]) * rng.standard_normal(len(x))
            if max(np.abs(f).max(), np.abs(y).max()) < 0.97 * self.limit:
                return f, y
