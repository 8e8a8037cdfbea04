"""What each trial showed, and the generalisation errors of Eq. 6, 7 and 8 for it."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from inducta import functions
from inducta.errors import InputError
from inducta.functions import GP, Kernel
from inducta.functions.densities import DEFAULT_INPUTS, Continuous

_POINTS_DRAWN = 400_000
_ROUNDING = (
    "For some very smooth functions without noise, the model's error is only an upper bound: "
    "their points teach more than rounding can show."
)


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
    """For each trial: the generating GP, the sorted inputs, and the outputs if they are known.

    `notes` gathers what a reader should know of the errors computed so far.
    """

    gps: Sequence[GP]
    x: Sequence[np.ndarray]
    y: Sequence[np.ndarray] | None
    inputs: Continuous
    notes: set[str] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        trials: pd.DataFrame,
        points: pd.DataFrame | None,
        process: Process,
        keys: Sequence[str] = ("participant", "trial"),
    ) -> Displays:
        """From columns `n`, `noise` and `s` or `kernel`, and points that share the `keys`.

        Without points, the inputs are equidistant unless a column `inputs` says otherwise.
        """
        gp = cache(lambda name, noise: GP(process.kernel(name), noise_variance=noise))
        gps = list(map(gp, trials["kernel" if "kernel" in trials else "s"], trials["noise"]))
        if points is not None:
            return cls(gps, *_gather(trials, points, list(keys)), process.inputs)
        designs = list(trials.get("inputs", ["equidistant"] * len(trials)))
        if "random" in designs:
            raise InputError("Random inputs differ on every trial, so the points shown are needed.")

        @cache
        def place(gp: GP, n: float, design: str) -> np.ndarray:
            x = functions.design_inputs(gp, int(n), design=design, inputs=process.inputs)
            return np.sort(x)

        return cls(gps, list(map(place, gps, trials["n"], designs)), None, process.inputs)

    def __len__(self) -> int:
        return len(self.gps)

    def where(self, keep: np.ndarray, other: Displays) -> Displays:
        """Each trial from these displays where `keep` is true, and else from the other's."""
        sources = list(enumerate(self if own else other for own in keep))
        y = self.y and other.y and [source.y[i] for i, source in sources if source.y]
        gps, x = [source.gps[i] for i, source in sources], [source.x[i] for i, source in sources]
        return Displays(gps, x, y, self.inputs)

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
        errors = np.empty(len(self))
        with self._noting_rounding():
            for x, rows in self.by_inputs():
                for gp, same in self.by_gp(rows).items():
                    errors[same] = functions.generalization_error(gp, x, inputs=self.inputs)
        return errors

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
            with self._noting_rounding():
                curve = functions.learning_curve(gp, sizes, inputs=self.inputs, **options)
            errors[rows] = curve["error"].to_numpy()[back]
        return errors

    @contextmanager
    def _noting_rounding(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", functions.RoundingWarning)
            yield
        for warning in caught:
            rounding = issubclass(warning.category, functions.RoundingWarning)
            self.notes.add(_ROUNDING if rounding else str(warning.message))


def _gather(
    trials: pd.DataFrame, points: pd.DataFrame, keys: list[str]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each trial's points in the order of x. Points of other trials are left aside."""
    index = pd.MultiIndex.from_frame(trials[keys])
    if not index.is_unique:
        raise InputError(f"{_name(keys, index[index.duplicated()][0])} has more than one row.")
    owner = index.get_indexer(pd.MultiIndex.from_frame(points[keys]))
    x, y = (points[name].to_numpy(float)[owner >= 0] for name in "xy")
    owner = owner[owner >= 0]
    counts = np.bincount(owner, np.isfinite(x + y), len(index)).astype(int)
    wrong = (counts != trials["n"].to_numpy()) | (counts != np.bincount(owner, None, len(index)))
    for i in np.flatnonzero(wrong)[:1]:
        raise InputError(
            f"{_name(keys, index[i])} has n = {trials['n'].iloc[i]:g}, but {counts[i]} complete "
            "points. Give every point shown, or none."
        )
    order, ends = np.lexsort((x, owner)), np.cumsum(counts)[:-1]
    return np.split(x[order], ends), np.split(y[order], ends)


def _name(keys: list[str], values: tuple) -> str:
    text = ", ".join(f"{key} {value}" for key, value in zip(keys, values, strict=True))
    return text[0].upper() + text[1:]
