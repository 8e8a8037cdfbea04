"""Accuracy beside the posterior variance and the fitted model."""

from __future__ import annotations

from matplotlib.figure import Figure

from inducta.behavior.choices.fit import ChoiceFit
from inducta.report.style import (
    COLORS,
    GREY,
    MARKERS,
    literal,
    styled,
)


@styled
def choices_figure(fit: ChoiceFit) -> Figure:
    """Each cell's accuracy against its posterior variance, and against the model's prediction."""
    figure = Figure(figsize=(8.4, 3.8))
    left, right = figure.subplots(1, 2, sharey=True)
    for i, (name, cells) in enumerate(fit.cells.groupby("condition")):
        style = {"marker": MARKERS[i % 6], "color": COLORS[(i + i // 6) % 6], "ls": "", "ms": 4.5}
        left.plot(cells["log_variance"], cells["accuracy"], label=literal(name), **style)
        right.plot(cells["predicted"], cells["accuracy"], **style)
    right.axline((fit.cells["predicted"].mean(),) * 2, slope=1, color=GREY, lw=0.8, zorder=0)
    left.set(xlabel="Mean log posterior variance at the target", ylabel="Accuracy")
    right.set(xlabel="Accuracy predicted for held-out participants")
    left.legend(title="Condition")
    return figure
