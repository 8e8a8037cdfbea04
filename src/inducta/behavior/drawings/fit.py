"""Fit the kernel that people draw with, and compare it with other ways to draw a curve."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial

from inducta import functions, tables
from inducta.behavior.drawings.plots import Plot, read_plots
from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.threads import one_thread

# Every fit is a search of one grid, so it has no local optima and each fold costs one sum.
_SCALES = np.geomspace(0.02, 10, 46)
_NOISES = np.geomspace(1e-6, 100, 57)
_PULLS = np.linspace(0, 1, 21)
_RESAMPLES = 10_000

PEOPLE = "people's kernel, straightened"


@dataclass(frozen=True, repr=False, eq=False)
class DrawingFit(Result):
    """The kernel that people draw with, and held-out errors against the mean drawing.

    Attributes:
        length_scale: As a share of the range of the points' x.
        noise_variance: As a share of the kernel's variance.
        straightening: Times r² of the points, the weight that a straight line gets.
        scores: By model, `rmse` (the mean over plots) with its 95% interval `low` to `high`, and
            its `excess` over the first model, with `excess_low` and `excess_high`.
        plots: By item, its stimulus, its number of drawings and each model's RMSE.
        curves: item, x, the mean drawing (`drawn`) and the held-out `predicted` one.
        points: item, x, y.
    """

    order: int
    length_scale: float
    noise_variance: float
    straightening: float
    scores: pd.DataFrame
    plots: pd.DataFrame
    curves: pd.DataFrame
    points: pd.DataFrame

    def summary(self) -> list[Block]:
        places = max(2 - int(np.floor(np.log10(self.scores["rmse"].iloc[0] or 1))), 0)

        def span(low: float, high: float) -> str:
            return f"{low:.{places}f} to {high:.{places}f}" if low or high else ""

        rows = [
            (name, f"{s.rmse:.{places}f}", span(s.low, s.high), span(s.excess_low, s.excess_high))
            for name, s in self.scores.iterrows()
        ]
        return [
            f"{self.plots['drawings'].sum():,} drawings of {len(self.plots)} plots. People draw "
            f"like a Matérn kernel of order {self.order}, with a length scale of "
            f"{self.length_scale:.2g} × the range of x and a noise variance of "
            f"{self.noise_variance:.2g} × its own, moved {self.straightening:.2g} × r² of the "
            "way to a straight line.",
            Table(
                ["model", "RMSE", "95% interval", "excess over the first, 95%"],
                rows,
                f"Error to the mean drawing, each of {self.plots['stimulus'].nunique()} stimuli "
                "held out in turn",
            ),
        ]


@one_thread()
def fit_drawings(points: Any, drawings: Any, *, order: int = 2, rng: Seed = 0) -> DrawingFit:
    """Fit drawing = (1 − w) · GP mean + w · line, with w = straightening · r² of the points.

    The GP has a Matérn kernel of the given `order`, and the points' mean as its own. The line is
    the one that the eye picks: through the centre, with slope ± sd(y) / sd(x). Intervals come
    from resampling stimuli.

    Args:
        points: What was shown: item, x, y. Items that share a `stimulus` are held out together;
            without that column, so are items whose points differ only in zoom.
        drawings: participant, item, x, y.
    """
    order = whole("order", order, 1, 10)
    plots = read_plots(tables.as_frame(points), tables.as_frame(drawings))
    stimulus, names = pd.factorize(np.array([plot.stimulus for plot in plots]))
    if len(names) < 2:
        raise InputError(f"Holding out stimuli needs at least two, and there are {len(names)}.")
    errors, evidence = map(np.array, zip(*(_search(plot, order) for plot in plots), strict=True))
    all_errors, all_evidence = errors.sum(axis=0), evidence.sum(axis=0)

    rmse, curves = [], []
    for i, plot in enumerate(plots):
        held = stimulus == stimulus[i]
        others = all_errors - errors[held].sum(axis=0)
        settings = {
            "people's kernel": _least(others[..., 0]),
            "one kernel from the points": _least(evidence[held].sum(axis=0) - all_evidence),
            "a GP for each plot": _least(-evidence[i]),
        }
        scale, noise, pull = _least(others)
        mean, (line, r_squared) = _smooth(plot, order, _SCALES[scale])[0][noise], _line(plot)
        predicted = {
            PEOPLE: mean + _PULLS[pull] * r_squared * (line - mean),
            **{k: _smooth(plot, order, _SCALES[s])[0][v] for k, (s, v) in settings.items()},
            "cubic": Polynomial.fit(plot.x, plot.y, 3)(plot.grid),
            "join the dots": _join(plot),
            "line": Polynomial.fit(plot.x, plot.y, 1)(plot.grid),
        }
        rmse.append({k: np.sqrt(np.mean((y - plot.drawn) ** 2)) for k, y in predicted.items()})
        curves.append({"x": plot.grid, "drawn": plot.drawn, "predicted": predicted[PEOPLE]})

    by_plot = pd.DataFrame(rmse, pd.Index([plot.item for plot in plots], name="item"))
    scores = _intervals(by_plot, stimulus, np.random.default_rng(rng))
    by_plot.insert(0, "drawings", [plot.drawings for plot in plots])
    by_plot.insert(0, "stimulus", names[stimulus])

    def stacked(parts: list[dict[str, np.ndarray]]) -> pd.DataFrame:
        frames = [pd.DataFrame({"item": p.item, **c}) for p, c in zip(plots, parts, strict=True)]
        return pd.concat(frames, ignore_index=True)

    scale, noise, pull = _least(all_errors)
    fitted = _SCALES.item(scale), _NOISES.item(noise), _PULLS.item(pull)
    shown = stacked([{"x": plot.x, "y": plot.y} for plot in plots])
    return DrawingFit(order, *fitted, scores, by_plot, stacked(curves), shown)


def _least(values: np.ndarray) -> tuple[Any, ...]:
    return np.unravel_index(values.argmin(), values.shape)


def _smooth(plot: Plot, order: int, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """At every noise level: the GP's mean on the grid, and the points' log-likelihood.

    With K = U Λ Uᵀ, (K + vI)⁻¹ = U (Λ + v)⁻¹ Uᵀ, so one decomposition serves them all. The
    kernel's variance is at its best for this plot, and constants are left out.
    """
    kernel = functions.Matern(order=order, length_scale=scale * np.ptp(plot.x))
    λ, U = np.linalg.eigh(kernel(plot.x))
    rotated, spectrum = (plot.y - plot.y.mean()) @ U, λ + _NOISES[:, None]
    weights = rotated / spectrum
    fit = len(λ) * np.log(weights @ rotated + 1e-300) + np.log(spectrum).sum(axis=1)
    return plot.y.mean() + weights @ (kernel(plot.grid, plot.x) @ U).T, -fit / 2


def _line(plot: Plot) -> tuple[np.ndarray, float]:
    """The reduced major axis on the grid, and the points' r²."""
    x, y = plot.x - plot.x.mean(), plot.y - plot.y.mean()
    slope = np.sign(x @ y) * y.std() / x.std()
    r_squared = (x @ y) ** 2 / ((x @ x) * (y @ y)) if y.any() else 1.0
    return plot.y.mean() + slope * (plot.grid - plot.x.mean()), r_squared


