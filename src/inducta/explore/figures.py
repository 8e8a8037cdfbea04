"""A Gaussian process before and after data."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from inducta.functions import Posterior
from inducta.report.style import BLUE, GREY, INK, VERMILION, styled


@styled
def posterior_figure(
    grid: np.ndarray, draws: np.ndarray, posterior: Posterior, curve: pd.DataFrame, error: float
) -> Figure:
    """Prior `draws` on `grid`; the `posterior` of the first; and its `error` on the `curve`."""
    figure = Figure(figsize=(11, 3.6))
    prior, seen, learning = figure.subplots(1, 3, width_ratios=[3, 4, 3])
    prior.plot(grid, draws[1:].T, color=GREY, linewidth=0.9, alpha=0.6)
    prior.plot(grid, draws[0], color=INK, linewidth=1.3)

    mean, variance = posterior.predict(grid)
    spread = 2 * np.sqrt(variance)
    seen.fill_between(grid, mean - spread, mean + spread, color=BLUE, alpha=0.15, linewidth=0)
    seen.plot(grid, draws[0], color=INK, linewidth=1, label="function")
    seen.plot(grid, mean, color=BLUE, linestyle="--", label="mean ± 2 SD")
    seen.plot(posterior.x, posterior.y, "o", color=VERMILION, markersize=4, label="points")
    seen.legend(ncols=3, loc="lower center")
    for axes, title in ((prior, "Samples from the prior"), (seen, "The posterior")):
        axes.set(title=title, xlabel="x", ylabel="y", ylim=(-4, 4))

    learning.plot(curve["n"], curve["error"], color=BLUE, label="expected")
    learning.plot(len(posterior.x), error, "o", color=VERMILION, label="at these inputs")
    learning.set(title="The learning curve", xlabel="Points, n", ylabel="Mean squared error")
    learning.set(xlim=(0, curve["n"].max() + 2), ylim=(0, 1))
    learning.grid(axis="y")
    learning.legend()
    return figure
