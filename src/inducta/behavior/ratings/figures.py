"""Figures of ratings of predictability: the paper's Table 1, Figures 4 and 5, and the accounts."""

from __future__ import annotations

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from inducta.behavior.figures import whiskers
from inducta.behavior.ratings import paper
from inducta.behavior.ratings.analysis import EQUATIONS, RatingAnalysis
from inducta.behavior.ratings.comparison import AccountComparison
from inducta.behavior.ratings.regression import INTERCEPT
from inducta.report.style import BLUE, GREY, INK, VERMILION, binned, literal, styled

NAMES = {
    "n": "Sample size n",
    "s": "Smoothness s",
    "noise": "Noise variance σ²",
    "kernel": "Kernel",
    "inputs": "Inputs",
    "eq6": "Error at the inputs shown",
    "eq7": "Learning curve",
    "eq8": "Its lower bound",
}
_ERRORS = {
    "eq6": "Error at the inputs shown",
    "eq7": "Learning curve: error at random inputs",
    "eq8": "Lower bound on the learning curve",
}
_RATING = "Perceived predictability"
_PAPER = {"color": VERMILION, "marker": "D", "linestyle": "", "markerfacecolor": "white"}
_MOST_DOTS = 300


@styled
def factors_figure(analysis: RatingAnalysis) -> Figure:
    """Figure 4: mean ratings by level, and the line that the paper's Table 1 implies."""
    factors = analysis.means.groupby("factor", sort=False)
    figure = Figure(figsize=(max(2.8 * len(factors), 5), 3.2))
    panels = figure.subplots(1, len(factors), sharey=True, squeeze=False)[0]
    for axes, (name, rows) in zip(panels, factors, strict=True):
        numeric = name in paper.LEVELS
        x = rows["level"].to_numpy(float) if numeric else np.arange(len(rows))
        bars = whiskers(rows)
        axes.errorbar(x, rows["mean"], bars, fmt="o-" if numeric else "o", label="This study")
        if numeric:
            levels, table = np.array(paper.LEVELS[name]), paper.TABLE_1["estimate"]
            line = table[INTERCEPT] + table[name] * (levels - levels.mean()) / levels.std()
            axes.plot(levels, line, "--", color=VERMILION, label="The paper's regression")
            if set(x) <= set(levels):
                axes.set_xticks(levels)
        else:
            axes.set_xticks(
                x,
                [
                    fill(
                        literal(t).replace("(", " (").replace("+", " + "),
                        max(36 // len(x), 7),
                        max_lines=5,
                    )
                    for t in rows["level"]
                ],
                size=7.5,
            )
            axes.margins(x=0.2)
        axes.set_xlabel(NAMES[name])
        axes.grid(axis="y")
    panels[0].set_ylabel(_RATING)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled
def correlations_figure(analysis: RatingAnalysis) -> Figure:
    """Each participant's correlations, their mean with its interval, and the paper's."""
    table, own = analysis.correlations, analysis.by_participant
    figure = Figure(figsize=(8, 3.3))
    axes = figure.subplots()
    x, many = np.arange(len(table)), len(own) > _MOST_DOTS
    dots = (x + np.linspace(-0.3, -0.02, len(own))[:, None]).ravel(), own.to_numpy().ravel()
    axes.plot(*dots, ".", color=GREY, alpha=0.5, markersize=4, rasterized=many, label="Participant")
    axes.errorbar(x + 0.1, table["mean"], whiskers(table), fmt="o", label="Mean, with 95% interval")
    axes.plot(x + 0.25, table["paper"], label="The paper", **_PAPER)  # type: ignore[arg-type]
    axes.axhline(0, color=INK, linewidth=0.7)
    axes.set_xticks(x, [fill(NAMES.get(name, name.replace("_", " ")), 12) for name in table.index])
    axes.set(xlabel="Predictor", ylabel="Correlation with the ratings", ylim=(-1, 1))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def errors_figure(analysis: RatingAnalysis) -> Figure:
    """Figure 5: mean ratings against each theoretical error, with the least-squares line."""
    trials = analysis.trials
    figure = Figure(figsize=(8.4, 3.1))
    panels = figure.subplots(1, 3, sharey=True)
    for axes, name in zip(panels, EQUATIONS, strict=True):
        if name not in trials:
            axes.set_axis_off()
            continue
        means = trials[[name, "rating"]].groupby(binned(trials[name]).to_numpy()).mean()
        axes.plot(means[name], means["rating"], "o", color=BLUE, alpha=0.6, markersize=4)
        if pd.notna(r := analysis.correlations["pooled"][name]):
            line = np.polynomial.Polynomial.fit(trials[name], trials["rating"], 1)
            axes.plot(*line.linspace(2), color=INK)
            axes.set_title(f"r = {r:.2f}".replace("-", "−"))
        axes.set_xlabel(_ERRORS[name])
        axes.grid(axis="y")
    panels[0].set_ylabel(_RATING)
    return figure


@styled
def accounts_figure(comparison: AccountComparison) -> Figure:
    """Each account's held-out gain, with two standard errors of its distance to the best."""
    table = comparison.table
    figure = Figure(figsize=(8, 1.3 + 0.4 * len(table)))
    axes = figure.subplots()
    bars = {"ecolor": INK, "elinewidth": 1}
    axes.barh(table.index, table["gain"], 0.6, xerr=2 * table["se"], error_kw=bars)
    line = {"color": VERMILION, "linestyle": "--", "label": "Regression on the factors"}
    axes.axvline(comparison.regression_gain, **line)  # type: ignore[arg-type]
    axes.invert_yaxis()
    axes.set_xlabel("Log-likelihood of held-out participants, over ignoring the display")
    axes.set_ylabel("Account")
    axes.grid(axis="x")
    figure.legend(loc="outside lower center")
    return figure
