"""Figures of a predictability answer: the fit, its learning curve, and a ranking."""

from __future__ import annotations

from dataclasses import replace
from textwrap import fill, shorten
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from inducta.report.style import BLUE, GREEN, GREY, INK, VERMILION, literal, styled

_MOST_POINTS = 5000
_Z90 = 1.645


@styled
def predictability_figure(result: Any) -> Figure:
    """The data with the fit, beside the error to expect as they grow; below, a search's winner.

    Args:
        result: What `functions.predictability` returned. `result.plot()` is the same.

    Returns:
        A Matplotlib figure.

    Example:
        >>> from inducta import functions
        >>> result = functions.predictability([1, 2, 3, 5, 8, 9], [2.1, 3.9, 6, 10.3, 15.8, 18.1])
        >>> len(predictability_figure(result).axes)
        2
    """
    several = len(result.x) > 1 and result.order is not None
    layout = [["fit", "inputs", "curve"] if several else ["fit", "curve"]]
    if result.structure:
        layout.append(["search", "search"])
    figure = Figure(figsize=(12.5 if several else 11, 7.4 if result.structure else 4.2))
    widths = [1.5, 0.8, 1.1] if several else [1.9, 1]
    panels = figure.subplot_mosaic(layout, width_ratios=widths)  # type: ignore[arg-type]
    (_fit if result.predictor.data.one_axis else _held_out)(panels["fit"], result)
    panels["fit"].set_title(f"Predictability {result.headline}")
    _learning_curve(panels["curve"], result)
    if several:
        _importance(panels.pop("inputs"), result)
    if result.structure:
        _structure(panels["search"], result)
    for name, ax in panels.items():
        columns = 2 if name == "curve" else 5
        ax.legend(loc="upper left", bbox_to_anchor=(0, -0.15), ncols=columns, borderaxespad=0)
    return figure


def _scatter(ax: Axes, result: Any, x: np.ndarray, label: str) -> None:
    """y against `x`, which has a value for each row, with any outliers ringed."""
    data = result.predictor.data
    y, every = data.y, len(data) // _MOST_POINTS + 1
    size = float(np.clip(1500 / len(data), 2, 14))
    if every > 1:
        label += f" (1 in {every:,})"
    ax.scatter(x[::every], y[::every], size, INK, linewidths=0, alpha=0.7, label=label, zorder=2)
    if result.outliers:
        odd = np.isin(data.rows, result.outliers.rows) & np.isin(y, result.outliers.values)
        ax.scatter(x[odd], y[odd], 90, "none", edgecolors=VERMILION, label="outlier", zorder=4)
    ax.set_ylabel(literal(result.y))
    if _spans_decades(y, result.found.log_y):
        ax.set_yscale("log")


def _spans_decades(values: np.ndarray, logged: bool) -> bool:
    """Whether an axis is logarithmic: the predictor's is, and most values would crowd near 0."""
    return bool(logged and values.min() > 0 and values.max() > 30 * np.median(values))


def _band(ax: Axes, x: Any, mean: np.ndarray, ends: Any, color: str, label: str) -> None:
    ax.plot(x, mean, color=color, linewidth=1.4, label=label, zorder=3)
    if ends is not None:
        ax.fill_between(x, *ends, color=color, alpha=0.2, lw=0, label="90% of new observations")


