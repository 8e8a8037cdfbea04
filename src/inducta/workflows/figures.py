"""Figures of planning a study: power, and the recovery of accounts."""

from __future__ import annotations

import textwrap

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from inducta.report.style import DASHES, GREY, INK, MARKERS, literal, mark_simulated, styled
from inducta.workflows.planning import Power
from inducta.workflows.recovery import Recovery


@styled
def power_figure(result: Power) -> Figure:
    """A panel for each effect and a line for each number of trials, with 95% intervals."""
    effects, sizes = (
        result.table.groupby("effect", sort=False),
        result.table["participants"].unique(),
    )
    columns = min(len(effects), 3)
    rows = -(-len(effects) // columns)
    figure = Figure(figsize=(max(2.9 * columns, 6.4), 0.9 + 2.3 * rows))
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, (effect, table) in zip(panels, effects, strict=False):
        for i, (trials, own) in enumerate(table.groupby("trials")):
            bars = own["power"] - own["lower"], own["upper"] - own["power"]
            look = {"linestyle": DASHES[i % 6], "marker": MARKERS[i % 6], "markersize": 4}
            axes.errorbar(own["participants"], own["power"], bars, label=f"{trials} trials", **look)
        target, alpha = f"{result.target:.0%} power", f"α = {result.alpha:g}"
        axes.axhline(result.target, color=GREY, linewidth=0.8, label=target)
        axes.axhline(result.alpha, color=GREY, linewidth=0.8, linestyle=":", label=alpha)
        size = f"{round(table['estimate'].iloc[-1], 2) + 0:g}".replace("-", "−")
        title = effect if size == "nan" else f"{effect} (size\N{NO-BREAK SPACE}{size})"
        axes.set(title=literal(textwrap.fill(title, 24)), xlabel="Participants", ylim=(0, 1.04))
        if sizes[-1] >= 8 * sizes[0]:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        ticks = sizes[:: -(-len(sizes) // 6)]
        axes.set_xticks(ticks, map(str, ticks))
    for axes in panels[::columns]:
        axes.set_ylabel("Power")
    for axes in panels[len(effects) :]:
        axes.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return mark_simulated(figure)


@styled
def recovery_figure(result: Recovery) -> Figure:
    """The confusion table: cohorts by their true account and the one found best."""
    counts, names = result.confusion.to_numpy(), list(result.confusion)
    figure = Figure(figsize=(5.6, 4.4))
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", vmin=0, vmax=result.cohorts)
    for (row, column), count in np.ndenumerate(counts):
        color = "white" if count > result.cohorts / 2 else INK
        axes.text(column, row, str(count), ha="center", va="center", color=color)
    axes.set_xticks(range(len(names)), [name.replace("-", "\n") for name in names])
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Account found best", ylabel="True account")
    return mark_simulated(figure)
