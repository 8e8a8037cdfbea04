"""Choices and errors in the prediction task."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from inducta.behavior.prediction.analysis import PredictionAnalysis
from inducta.report.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    VERMILION,
    binned,
    styled,
)


@styled
def predictions_figure(analysis: PredictionAnalysis) -> Figure:
    """Choices against the difference in predictability, and errors against the model's."""
    trials = analysis.trials
    figure = Figure(figsize=(8.4, 3.4))
    left, right = figure.subplots(1, 2)
    edge = np.sqrt(trials["b_error"]) - np.sqrt(trials["a_error"])
    groups = binned(edge, 9).to_numpy()
    chose = (trials["choice"] == "a").groupby(groups).agg(["mean", "sem"]).fillna(0)
    left.errorbar(edge.groupby(groups).mean(), chose["mean"], chose["sem"], fmt="o")
    left.axhline(0.5, color=GREY, linewidth=0.8)
    left.set(xlabel="How much lower A's error is than B's (root mean square)", ylim=(-0.02, 1.02))
    left.set(ylabel="Share of choices of A", title="Choices")

    regions = zip(trials.groupby("region"), (BLUE, VERMILION), MARKERS, strict=False)
    for (region, part), color, marker in regions:
        squares = part.assign(model=part["model_sd"] ** 2)
        squares["own"] = (part["prediction"] - part["truth"]) ** 2
        roots = np.sqrt(squares.groupby(binned(part["model_sd"], 6))[["model", "own"]].mean())
        label = f"{region.capitalize()} the points"
        right.plot(roots["model"], roots["own"], marker, color=color, label=label)
    right.axline((0, 0), slope=1, color=INK, linestyle="--", linewidth=1, label="The model")
    right.set(xlabel="Error that the model expects (root mean square)", title="Predictions")
    right.set(ylabel="Participants' error", xlim=(0, None), ylim=(0, None))
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure
