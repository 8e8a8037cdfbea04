"""Figures of beliefs, of where two models disagree, and of learning curves."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from inducta.concepts.belief import Belief
from inducta.concepts.contrast import Disagreements
from inducta.report.figures.numbers import draw_profile, given_title, with_legend
from inducta.report.style import BLUE, DASHES, GREEN, MARKERS, literal, styled


@styled
def belief_figure(belief: Belief) -> Figure:
    """Both profiles of a belief: `p_member` above `p_next`."""
    figure = Figure(figsize=(8, 4.8))
    above, below = figure.subplots(2, sharex=True)
    given: Any = {"examples": belief.examples, "negatives": belief.negatives, "items": belief.items}
    draw_profile(above, belief.p_member(), label="Belongs to the concept\n(p_member)", **given)
    label = "Is drawn next\n(p_next)"
    draw_profile(below, belief.p_next(), label=label, color=GREEN, top=None, **given)
    above.set_title(given_title(belief.examples, belief.negatives))
    return with_legend(figure, [above, below])


@styled
def disagreements_figure(found: Disagreements) -> Figure:
    """Both models' profiles side by side, for up to ten of the example sets."""
    sets = found.sets[:10]
    figure = Figure(figsize=(10, 0.7 + 1.4 * len(sets)))
    grid = figure.subplots(len(sets), 2, sharex=True, sharey=True, squeeze=False)
    for panels, row, profiles in zip(grid, sets, found.profiles, strict=False):
        for axes, name, p, color in zip(panels, found.models, profiles, (BLUE, GREEN), strict=True):
            given: Any = {"examples": row.examples, "items": found.items}
            draw_profile(axes, p, label="P(yes)", color=color, **given)
            axes.set_title(f"{given_title(row.examples)}: {literal(name)}")
    return with_legend(figure, list(grid.flat))


@styled
def curve_figure(curves: Mapping[str, Any], *, title: str = "") -> Figure:
    """Learning curves from `concepts.learning_curve`, by label, each ± 2 standard errors."""
    figure = Figure(figsize=(6.4, 3.8))
    axes = figure.subplots()
    for i, (label, curve) in enumerate(curves.items()):
        look: Any = {"linestyle": DASHES[i % 6], "marker": MARKERS[i % 6], "markersize": 4}
        (line,) = axes.plot(curve["n"], curve["error"], label=literal(label), **look)
        low, high = curve["error"] - 2 * curve["se"], curve["error"] + 2 * curve["se"]
        axes.fill_between(curve["n"], low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set(xlabel="Examples", ylabel="Mean squared error of p_member", title=literal(title))
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    axes.legend()
    return figure
