"""What each trial showed, and the generalisation errors of Eq. 6, 7 and 8 for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from inducta import functions
from inducta.behavior.columns import cells, name_of
from inducta.errors import InputError
from inducta.functions import GP, Kernel, batch
from inducta.functions.densities import DEFAULT_INPUTS, Continuous

_POINTS_DRAWN = 400_000


@dataclass(frozen=True)
class Process:
    """What a table of trials does not say about its functions. The defaults are the paper's.

    Attributes:
        inputs: The density of the input to be predicted.
        length_scale: That of the Matérn kernel of order `s`, where no column names the `kernel`.
    """

    inputs: Continuous = DEFAULT_INPUTS
    length_scale: float = 1.0

    def kernel(self, name: str | float) -> Kernel:
        """The kernel written out in `name`, or the Matérn kernel of that order."""
        if isinstance(name, str):
            return functions.make_kernel(name)
        return functions.Matern(nu=name - 0.5, length_scale=self.length_scale)


@dataclass(frozen=True, eq=False)
class Displays:
    """For each trial: the generating GP, the sorted inputs, and the outputs if they are known."""

    gps: Sequence[GP]
    x: Sequence[np.ndarray]
    y: Sequence[np.ndarray] | None
    inputs: Continuous

    @classmethod
    def of(cls, trials: pd.DataFrame, prefix: str = "") -> Displays:
        """The functions in a table of trials, which share one input density."""
        if f"{prefix}gp" not in trials:
            trials = with_process(trials, Process(), prefix)
        gps, x = (trials[prefix + name].tolist() for name in ("gp", "x"))
        y = trials[f"{prefix}y"].tolist() if f"{prefix}y" in trials else None
        return cls(gps, x, y, trials["density"].iloc[0])

    def __len__(self) -> int:
        return len(self.gps)

    def by_inputs(self) -> Iterator[tuple[np.ndarray, list[int]]]:
        """Each distinct set of inputs, with the trials that showed it."""
        groups = defaultdict(list)
        for i, x in enumerate(self.x):
            groups[x.tobytes()].append(i)
        return ((self.x[rows[0]], rows) for rows in groups.values())

    def by_gp(self, rows: Sequence[int] | None = None) -> dict[GP, list[int]]:
        """Each distinct GP, with the trials among `rows` that it generated."""
        groups = defaultdict(list)
        for i in range(len(self)) if rows is None else rows:
            groups[self.gps[i]].append(i)
        return groups

    @cached_property
    def signal_variance(self) -> float:
        """The variance of the functions, averaged over the kinds of them and over the inputs."""
        grid = self.inputs.equidistant(21)
        return float(np.mean([gp.kernel.diagonal(grid) for gp in self.by_gp()]))

    @cached_property
    def eq6(self) -> np.ndarray:
        """The error given the inputs shown."""
        jobs, job = self.jobs
        return batch.generalization_errors(*jobs, inputs=self.inputs)[job]

    @cached_property
    def designs(self) -> tuple[list[np.ndarray], np.ndarray]:
        """The distinct sets of inputs, and which one each trial showed."""
        design = pd.factorize(np.array([x.tobytes() for x in self.x], dtype=object))[0]
        return [self.x[i] for i in np.unique(design, return_index=True)[1]], design

    @cached_property
    def jobs(self) -> tuple[tuple[list[np.ndarray], list[GP], Any, Any], np.ndarray]:
        """The distinct pairs of inputs and GP, as `batch` takes them, and each trial's."""
        (designs, design), (model, gps) = self.designs, pd.factorize(pd.Series(self.gps))
        pairs, job = np.unique(design * len(gps) + model, return_inverse=True)
        return (designs, list(gps), pairs // len(gps), pairs % len(gps)), job

    def forecast(self, targets: np.ndarray) -> dict[str, np.ndarray]:
        """At each trial's target: the posterior `mean` and `sd`, and the `prior` variance.

        The mean is NaN if the outputs are unknown.
        """
        mean, variance, prior = np.empty((3, len(self)))
        for x, rows in self.by_inputs():
            for gp, same in self.by_gp(rows).items():
                prior[same] = gp.kernel.diagonal(targets[same])
                for i in same:
                    y = self.y[i] if self.y else np.zeros(len(x))
                    (mean[i],), (variance[i],) = gp.condition(x, y).predict(targets[[i]])
        known = mean if self.y else np.full(len(self), np.nan)
        return {"mean": known, "sd": np.sqrt(variance.clip(0)), "prior": prior}

    def eq7(self, rng: np.random.Generator) -> np.ndarray:
        """The error expected of as many inputs drawn at random."""
        seed = rng.integers(2**63)
        # Large designs vary little, and among many conditions the errors of the means cancel.
        share = _POINTS_DRAWN // (len(self.by_gp()) * max(map(len, self.x)))
        return self._curves(method="simulate", trials=min(max(share, 20), 500), rng=seed)

    def eq8(self) -> np.ndarray:
        """Opper and Vivarelli's lower bound on Eq. 7."""
        return self._curves(method="opper-vivarelli")

    def _curves(self, **options: Any) -> np.ndarray:
        errors = np.empty(len(self))
        for gp, rows in self.by_gp().items():
            sizes, back = np.unique([len(self.x[i]) for i in rows], return_inverse=True)
            curve = functions.learning_curve(gp, sizes, inputs=self.inputs, **options)
            errors[rows] = curve["error"].to_numpy()[back]
        return errors


def with_process(trials: pd.DataFrame, process: Process, prefix: str = "") -> pd.DataFrame:
    """Add the `gp` and the input `density`, from columns `n`, `noise` and `s` or `kernel`.

    The points `x` and `y` are put in order. Without them, the inputs are equidistant unless a
    column `inputs` says otherwise.
    """
    own = {name.removeprefix(prefix): trials[name] for name in trials if name.startswith(prefix)}
    gp = cache(lambda name, noise: GP(process.kernel(name), noise_variance=noise))
    gps = list(map(gp, own["kernel" if "kernel" in own else "s"], own["noise"]))
    added: dict[str, list] = {"gp": gps}
    if "y" in own:
        added["x"], added["y"] = _in_order(trials, own["n"], own["x"], own["y"])
    else:
        designs = list(own.get("inputs", ["equidistant"] * len(trials)))
        if "random" in designs:
            raise InputError("Random inputs differ on every trial, so the points shown are needed.")

        @cache
        def place(gp: GP, n: float, design: str) -> np.ndarray:
            x = functions.design_inputs(gp, int(n), design=design, inputs=process.inputs)
            return np.sort(x)

        added["x"] = list(map(place, gps, own["n"], designs))
    columns = {prefix + name: cells(values) for name, values in added.items()}
    return trials.assign(**columns, density=cells([process.inputs] * len(trials)))


def per_trial(
    trials: pd.DataFrame, compute: Callable[[Displays], Mapping[str, Any]], prefix: str = ""
) -> dict[str, np.ndarray]:
    """The columns that `compute` gives, where conditions or blocks may differ in input density."""
    if "density" not in trials:
        return dict(compute(Displays.of(trials, prefix)))
    codes, densities = pd.factorize(trials["density"])
    groups = [np.flatnonzero(codes == code) for code in range(len(densities))]
    parts = [compute(Displays.of(trials.iloc[rows], prefix)) for rows in groups]
    back = np.argsort(np.concatenate(groups))
    columns = zip(*(part.values() for part in parts), strict=True)
    return {name: np.concatenate(own)[back] for name, own in zip(parts[0], columns, strict=True)}


def _in_order(trials: pd.DataFrame, n: pd.Series, x: pd.Series, y: pd.Series) -> tuple[list, list]:
    sizes = np.fromiter(map(len, x), int)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    inputs, outputs = (np.concatenate(column.to_numpy()).astype(float) for column in (x, y))
    complete = np.bincount(owner, np.isfinite(inputs + outputs), len(sizes)).astype(int)
    for i in np.flatnonzero((complete != n.to_numpy()) | (complete != sizes))[:1]:
        raise InputError(
            f"{name_of(trials.iloc[i])} has n = {n.iloc[i]:g}, but {complete[i]} complete "
            "points. Give every point shown, or none."
        )
    if (np.diff(inputs)[np.diff(owner) == 0] < 0).any():
        order = np.lexsort((inputs, owner))
        inputs, outputs = inputs[order], outputs[order]
    ends = sizes.cumsum().tolist()
    spans = list(map(slice, [0, *ends], ends))
    return [inputs[span] for span in spans], [outputs[span] for span in spans]
