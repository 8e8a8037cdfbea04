"""The figures of the replication report."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import StrMethodFormatter

from inducta import concepts, functions
from inducta.report.figures.numbers import draw_profile
from inducta.report.style import (
    BLUE,
    COLORS,
    DASHES,
    GREEN,
    GREY,
    INK,
    MARKERS,
    VERMILION,
    styled,
)

_FORMULAS = {
    "sollich-uc": "upper approximation",
    "sollich-lc": "lower approximation",
    "opper-vivarelli": "lower bound",
}
_PLAIN = StrMethodFormatter("{x:,g}")


@styled
def homework_figure(profiles: pd.DataFrame, column: str) -> Figure:
    """One of the two profiles: a row for each set of examples, a column for each λ."""
    figure = Figure(figsize=(10, 6.2))
    grid = figure.subplots(4, 2, sharex=True, sharey="row")
    for panels, (examples, rows) in zip(
        grid, profiles.groupby("examples", sort=False), strict=True
    ):
        top = 1.0 if column == "p_member" else rows[column].max()
        for axes, (λ, shown) in zip(panels, rows.groupby("math_prior", sort=False), strict=True):
            color = BLUE if column == "p_member" else GREEN
            given = concepts.parse_examples(examples)
            draw_profile(
                axes,
                shown[column],
                examples=given,
                label="Belongs" if column == "p_member" else "Drawn next",
                color=color,
                top=top,
            )
            axes.set_title(f"Given {examples}, λ = {λ:g}")
            axes.label_outer()
    return figure


@styled
def samples_figure(samples: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 3))
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (order, rows) in zip(panels, samples.groupby("order"), strict=True):
        for _, draw in rows.groupby("draw"):
            axes.plot(draw["x"], draw["y"], linewidth=1.1)
        axes.set(title=f"Order {order} (ν = {2 * order - 1}/2)", xlabel="x", ylabel="f(x)")
        axes.label_outer()
    return figure


@styled
def trial_figure() -> Figure:
    """What a participant sees: points of a rough and of a smooth function, each above a scale."""
    figure = Figure(figsize=(9, 3.6))
    plots, scales = figure.subplots(2, 2, height_ratios=[6, 1], sharey="row")
    x = np.linspace(0, 10, 40)
    for plot, scale, (order, noise) in zip(plots, scales, [(1, 0.0), (3, 0.1)], strict=True):
        gp = functions.GP(functions.Matern(order), noise_variance=noise)
        plot.plot(x, gp.sample(x, rng=order), "o", color=INK, markersize=3.5)
        plot.set(title=f"s = {order}, σ² = {noise:g}, n = {len(x)}", xticks=[], yticks=[])
        scale.set(xlim=(0, 100), yticks=[], xlabel="How well could you predict a new point?")
        scale.set_xticks([0, 100], ["Not at all", "Certainly"])
        scale.spines["left"].set_visible(False)
    return figure


@styled
def simulated_figure(curves: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 3.8))
    groups = curves.query("method == 'simulate'").groupby(["order", "noise_variance"])
    for axes, noisy in zip(figure.subplots(1, 2, sharey=True), (True, False), strict=True):
        for i, ((order, noise), rows) in enumerate(groups):
            label, error = f"s = {order}, σ² = {noise:g}", rows["error"] + noisy * noise
            axes.plot(rows["n"], error, label=label, color=COLORS[i // 2], linestyle=DASHES[i])
        axes.set_title("Predicting a new observation" if noisy else "Predicting the function")
        axes.set(xlabel="Sample size n", ylabel="Mean squared error", ylim=(0, 1.15), xlim=(0, 100))
        axes.grid(axis="y")
        axes.label_outer()
    axes.legend()
    return figure


@styled
def formulas_figure(curves: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 5.6))
    panels = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
    groups = curves.groupby(["order", "noise_variance"])
    for axes, ((order, noise), rows) in zip(panels, groups, strict=True):
        errors = rows.pivot(index="n", columns="method", values="error")
        axes.plot(errors["simulate"], color=INK, linewidth=2.2, label="simulated")
        for i, (method, label) in enumerate(_FORMULAS.items()):
            axes.plot(errors[method], color=COLORS[i], linestyle=DASHES[i + 1], label=label)
        axes.set(title=f"s = {order}, σ² = {noise:g}", yscale="log", xlim=(0, 100))
        axes.set(xlabel="Sample size n", ylabel="Mean squared error")
        axes.yaxis.set_major_formatter(_PLAIN)
        axes.grid(axis="y")
        axes.label_outer()
    panels[1].legend(ncols=2, loc="lower left")
    return figure


@styled
def slopes_figure(spectra: pd.DataFrame, large_n: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 3.9))
    left, right = figure.subplots(1, 2)
    for i, (order, rows) in enumerate(spectra.groupby("order")):
        left.loglog(rows["i"], rows["eigenvalue"], linestyle=DASHES[i], label=f"s = {order}")
        errors = large_n[large_n["order"] == order].pivot(index="n", columns="method")["error"]
        look = {"color": COLORS[i], "marker": MARKERS[i], "markersize": 4.5, "linestyle": ""}
        right.loglog(errors["simulate"], label=f"s = {order}, simulated", **look)
        right.loglog(errors["power-law"], color=COLORS[i], linestyle=DASHES[i], linewidth=1.1)
    right.plot([], color=GREY, linewidth=1.1, label="power law, sign corrected")
    left.set(title="The eigenvalues", xlabel="Rank i", ylabel="Eigenvalue")
    right.set(title="The curve far out", xlabel="Sample size n", ylabel="Mean squared error")
    for axes in (left, right):
        axes.xaxis.set_major_formatter(_PLAIN)
        axes.grid()
        axes.legend(loc="lower left")
    return figure


@styled
def conditions_figure(conditions: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 3.5))
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (order, rows) in zip(panels, conditions.groupby("order"), strict=True):
        for i, (noise, line) in enumerate(rows.groupby("noise_variance")):
            look = {"marker": MARKERS[i], "markersize": 4, "linewidth": 1.2}
            axes.plot(line["n"], line["error"], label=f"σ² = {noise:g}", **look)
        low = rows[rows["error"] < rows["bound"]]
        ring = {"s": 110, "facecolors": "none", "edgecolors": INK, "linewidths": 0.8}
        axes.scatter(low["n"], low["error"], label="below the lower bound", **ring)
        axes.set(title=f"Order {order}", xlabel="Sample size n", ylabel="Mean squared error")
        axes.grid(axis="y")
        axes.label_outer()
    axes.legend()
    return figure


@styled
def contest_figure(contest: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 4.2))
    panels = figure.subplots(1, 2, sharey=True)
    errors = contest.pivot(index="range", columns="n")
    smooth, rough = errors["smooth_noisy"], errors["rough_clean"]
    ramp = LinearSegmentedColormap.from_list("contest", [BLUE, "white", VERMILION])
    shades = ramp.with_extremes(over=ramp(0.83))
    for axes, noise in zip(panels, (0.0, 0.2), strict=True):
        grid = smooth.columns, smooth.index, np.log2((smooth + noise) / rough)
        levels = np.arange(-1.5, 3.01, 0.25)
        fill = axes.contourf(
            *grid, levels, cmap=shades, norm=TwoSlopeNorm(0, -1.5, 5), extend="max"
        )
        axes.contour(*grid, [0], colors=INK, linewidths=1.6)
        axes.add_patch(Rectangle((10, 1), 40, 9, fill=False, edgecolor=INK, linestyle=":"))
        wins = (smooth + noise < rough).to_numpy()
        label: Any = {"weight": "bold", "transform": axes.transAxes}
        if wins.any():
            axes.text(0.04, 0.93, "smooth but noisy wins", **label)
        where = "" if wins.any() else " everywhere"
        axes.text(0.96, 0.04, f"rough but clean wins{where}", ha="right", **label)
        axes.set_title("Predicting a new observation" if noise else "Predicting the function")
        axes.set(xscale="log", yscale="log", xlabel="Sample size n")
        axes.set_ylabel("Input range, in length scales")
        axes.xaxis.set_major_formatter(_PLAIN)
        axes.yaxis.set_major_formatter(_PLAIN)
        axes.label_outer()
    bar = figure.colorbar(fill, ax=panels, label="Error of smooth but noisy ÷ rough but clean")
    bar.set_ticks([-1, 0, 1, 2, 3], labels=["½", "1", "2", "4", "8"])
    return figure