def _join(plot: Plot) -> np.ndarray:
    x, which = np.unique(plot.x, return_inverse=True)
    return np.interp(plot.grid, x, np.bincount(which, plot.y) / np.bincount(which))


def _search(plot: Plot, order: int) -> tuple[np.ndarray, np.ndarray]:
    """A plot's RMSE by scale, noise and pull, and its log-likelihood by scale and noise."""
    means, evidence = map(np.array, zip(*(_smooth(plot, order, s) for s in _SCALES), strict=True))
    line, r_squared = _line(plot)
    miss, move = means - plot.drawn, r_squared * (line - means)
    a, b, c = (np.vecdot(*pair)[..., None] for pair in [(miss, miss), (miss, move), (move, move)])
    squares = np.maximum(a + 2 * b * _PULLS + c * _PULLS**2, 0)
    return np.sqrt(squares / len(plot.grid)), evidence


def _intervals(rmse: pd.DataFrame, stimulus: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Mean errors and their differences from the first, with percentile bootstrap intervals."""
    sizes = np.bincount(stimulus)
    times = rng.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), _RESAMPLES)
    means = times @ rmse.groupby(stimulus).sum().to_numpy() / (times @ sizes)[:, None]
    low, high = np.percentile(means, [2.5, 97.5], axis=0)
    excess_low, excess_high = np.percentile(means - means[:, :1], [2.5, 97.5], axis=0)
    mean = rmse.mean()
    columns = {"rmse": mean, "low": low, "high": high, "excess": mean - mean[PEOPLE]}
    columns |= {"excess_low": excess_low, "excess_high": excess_high}
    return pd.DataFrame(columns).rename_axis("model")
