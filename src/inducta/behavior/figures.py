"""Figures that suit any paradigm."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from inducta.report.style import literal, styled


def whiskers(table: pd.DataFrame) -> np.ndarray:
    """How far each interval reaches below and above its `mean`."""
    return np.nan_to_num([table["mean"] - table["lower"], table["upper"] - table["mean"]])


@styled
def conditions_figure(means: pd.DataFrame) -> Figure:
    """A panel for each outcome and factor, with each level's mean and 95% interval."""
    panels = means.groupby(["outcome", "factor"], sort=False)
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(max(3.0 * columns, 4.5), 0.4 + 2.7 * rows))
    for place, ((outcome, factor), table) in enumerate(panels, start=1):
        axes, x = figure.add_subplot(rows, columns, place), np.arange(len(table))
        axes.errorbar(x, table["mean"], whiskers(table), fmt="o")
        levels = table.index.get_level_values("level")
        axes.set_xticks(x, [fill(literal(level), max(30 // len(x), 6)) for level in levels])
        axes.set(xlabel=literal(factor).capitalize(), ylabel=f"Mean {literal(outcome)}")
        axes.set_xlim(-0.5, len(x) - 0.5)
        axes.grid(axis="y")
    return figure
