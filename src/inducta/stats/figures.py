"""Figures of a mixed model: the fit at a glance, and its marginal means."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from inducta.display import show
from inducta.report.style import BLUE, COLORS, GREY, MARKERS, SKY, literal, styled
from inducta.stats.matrix import INTERCEPT
from inducta.stats.summaries import UNITS

if TYPE_CHECKING:
    from inducta.stats.fit import MixedFit
    from inducta.stats.means import Means

_MOST_TERMS = 30
_MOST_PANELS = 12
_MOST_BARS = 500
_SIMULATIONS = 200
_MOST_VECTOR_POINTS = 3_000


@styled
def mixed_model(fit: MixedFit) -> Figure:
    """Fixed effects and two checks of the fit, above a panel for each random effect."""
    se = fit.group_effects_se
    effects = [(g, t[term], se[g][term]) for g, t in fit.group_effects.items() for term in t]
    shown = effects[:_MOST_PANELS]
    columns = min(len(shown), 4)
    rows = -(-len(shown) // columns)
    top_height = max(3.0, 0.2 * min(len(fit.coefficients), _MOST_TERMS) + 1)
    figure = Figure(figsize=(10.5, top_height + 2.5 * rows))
    grid = figure.add_gridspec(2, 1, height_ratios=[top_height, 2.5 * rows])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])

    fixed, spread, tails = top.subplots(1, 3)
    _fixed_effects(fixed, fit)
    if fit.family == "normal":
        _residuals(spread, tails, fit)
    else:
        _calibration(spread, fit)
        _simulated_groups(tails, fit)
    part = f" (the first {len(shown)} of {len(effects)})" if len(effects) > len(shown) else ""
    bottom.suptitle(
        f"Each group's departure from the fixed effects, ± 2 standard errors{part}",
        weight="bold",
        size=10.5,
    )
    for position, effect in enumerate(shown, start=1):
        _group_effect(bottom.add_subplot(rows, columns, position), *effect)
    return figure


def _fixed_effects(axes: Axes, fit: MixedFit) -> None:
    table = fit.intervals().assign(estimate=fit.coefficients["estimate"].to_numpy())
    label = f"{UNITS.get(fit.link, 'estimate').capitalize()} and 95% interval"
    if len(table) > 1 and INTERCEPT in table.index:
        table = table.drop(INTERCEPT)
        label += " (intercept left out)"
    part = f" (the first {_MOST_TERMS})" if len(table) > _MOST_TERMS else ""
    table = table.head(_MOST_TERMS)
    places = np.arange(len(table))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(places, table["lower"], table["upper"], color=BLUE)
    axes.plot(table["estimate"], places, "o", color=BLUE, markersize=4.5)
    axes.set_yticks(places, [literal(_short(term)) for term in table.index])
    axes.set(title=f"Fixed effects{part}", xlabel=label, ylim=(max(len(table), 1) - 0.5, -0.5))


def _residuals(spread: Axes, tails: Axes, fit: MixedFit) -> None:
    residuals = fit.residuals * np.sqrt(fit._weights)
    quantiles = ndtri((np.arange(fit.n_obs) + 0.5) / fit.n_obs)
    _dots(spread, fit.fitted, residuals)
    spread.axhline(0, color=GREY, linewidth=0.8)
    spread.set(title="Is the noise even?", xlabel="Fitted value", ylabel="Residual")
    _dots(tails, quantiles, np.sort(residuals))
    ends = quantiles[[0, -1]]
    tails.plot(ends, ends * residuals.std(), color=GREY, linewidth=0.8)
    tails.set(title="Is the noise normal?", xlabel="Normal quantile", ylabel="Residual")


def _calibration(axes: Axes, fit: MixedFit) -> None:
    """The mean response in bins of the fixed effects' prediction, against the mean fitted there.

    Bins of the fitted values themselves would always tilt, since the groups' effects are shrunk.
    """
    fitted, weights = fit.fitted, fit._weights
    rank = pd.Series(fit.predict(groups=False, scale="link")).round(9).rank(method="min")
    bins = pd.factorize((rank - 1) * min(20, max(fit.n_obs // 20, 4)) // fit.n_obs)[0]
    total = np.bincount(bins, weights)
    x, y = (np.bincount(bins, weights * values) / total for values in (fitted, fit._response.y))
    variance = x * (1 - x) if fit.family == "binomial" else x
    axes.errorbar(x, y, 2 * np.sqrt(variance / total), fmt="o", color=BLUE, ms=4, linewidth=1)
    axes.axline((x.mean(), x.mean()), slope=1, color=GREY, linewidth=0.8)
    what = "share" if fit.family == "binomial" else "count"
    axes.set(title="Do the means fit?", xlabel=f"Fitted {what}", ylabel=f"Observed {what}")


def _simulated_groups(axes: Axes, fit: MixedFit) -> None:
    """The groups' sorted mean responses, within the band that simulations from the fit give."""
    shared = [part.grouping for part in fit._random if len(part.modes) < fit.n_obs]
    grouping, weights = (shared or [fit._random[0].grouping])[0], fit._weights
    total, rng = np.bincount(grouping.codes, weights), np.random.default_rng(0)

    def means(y: np.ndarray) -> np.ndarray:
        amounts = y[:, 0] if y.ndim == 2 else y * weights
        return np.sort(np.bincount(grouping.codes, amounts) / total)

    count = min(_SIMULATIONS, max(40, 20_000_000 // fit.n_obs))
    band = np.quantile([means(fit.simulate(rng=rng)) for _ in range(count)], [0.025, 0.975], axis=0)
    ranks = np.arange(1, len(total) + 1)
    axes.fill_between(ranks, *band, color=SKY, alpha=0.35, linewidth=0, label="95% of simulations")
    _dots(axes, ranks, means(fit._response.y))
    axes.legend(loc="upper left")
    label = literal(f"{_short(grouping.name)}, by rank")
    axes.set(title="Do the groups vary as modelled?", xlabel=label, ylabel="Mean response")


@styled
def marginal_means(means: Means) -> Figure:
    """Estimates with their intervals: the first column along x, and the others in colours."""
    table, names = means.estimates, [*means.terms, *means.by]
    results = table.columns[len(names) :]
    scale = next((name for name in ("probability", "count") if name in results), None)
    columns = (
        [scale, f"{scale}_lower", f"{scale}_upper"] if scale else ["estimate", "lower", "upper"]
    )
    cells = [[show(value) for value in row[1 : len(names) + 1]] for row in table.itertuples()]
    places, ticks = pd.factorize(np.array([cell[0] if cell else "overall" for cell in cells]))
    series, labels = pd.factorize(np.array([", ".join(cell[1:]) for cell in cells]))
    figure = Figure(figsize=(min(4.5 + 0.25 * len(table), 10.5), 3.6))
    axes = figure.subplots()
    for i, label in enumerate(labels):
        y, lower, upper = table.loc[series == i, columns].to_numpy().T
        x = places[series == i] + (i - (len(labels) - 1) / 2) * min(0.12, 0.7 / len(labels))
        color, marker = COLORS[i % len(COLORS)], MARKERS[(i + i // len(COLORS)) % len(MARKERS)]
        axes.vlines(x, lower, upper, color=color)
        axes.plot(x, y, marker, color=color, markersize=5, label=literal(_short(label)))
    if len(names) > 1:
        figure.legend(title=literal(", ".join(names[1:])), loc="outside right upper")
    axes.set_xticks(range(len(ticks)), [literal(_short(tick)) for tick in ticks])
    axes.tick_params("x", labelrotation=90 if sum(map(len, ticks)) > 50 else 0)
    what, label = "Marginal means", f"{means.response}, {scale}" if scale else means.response
    if means.slope is not None:
        what, label = (
            "Slopes",
            f"{UNITS.get(means._link, means.response)} per unit of {means.slope}",
        )
        axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel=literal(names[0] if names else ""), ylabel=literal(label))
    axes.set(title=f"{what}, with {100 * means.level:g}% intervals", xlim=(-0.5, len(ticks) - 0.5))
    return figure


def _group_effect(axes: Axes, group: str, values: pd.Series, se: pd.Series) -> None:
    ranks = np.arange(1, len(values) + 1)
    order = np.argsort(values.to_numpy())
    values, half = values.iloc[order], 2 * se.to_numpy()[order]
    axes.axvline(0, color=GREY, linewidth=0.8)
    bars = slice(None, None, 1 + len(values) // _MOST_BARS)
    ends = (values.to_numpy() + np.outer([-1, 1], half))[:, bars]
    axes.hlines(ranks[bars], *ends, color=SKY, linewidth=1, alpha=min(1, 0.2 + 30 / len(values)))
    _dots(axes, values.to_numpy(), ranks)
    axes.set(xlabel=literal(_short(values.name)), ylabel=literal(f"{_short(group)}, by rank"))
    if len(values) <= 12:
        axes.set_yticks(ranks, [literal(_short(level)) for level in values.index])
        axes.set_ylabel(literal(_short(group)))


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(
        x,
        y,
        "o",
        color=BLUE,
        markersize=4 if len(x) < 200 else 2.5,
        markeredgewidth=0,
        alpha=float(np.clip(20 / np.sqrt(len(x)), 0.1, 1)),
        rasterized=len(x) > _MOST_VECTOR_POINTS,
    )


def _short(label: object) -> str:
    text = str(label).replace("`", "")
    return text if len(text) <= 32 else f"{text[:15]}…{text[-16:]}"
