"""Mean drawings beside the models'."""

from __future__ import annotations

from matplotlib.figure import Figure

from inducta.behavior.drawings.fit import DrawingFit
from inducta.report.style import BLUE, GREY, INK, VERMILION, literal, styled

MAX_PLOTS = 48


@styled
def drawings_figure(fit: DrawingFit) -> Figure:
    """The models' errors, above the first 48 plots with their mean and predicted drawings."""
    regions = {}
    items = fit.points["item"].unique().tolist()
    if len(fit.scores):
        regions["Inside: RMSE to the mean drawing"] = fit.scores, fit.curves
        items = list(
            dict.fromkeys([*fit.plots.sort_values("stimulus", kind="stable").index, *items])
        )
    else:
        items.sort()
    if fit.outside:
        regions["Outside: RMSE to each drawing, in SDs"] = fit.outside.scores, fit.outside.curves
    items = items[:MAX_PLOTS]
    columns = min(len(items), 6)
    rows = -(-len(items) // columns)
    figure = Figure(figsize=(max(2 * columns, 3 + 4 * len(regions)), 2.4 + 1.8 * rows))
    layout = figure.add_gridspec(2, height_ratios=[2, 0.4 + 1.8 * rows])
    top, bottom = figure.add_subfigure(layout[0]), figure.add_subfigure(layout[1])
    for i, (label, (scores, _)) in enumerate(regions.items(), start=1):
        axes, scores = top.add_subplot(1, len(regions), i), scores[::-1]
        axes.hlines(scores.index, scores["low"], scores["high"], color=GREY)
        axes.plot(scores["rmse"], scores.index, "o", color=BLUE)
        axes.set(xlim=0, xlabel=f"{label} (held out, 95% interval)")

    legend = {}
    for i, item in enumerate(items):
        axes = bottom.add_subplot(rows, columns, i + 1)
        points = fit.points[fit.points["item"] == item]
        (legend["points shown"],) = axes.plot(points["x"], points["y"], "o", color=INK, ms=2.5)
        for _, curves in regions.values():
            own = curves[curves["item"] == item]
            for _, side in own.groupby(own["x"] < points["x"].min()):
                (legend["mean drawing"],) = axes.plot(side["x"], side["drawn"], color=BLUE)
                (legend["held-out prediction"],) = axes.plot(
                    side["x"], side["predicted"], "--", color=VERMILION
                )
        axes.set_title(f"Item {item}" if item.isdigit() else literal(item[:20]), fontsize=9)
        axes.tick_params(labelsize=7)
        axes.set(xlabel="x" * (i >= len(items) - columns), ylabel="y" * (i % columns == 0))
    bottom.legend(legend.values(), legend, loc="outside upper center", ncols=3)
    return figure
