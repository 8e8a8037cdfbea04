"""Generalisation profiles: a probability for each item of a domain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from inducta.report.style import BLUE, INK, VERMILION, literal, styled

_MAX_BARS, _MAX_WORDS = 200, 60


@styled
def draw_profile(
    axes: Axes,
    profile: Any,
    *,
    examples: Sequence[Any] = (),
    negatives: Sequence[Any] = (),
    items: Sequence[Any] | None = None,
    label: str = "p_member",
    color: str = BLUE,
    top: float | None = 1.0,
) -> None:
    """Draw a probability for each of `items` (by default 1, 2, …) as bars, and mark the examples.

    Of more than 60 words, the examples and the most probable ones are drawn.

    Args:
        axes: The Matplotlib axes to draw on.
        profile: One probability for each item.
        examples: The items to mark as examples.
        negatives: Those to mark as negative examples.
        items: The domain.
        label: The label of the vertical axis.
        color: The colour of the bars.
        top: The highest probability on the axis; None fits it to the profile.

    Example:
        >>> from matplotlib.figure import Figure
        >>> draw_profile(Figure().subplots(), [0.2, 1.0, 0.4], examples=[2])
    """
    p = np.asarray(profile, dtype=float)
    items = range(1, len(p) + 1) if items is None else items
    words = isinstance(items[0], str)
    if words and len(items) > _MAX_WORDS:
        marked = np.isin(items, [*examples, *negatives])
        keep = np.sort(np.argsort(-(p + marked), kind="stable")[:_MAX_WORDS])
        p, items = p[keep], [items[i] for i in keep]
    x = np.arange(len(p)) if words else np.asarray(items)
    if len(p) <= _MAX_BARS:
        axes.bar(x, p, width=0.8, color=color, linewidth=0)
    else:
        # The lowest and the highest value in each stretch, so that spikes stay visible.
        starts = np.arange(0, len(p), -(-len(p) // 1500))
        low, high = np.minimum.reduceat(p, starts), np.maximum.reduceat(p, starts)
        band: Any = {"step": "post", "color": color, "linewidth": 0.6}
        axes.fill_between(x[starts], high, alpha=0.45, label="highest nearby", **band)
        axes.fill_between(x[starts], low, label="lowest nearby", **band)
    top = top or float(p.max())
    marks = [(examples, "v", INK, "example"), (negatives, "x", VERMILION, "negative example")]
    for shown, marker, ink, name in marks:
        at = [items.index(item) for item in shown if item in items] if words else list(shown)
        if at:
            axes.plot(at, [1.07 * top] * len(at), marker, color=ink, markersize=5, label=name)
    if words:
        axes.set_xticks(x, [literal(item)[:24] for item in items], rotation=60, ha="right")
    else:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set(xlim=(x[0] - 1, x[-1] + 1), ylim=(0, 1.14 * top), ylabel=label)
    axes.set_xlabel("Item" if words else "Number")
    axes.grid(axis="y")


def given_title(examples: Sequence[Any], negatives: Sequence[Any] = ()) -> str:
    """A title that names the examples."""
    given = [*map(str, examples), *(f"not {item}" for item in negatives)]
    text = f"Given {', '.join(given)}" if given else "Before any example"
    return literal(text if len(text) <= 60 else f"{text[:59]}…")


def with_legend(figure: Figure, panels: Sequence[Axes]) -> Figure:
    """Label the outer panels alone, and give them all one legend."""
    for axes in panels:
        axes.label_outer()
    keys: dict[str, Any] = {}
    for axes in reversed(panels):
        handles, labels = axes.get_legend_handles_labels()
        keys.update(zip(labels, handles, strict=True))
    if keys:
        figure.legend(list(keys.values()), list(keys), loc="outside lower right", ncols=4)
    return figure


@styled
def profile_figure(
    profile: Any, *, examples: Sequence[Any] = (), label: str = "p_member"
) -> Figure:
    """One profile over 1, 2, …, from any model."""
    figure = Figure(figsize=(8, 2.8))
    axes = figure.subplots()
    draw_profile(axes, profile, examples=examples, label=label)
    axes.set_title(given_title(examples))
    return with_legend(figure, [axes])


@styled
def profiles_figure(beliefs: Sequence[Any]) -> Figure:
    """The `p_member` profile of each belief, one under another.

    Args:
        beliefs: What `Space.observe` returned, for each set of examples.

    Returns:
        A Matplotlib figure.

    Example:
        >>> from inducta import concepts
        >>> game = concepts.number_game()
        >>> figure = profiles_figure([game.observe([16]), game.observe([16, 8, 2, 64])])
    """
    figure = Figure(figsize=(8, 0.6 + 1.45 * len(beliefs)))
    panels = list(figure.subplots(len(beliefs), sharex=True, squeeze=False)[:, 0])
    for axes, belief in zip(panels, beliefs, strict=True):
        given: Any = {"examples": belief.examples, "negatives": belief.negatives}
        draw_profile(axes, belief.p_member(), items=belief.items, **given)
        axes.set_title(given_title(**given))
    return with_legend(figure, panels)
