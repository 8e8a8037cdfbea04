"""Learning curves, posteriors and eigenvalue spectra."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from inducta.report.style import COLORS, DASHES, MARKERS, literal, styled


def _draw(axes: Axes, index: int, label: str, x: Any, y: Any) -> str:
    """One line, in a style that no other of the first 36 has; returns its colour."""
    color, pattern = COLORS[index % len(COLORS)], (index + index // len(COLORS)) % len(DASHES)
    marker = MARKERS[pattern] if len(x) <= 30 else None
    style: Any = {"linestyle": DASHES[pattern], "marker": marker, "markersize": 4}
    axes.plot(x, y, color=color, label=literal(label), **style)
    return color


def _finish(figure: Figure, axes: Axes, title: str) -> Figure:
    """Use logarithmic axes, on which a power law is straight, wherever the values allow."""
    lines = axes.get_lines()
    x, y = (np.concatenate([line.get_data()[i] for line in lines]) for i in (0, 1))
    for axis, values, set_scale in (
        (axes.xaxis, x, axes.set_xscale),
        (axes.yaxis, y, axes.set_yscale),
    ):
        if values.min() > 0 and values.max() >= 10 * values.min():
            set_scale("log")
            if values.max() < 2000 * values.min():
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
            axis.set_minor_formatter(NullFormatter())
    if axes.get_yscale() == "linear":
        axes.set_ylim(bottom=0)
    if axes.get_xscale() == "linear":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid()
    axes.set_title(literal(title), wrap=True)
    if len(lines) > 1:
        longest = max(len(str(line.get_label())) for line in lines)
        columns = min(max(100 // (longest + 9), 1), len(lines))
        figure.set_figheight(4.3 + 0.2 * len(lines) / columns)
        figure.legend(loc="outside lower center", ncols=columns, handlelength=3)
    return figure


@styled
def curves_figure(
    curves: Mapping[str, pd.DataFrame], *, title: str = "", include_noise: bool = False
) -> Figure:
    """Frames from `learning_curve`, by label. A band covers two standard errors either side."""
    figure = Figure(figsize=(7, 4.6))
    axes = figure.add_subplot()
    for index, (label, curve) in enumerate(curves.items()):
        n, error, se = curve.sort_values("n")[["n", "error", "se"]].to_numpy().T
        color = _draw(axes, index, label, n, error)
        if se.any():
            low = np.maximum(error - 2 * se, error / 10)
            axes.fill_between(n, low, error + 2 * se, color=color, alpha=0.2, linewidth=0)
    target = "a new observation" if include_noise else "the function"
    axes.set(xlabel="Number of examples, n", ylabel=f"Mean squared error in {target}")
    return _finish(figure, axes, title)


@styled
def posterior_figure(
    x: ArrayLike, y: ArrayLike, grid: Any, mean: Any, variance: Any, *, label: str = "x"
) -> Figure:
    """Observations, with the posterior mean of the function on a grid and its 95% band."""
    figure = Figure(figsize=(7, 4.3))
    axes, margin = figure.add_subplot(), 1.96 * np.sqrt(variance)
    many = np.size(x) > 500
    dots: Any = {"markersize": 1.5 if many else 4, "alpha": 0.3 if many else 1, "rasterized": many}
    axes.plot(x, y, "o", color="0.25", label="Observed", **dots)
    axes.plot(grid, mean, color=COLORS[0], label="Posterior mean")
    band: Any = {"color": COLORS[0], "alpha": 0.2, "linewidth": 0}
    axes.fill_between(grid, mean - margin, mean + margin, label="95% band of the function", **band)
    axes.set(xlabel=literal(label), ylabel="y")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def spectrum_figure(spectra: Mapping[str, ArrayLike], *, title: str = "") -> Figure:
    """Arrays from `eigenvalues`, by label. Zeros are left out."""
    figure = Figure(figsize=(7, 4.6))
    axes = figure.add_subplot()
    for index, (label, spectrum) in enumerate(spectra.items()):
        values = np.asarray(spectrum)
        values = values[: max(np.count_nonzero(values), 1)]
        _draw(axes, index, label, np.arange(1, len(values) + 1), values)
    axes.set(xlabel="Rank, i", ylabel="Eigenvalue")
    return _finish(figure, axes, title)
