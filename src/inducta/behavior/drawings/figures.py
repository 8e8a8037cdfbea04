"""Mean drawings beside the models'."""

from __future__ import annotations

from matplotlib.figure import Figure

from inducta.behavior.drawings.fit import DrawingFit
from inducta.report.style import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    literal,
    styled,
)

MAX_PLOTS = 48


@styled
def drawings_figure(fit: DrawingFit) -> Figure:
    """The models' errors, above the first 48 plots with their mean and predicted drawings."""
    items = fit.plots.sort_values("stimulus", kind="stable").index[:MAX_PLOTS]
    columns = min(len(items), 6)
    rows = -(-len(items) // columns)
    figure = Figure(figsize=(max(2 * columns, 7), 2.4 + 1.8 * rows))
    layout = figure.add_gridspec(2, height_ratios=[2, 0.4 + 1.8 * rows])
    top, bottom = figure.add_subfigure(layout[0]), figure.add_subfigure(layout[1])
    axes, scores = top.subplots(), fit.scores[::-1]
    axes.hlines(scores.index, scores["low"], scores["high"], color=GREY)
    axes.plot(scores["rmse"], scores.index, "o", color=BLUE)
    axes.set(xlim=0, xlabel="Held-out RMSE to the mean drawing, with 95% interval")

    for i, item in enumerate(items):
        axes = bottom.add_subplot(rows, columns, i + 1)
        points, curve = (table[table["item"] == item] for table in (fit.points, fit.curves))
        axes.plot(points["x"], points["y"], "o", color=INK, ms=2.5, label="points shown")
        axes.plot(curve["x"], curve["drawn"], color=BLUE, label="mean drawing")
        axes.plot(
            curve["x"], curve["predicted"], "--", color=VERMILION, label="held-out prediction"
        )
        axes.set_title(f"Item {literal(item)[:20]}", fontsize=9)
        axes.tick_params(labelsize=7)
        axes.set(xlabel="x" * (i >= len(items) - columns), ylabel="y" * (i % columns == 0))
    bottom.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