def _series(ax: Axes, result: Any, reach: float) -> np.ndarray:
    """Draw the data, and return points for a curve over `reach` times their range.

    Stray inputs are left outside the frame if they would squeeze the rest into a third of it.
    """
    data = result.predictor.data
    column, x = replace(data.columns[0], grain="us"), data.x[:, 0]
    ax.set_xlabel(literal(column.name))
    if reach == 1 and _spans_decades(x, bool(result.found.log_x)) and x[-1] < 10 * x[-2]:
        _scatter(ax, result, x, "data")
        ax.set_xscale("log")
        return np.geomspace(x[0], x[-1], 1000)
    low, high = x[len(x) // 30], x[-1 - len(x) // 30]
    near = x[(x >= 2 * low - high) & (x <= 2 * high - low)]
    if not 0 < np.ptp(near) < np.ptp(x) / 3:
        near = x
    strays, end = len(x) - len(near), near[0] + reach * np.ptp(near)
    _scatter(ax, result, column.restore(x), f"data ({strays:,} off the axis)" if strays else "data")
    if strays:
        margin = 0.04 * np.ptp(near)
        ax.set_xlim(*column.restore([near[0] - margin, end + margin]))
    return column.restore(np.linspace(near[0], end, 2000))


def _fit(ax: Axes, result: Any) -> None:
    x = _series(ax, result, 1.0)
    ends = None if result.predictor.data.outcome == "yes/no" else result.predict_interval(x)
    _band(ax, x, result.predict(x)[0], ends, BLUE, "prediction")
    if result.next_inputs and result.order:
        places = np.array(result.next_inputs, dtype=x.dtype)
        marks: dict[str, Any] = {"color": GREEN, "clip_on": False, "label": "measure next"}
        ax.plot(places, np.zeros(len(places)), "^", transform=ax.get_xaxis_transform(), **marks)


def _held_out(ax: Axes, result: Any) -> None:
    """With several inputs there is no curve to draw, so each row is set against its prediction."""
    predicted = result.predictor.held_out.mean
    _scatter(ax, result, predicted, "rows")
    if ax.get_yscale() == "log" and predicted.min() > 0:
        ax.set_xscale("log")
    data = result.predictor.data
    if data.outcome == "yes/no":
        bins = np.array_split(np.argsort(predicted), int(np.clip(len(data) // 15, 2, 10)))
        means = np.array([(predicted[rows].mean(), data.y[rows].mean()) for rows in bins])
        ax.plot(*means.T, "o", color=VERMILION, label="share of yes", zorder=4)
    ends = np.linspace(predicted.min(), predicted.max(), 200)
    ax.plot(ends, ends, color=BLUE, linewidth=1.2, label="perfect prediction")
    ax.set_xlabel(f"Predicted by the other {'groups' if result.groups else 'rows'}")


def _importance(ax: Axes, result: Any) -> None:
    shown = result.importance[:8]
    ax.barh(range(len(shown)), shown["share"], color=BLUE)
    ax.set_yticks(range(len(shown)), [literal(name[:24]) for name in shown["input"]])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel="Share of the predictions")
    ax.set_title("Which inputs matter")
    ax.grid(False)


def _learning_curve(ax: Axes, result: Any) -> None:
    target, last = result.target, 30.0 * result.n
    if target and np.isfinite(target.n):
        last = min(max(last, 3 * target.n), 1e12)
    curve = result.learning_curve(np.unique(np.geomspace(result.n, last, 80).round()))
    ax.plot(curve["n"], curve["error"], color=BLUE, label="expected, with 90% interval")
    ax.fill_between(curve["n"], curve["lower"], curve["upper"], color=BLUE, alpha=0.2, lw=0)
    ax.plot(result.n, result.error, "o", color=INK, label="now")
    ax.axhline(np.sqrt(result.noise_variance), color=GREY, linestyle="--", label="noise")
    if target:
        ax.axhline(target.error, color=VERMILION, linestyle=":", label="target")
    ax.set(xscale="log", xlabel="Rows", title="What more data would buy")
    ax.set_ylabel(literal(f"RMS error in {result.y}"))
    ax.set_ylim(bottom=0)
    if last < 1e5:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())


def _structure(ax: Axes, result: Any) -> None:
    x = _series(ax, result, 1.2)
    mean, variance = result.structure.predict(x, include_noise=True)
    ends = mean + _Z90 * np.sqrt(variance) * [[-1], [1]]
    _band(ax, x, mean, ends, VERMILION, "fit and forecast")
    ax.set_title(literal(fill(f"Kernel search: {result.structure.description}", 115)))


@styled
def ranking_figure(ranking: Any) -> Figure:
    """Each column's score with its interval, and the ceiling that its noise sets.

    Args:
        ranking: What `functions.rank_predictability` returned. `ranking.plot()` is the same.

    Returns:
        A Matplotlib figure.

    Example:
        >>> from inducta import functions
        >>> y = {"a": [2, 4, 6, 9, 9, 12], "b": [3, 1, 4, 1, 5, 2]}
        >>> len(ranking_figure(functions.rank_predictability(range(6), y)).axes)
        1
    """
    results = ranking.results
    figure = Figure(figsize=(7, 1.6 + 0.35 * len(results)))
    ax, rows = figure.subplots(), np.arange(len(results))
    ax.hlines(rows, *np.transpose([r.interval for r in results]), color=BLUE)
    ax.plot([r.score for r in results], rows, "o", color=BLUE, label="score, with 90% interval")
    ax.plot([r.ceiling for r in results], rows, "|", color=VERMILION, ms=14, mew=2, label="ceiling")
    ax.set_yticks(rows, [literal(r.y) for r in results])
    ax.set(ylim=(len(results) - 0.5, -0.5), xlabel="Share of variance that can be predicted")
    ax.set_xlim(min(-0.02, ax.get_xlim()[0]), 1.02)
    ax.set_title(literal(shorten(f"Predictability from {', '.join(results[0].x)}", 70)))
    ax.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
