"""The mean drawing between the points: the kernel behind it, against other ways to draw."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from inducta import modeling
from inducta.behavior.drawings.learners import Sketch
from inducta.behavior.drawings.plots import Plot
from inducta.behavior.drawings.scoring import curve_model, held_out, intervals

# Every fit is a search of one grid, so it has no local optima and each fold costs one sum.
_SCALES = np.geomspace(0.02, 10, 46)
_NOISES = np.geomspace(1e-6, 100, 57)
_STRAIGHTENINGS = np.linspace(0, 1, 21)
_MOST_FOLDS = 100

PEOPLE = "people's kernel, straightened"


class Search:
    """Each plot's curves, errors and log-likelihood at every setting, and the models they give."""

    def __init__(self, plots: list[Plot], order: int) -> None:
        self.sketches = [Sketch(plot.x, plot.y, plot.grid) for plot in plots]
        self.sizes = [len(plot.grid) for plot in plots]
        lines, r_squared = zip(*(sketch.eye_line() for sketch in self.sketches), strict=True)
        self.line, self.r_squared = np.concatenate(lines), np.repeat(r_squared, self.sizes)
        self.means, self.errors, self.evidence = [], [], []
        for plot, sketch, line, weight in zip(plots, self.sketches, lines, r_squared, strict=True):
            means, evidence = sketch.matern(order, _SCALES, _NOISES)
            self.means.append(means)
            self.evidence.append(evidence)
            self.errors.append(_errors(means - plot.drawn, weight * (line - means)))
        self.all_errors, self.all_evidence = sum(self.errors), sum(self.evidence)

    def models(self) -> dict[str, modeling.Model]:
        """People's kernel and its rivals. They read the columns `plot` and `place`."""
        own = [m[_least(-e)] for m, e in zip(self.means, self.evidence, strict=True)]
        choices: dict[str, Any] = {
            PEOPLE: self._straightened,
            "people's kernel": self._kernel,
            "one kernel from the points": self._likeliest,
            "a GP for each plot": np.concatenate(own),
            "cubic": np.concatenate([sketch.polynomial(3) for sketch in self.sketches]),
            "join the dots": np.concatenate([sketch.joined() for sketch in self.sketches]),
            "line": np.concatenate([sketch.polynomial(1) for sketch in self.sketches]),
        }
        return {name: curve_model(name, choice) for name, choice in choices.items()}

    def _straightened(self, training: pd.DataFrame) -> np.ndarray:
        scale, noise, share = _least(self._total(self.all_errors, self.errors, training))
        mean = self._mean(scale, noise)
        return mean + _STRAIGHTENINGS[share] * self.r_squared * (self.line - mean)

    def _kernel(self, training: pd.DataFrame) -> np.ndarray:
        return self._mean(*_least(self._total(self.all_errors, self.errors, training)[..., 0]))

    def _likeliest(self, training: pd.DataFrame) -> np.ndarray:
        return self._mean(*_least(-self._total(self.all_evidence, self.evidence, training)))

    def _mean(self, scale: int, noise: int) -> np.ndarray:
        return np.concatenate([means[scale, noise] for means in self.means])

    def _total(self, whole: Any, each: list[np.ndarray], training: pd.DataFrame) -> np.ndarray:
        held = np.bincount(training["plot"].to_numpy(), minlength=len(each)) == 0
        return whole - sum(each[i] for i in np.flatnonzero(held))


def fit_inside(plots: list[Plot], order: int, rng: np.random.Generator) -> dict[str, Any]:
    """The fields of a `DrawingFit` that concern the inside, with each stimulus held out in turn."""
    search = Search(plots, order)
    stimuli, names = pd.factorize(np.array([plot.stimulus for plot in plots]))
    which = np.arange(len(plots)).repeat(search.sizes)
    drawn = np.concatenate([plot.drawn for plot in plots])
    columns = {"plot": which, "stimulus": stimuli[which], "place": np.arange(len(which))}
    rows = pd.DataFrame(columns | {"drawn": drawn, "unit": 1.0, "beyond": 0.0})
    folds = min(len(names), _MOST_FOLDS)
    predicted = held_out(
        modeling.compare(search.models(), rows, hold_out="stimulus", folds=folds, workers=1)
    )
    items = pd.Index([plot.item for plot in plots], name="item")
    errors = (predicted.sub(drawn, axis=0) ** 2).groupby(which).mean().set_axis(items) ** 0.5
    scores = intervals(errors, stimuli, rng)
    errors.insert(0, "drawings", [len(plot.rows) for plot in plots])
    errors.insert(0, "stimulus", names[stimuli])
    grid = np.concatenate([plot.grid for plot in plots])
    curves = {"item": items[which], "x": grid, "drawn": drawn, "predicted": predicted[PEOPLE]}
    scale, noise, share = _least(search.all_errors)
    return {
        "length_scale": _SCALES.item(scale),
        "noise_variance": _NOISES.item(noise),
        "straightening": _STRAIGHTENINGS.item(share),
        "scores": scores,
        "plots": errors,
        "curves": pd.DataFrame(curves),
    }


def _least(values: Any) -> tuple[Any, ...]:
    return np.unravel_index(values.argmin(), values.shape)


def _errors(miss: np.ndarray, move: np.ndarray) -> np.ndarray:
    """The RMS of miss + straightening · move, for each straightening along a last axis."""
    a, b, c = (np.vecdot(*pair)[..., None] for pair in [(miss, miss), (miss, move), (move, move)])
    squares = np.maximum(a + 2 * b * _STRAIGHTENINGS + c * _STRAIGHTENINGS**2, 0)
    return np.sqrt(squares / miss.shape[-1])
