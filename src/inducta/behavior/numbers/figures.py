"""People's answers in the number game, beside the models'."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from inducta.behavior.numbers.analysis import ProfileAnalysis
from inducta.behavior.numbers.columns import has_words
from inducta.behavior.numbers.models import MODELS
from inducta.report.figures.numbers import draw_profile
from inducta.report.style import (
    BLUE,
    GREY,
    INK,
    PALE,
    SKY,
    VERMILION,
    literal,
    styled,
)

MOST_SETS, MAX_SETS = 12, 300
_MOST_WORDS = 30
_ACROSS, _DOWN = 112, 1.6


@styled
def profiles_figure(analysis: ProfileAnalysis) -> Figure:
    """A row for each of the example sets with most answers, and a column for each model."""
    most = set(analysis.sets["answers"].nlargest(MOST_SETS).index)
    sets, models = [name for name in analysis.sets.index if name in most], analysis.models.index
    width, height = (4.6, 1.9) if has_words(analysis.cells) else (3.3, 1.25)
    figure = Figure(figsize=(width * len(models), 1 + height * len(sets)))
    grid = figure.subplots(len(sets), len(models), squeeze=False)
    for panels, name in zip(grid, sets, strict=True):
        cells = analysis.cells[analysis.cells["set"] == name]
        examples, words = analysis.examples(name), has_words(cells)
        if words:
            cells = cells.loc[cells["answers"].nlargest(_MOST_WORDS).index].sort_index()
        for axes, model in zip(panels, models, strict=True):
            x, items = cells["target"], None
            if model in MODELS:
                profile = analysis.profile(model, name)
            else:
                profile, items = cells[model].to_numpy(), x.tolist()
            draw_profile(axes, profile, examples=examples, items=items, label="P(yes)", color=SKY)
            size = 3 + 14 * cells["answers"] / analysis.cells["answers"].max()
            at = np.arange(len(x)) if words else x
            dots = axes.scatter(at, cells["mean"], size, INK, linewidths=0, zorder=3)
            dots.set_clip_on(False)
            axes.set_title(literal(f"{', '.join(map(str, examples[:6]))[:40]}: {model}"), size=9)
            if words:
                axes.set_xlabel("")
                axes.tick_params(axis="x", labelsize=7)
            else:
                every = [*analysis.cells["target"], *examples] if items else [1, len(profile)]
                axes.set_xlim(min(every) - 1, max(every) + 1)
                axes.label_outer()
    keys = [dots, *axes.get_legend_handles_labels()[0]]
    names = ["Participants' mean", "Example"][: len(keys)]
    figure.legend(keys, names, loc="outside lower center", ncols=2)
    return figure


@styled
def sets_figure(cells: pd.DataFrame, *, simulated: bool = False) -> Figure:
    """A panel for each example set in `NumberScores.cells`, up to the 300 with most judgments."""
    judged = cells.groupby("set")["judgments"].sum()
    examples = {s: [int(x) for x in s.split(",")] for s in judged.nlargest(MAX_SETS).index}
    names = sorted(examples, key=lambda s: (len(examples[s]), examples[s]))
    columns = 1 if len(names) < 4 else 2 if len(names) <= 24 else 3 if len(names) <= 60 else 5
    rows, inches = -(-len(names) // columns), min(7.0, 16 / columns, 4.8 if columns > 1 else 7.0)
    figure = Figure(figsize=(inches * columns + 0.6, 0.22 * inches * rows + 1))
    axes = figure.subplots()

    # All panels share one Axes, because hundreds of Axes take a minute to lay out.
    corner = {s: (i % columns * _ACROSS, -(i // columns) * _DOWN) for i, s in enumerate(names)}
    cells = cells[cells["set"].isin(names)]
    left, base = np.array([corner[s] for s in cells["set"]]).T
    x, gaps = left + cells["target"].to_numpy(), np.full(len(cells), np.nan)
    bars = np.ravel([x, x, gaps], "F"), np.ravel([base, base + cells["observed"], gaps], "F")
    who = "simulated participants" if simulated else "people"
    axes.plot(*bars, color=SKY, lw=0.45 * inches, solid_capstyle="butt", label=who)
    dots = base + cells["predicted"]
    axes.plot(
        x, dots, "o", color=INK, ms=0.45 * inches, mew=0, label="model, with the set held out"
    )
    marks = np.array([(corner[s][0] + e, corner[s][1] - 0.07) for s in names for e in examples[s]])
    axes.plot(*marks.T, "^", color=VERMILION, ms=4, mew=0, label="example")
    lefts, bases = np.array(list(corner.values())).T
    axes.hlines([*bases, *(bases + 1)], [*lefts] * 2, [*(lefts + 101)] * 2, PALE, lw=0.7, zorder=0)
    for name, (at, level) in corner.items():
        axes.text(at, level + 1.06, name.replace(",", ", ")[:48], fontsize=8, in_layout=False)

    ticks = [1, 20, 40, 60, 80, 100]
    axes.set_xticks(
        np.add.outer(np.arange(columns) * _ACROSS, ticks).ravel(), [*map(str, ticks)] * columns
    )
    axes.set_yticks(np.add.outer(np.arange(rows) * -_DOWN, [0, 1]).ravel(), ["0", "1"] * rows)
    axes.tick_params(labelsize=8, labeltop=rows > 8, top=rows > 8)
    axes.spines[:].set_visible(False)
    axes.set(xlim=(-2, columns * _ACROSS - 9), ylim=((1 - rows) * _DOWN - 0.2, 1.4))
    axes.set(xlabel="Target", ylabel="Share of yes, or mean rating")
    left_out = ""
    if len(judged) > len(names):
        left_out = f"The {len(names)} most judged of {len(judged):,} sets"
    figure.legend(loc="outside upper center", ncols=3, markerscale=1.8, title=left_out)
    return figure


@styled
def recovery_figure(recovery: pd.DataFrame) -> Figure:
    """The true parameters of a `recover_numbers` table against the recovered ones."""
    figure = Figure(figsize=(8, 5.2))
    groups = recovery.groupby("group", sort=False)
    for axes, (name, group) in zip(figure.subplots(2, 3).flat, groups, strict=True):
        axes.plot(group["value"], group["recovered"], "o", color=BLUE, ms=3.5)
        axes.axline((group["value"].mean(),) * 2, slope=1, color=GREY, lw=0.8, zorder=0)
        limits = [*axes.get_xlim(), *axes.get_ylim()]
        axes.set(title=name, xlim=(min(limits), max(limits)), ylim=(min(limits), max(limits)))
    figure.supxlabel("Value behind the simulated answers", fontsize=10)
    figure.supylabel("Recovered value", fontsize=10)
    return figure
