"""Pictures of a fit, a comparison and a recovery."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from inducta import tables
from inducta.errors import InputError
from inducta.modeling.responses import Bernoulli, Categorical, Response, yes_or_no
from inducta.report.style import BLUE, COLORS, GREY, INK, MARKERS, literal, mark_simulated, styled

if TYPE_CHECKING:
    from inducta.modeling.comparison import Comparison
    from inducta.modeling.data import Cells
    from inducta.modeling.fitting import Fit
    from inducta.modeling.recovery import Recovery

_SIMULATIONS = 40
_MOST_PANELS = 16


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    rows = -(-count // 4)
    columns = -(-count // rows)
    figure = Figure(figsize=(max(3.3 * columns, 5), 3.1 * rows))
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]


def _bins(x: pd.Series, count: int = 12) -> np.ndarray:
    if x.nunique() <= 2 * count or not pd.api.types.is_numeric_dtype(x):
        return pd.factorize(x, sort=True)[0]
    return pd.qcut(x, count, labels=False, duplicates="drop").fillna(-1).to_numpy(int)


@styled
def fit_figure(
    fit: Fit, frame: pd.DataFrame, cells: Cells, kind: Response | None, totals: Any, x: str | None
) -> Figure:
    """People against the fit's simulations, and each parameter's estimates. `frame` is prepared."""
    fit = dataclasses.replace(fit, model=dataclasses.replace(fit.model, prepare=None))
    column = tables.find_column(frame, fit.model.response)
    answered = frame[column].notna().to_numpy()
    predicted, name, option = fit.predict(frame), column, 0
    if isinstance(kind, Categorical):
        option = int(np.argmax(predicted.std(axis=0).round(9)))
        predicted, name = predicted[:, option], f"share of {kind.labels[option]}"

    def numbers(table: pd.DataFrame) -> np.ndarray:
        if isinstance(kind, Categorical):
            return kind.encode(table[column]) == option
        return kind.encode(table[column]) if kind else yes_or_no(table[column])

    rng = np.random.default_rng(0)
    cohorts = [frame, *(fit.simulate(frame, rng=rng) for _ in range(_SIMULATIONS))]
    values = pd.DataFrame(np.column_stack([numbers(table) for table in cohorts])[answered])
    weights = pd.Series(np.broadcast_to(totals, len(frame))[answered])

    def means(groups: np.ndarray) -> pd.DataFrame:
        sums = values.groupby(groups[answered]).sum()
        return sums.div(weights.groupby(groups[answered]).sum(), axis=0).drop(-1, errors="ignore")

    along = pd.Series(predicted / np.maximum(totals, 1e-9), name="Predicted")
    if x is not None:
        along = frame[tables.find_column(frame, x)].reset_index(drop=True)
        if along.nunique() > 40 and not pd.api.types.is_numeric_dtype(along):
            raise InputError(f"{x} has too many values to draw. Choose a column of numbers.")
    names = list(fit.model.parameters)[: _MOST_PANELS - 2] if len(fit.population) else []
    several = len(cells.people.names) > 1
    figure, panels = _panels(1 + several + len(names))
    bins, first = _bins(along), panels.pop(0)
    table = means(bins)
    if pd.api.types.is_numeric_dtype(along):
        places = along.groupby(bins).mean()[table.index].to_numpy()
    else:
        places = table.index.to_numpy()
        first.set_xticks(places, map(literal, along.groupby(bins).first()[places]), rotation=30)
    _against_simulations(first, places, table, fit.simulated)
    label = literal(f"share of {name}" if isinstance(kind, Bernoulli) else name)
    first.set(title="Responses and the fit", xlabel=literal(along.name), ylabel=label)
    first.legend()
    if several:
        ranked, axes = np.sort(means(cells.people.codes).to_numpy(), axis=0), panels.pop(0)
        _against_simulations(axes, np.arange(1, len(ranked) + 1), pd.DataFrame(ranked), False)
        axes.set(title="Each participant's mean", xlabel="Participants, by rank", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for axes, parameter in zip(panels, names, strict=True):
        _parameter(axes, fit, parameter)
    return mark_simulated(figure) if fit.simulated else figure


def _against_simulations(axes: Axes, x: Any, table: pd.DataFrame, simulated: bool) -> None:
    low, middle, high = np.quantile(table.iloc[:, 1:], [0.025, 0.5, 0.975], axis=1)
    if len(x) == 1:
        axes.vlines(x, low, high, color=BLUE, alpha=0.25, linewidth=12)
    axes.fill_between(x, low, high, color=BLUE, alpha=0.25, linewidth=0, label="the fit, 95%")
    axes.plot(x, middle, color=BLUE, linewidth=1)
    who = "simulated people" if simulated else "people"
    axes.plot(x, table[0], "o", color=INK, markersize=4 if len(x) < 50 else 1.5, label=who)


def _parameter(axes: Axes, fit: Fit, name: str) -> None:
    """People by rank over the median person's interval, side by side for each condition."""
    population = fit.population.loc[[name]].reset_index()
    people = fit.individuals[fit.individuals["parameter"] == name]
    for k, row in enumerate(population.itertuples()):
        color = COLORS[k % len(COLORS)]
        axes.fill_between([k - 0.45, k + 0.45], row.lower, row.upper, color=color, alpha=0.3, lw=0)
        axes.hlines(row.estimate, k - 0.45, k + 0.45, color=color)
        own = people[people["condition"] == row.condition] if "condition" in people else people
        if row.spread_upper and len(own):
            own, x = own.sort_values("estimate"), k + np.linspace(-0.4, 0.4, len(own))
            axes.vlines(x, own["lower"], own["upper"], color=GREY, linewidth=0.6, alpha=0.5)
            axes.plot(x, own["estimate"], "o", color=INK, markersize=2)
    levels = population.get("condition", [""])
    axes.set_xticks(range(len(population)), map(literal, levels))
    shown = "People, and the median's band" if row.spread_upper else "Everyone, with 95% band"
    axes.set(title=literal(name), xlabel=shown)


@styled
def comparison_figure(comparison: Comparison) -> Figure:
    """Each model's distance from the best, its held-out calibration, and its share of people."""
    scores, count = comparison.scores, 2 if comparison.participants is None else 3
    figure = Figure(figsize=(3.9 * count + 0.6, max(3.3, 0.3 * len(scores) + 1.2)))
    distance, calibration, *rest = figure.subplots(1, count)
    places, names = np.arange(len(scores)), [literal(name) for name in scores.index]
    distance.axvline(0, color=GREY, linewidth=0.8)
    distance.errorbar(scores["difference"], places, xerr=2 * scores["se"], fmt="o", color=BLUE)
    distance.set(title="Distance from the best", xlabel="Log-likelihood per response, ± 2 SE")
    distance.xaxis.set_major_locator(MaxNLocator(4))
    for axes in rest:
        axes.barh(places, scores["share"], color=BLUE, height=0.6)
        axes.set(title="Share of people that each suits", xlim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in (distance, *rest):
        axes.set_yticks(places, names)
        axes.set_ylim(len(scores) - 0.5, -0.5)
    rows = comparison.predictions.query("shuffle == 0 and responses > 0")
    for name, color, marker in zip(scores.index[:4], COLORS, MARKERS, strict=False):
        own = rows[rows["model"] == name]
        if own["observed"].nunique() == 1:
            ordered = np.sort(own["predicted"])
            calibration.plot(np.linspace(0, 1, len(own)), ordered, color=color, label=literal(name))
            calibration.set(xlabel="Responses, by rank", ylabel="Probability given to it")
            continue
        groups = own.groupby(_bins(own["predicted"] / own["responses"], 10))
        sums = groups[["predicted", "observed", "responses"]].sum()
        x, y = sums["predicted"] / sums["responses"], sums["observed"] / sums["responses"]
        calibration.plot(x, y, color=color, marker=marker, ms=3.5, lw=1, label=literal(name))
        calibration.axline((x.iloc[0], x.iloc[0]), slope=1, color=GREY, linewidth=0.6, zorder=0)
        calibration.set(xlabel="Predicted", ylabel="Observed")
    calibration.set_title("Held-out predictions")
    calibration.legend()
    return mark_simulated(figure) if comparison.simulated else figure


@styled
def recovery_figure(recovery: Recovery) -> Figure:
    """Estimates against true values for each parameter, and the models' confusion."""
    confusion = recovery.confusion
    groups = list(recovery.estimates.groupby(["model", "parameter"], sort=False))[
        : _MOST_PANELS - 1
    ]
    figure, panels = _panels(len(groups) + (confusion is not None))
    for axes, ((model, name), part) in zip(panels, groups, strict=False):
        alpha = float(np.clip(10 / np.sqrt(len(part)), 0.1, 1))
        axes.plot(part["true"], part["estimate"], "o", ms=3, mew=0, alpha=alpha, rasterized=True)
        axes.axline((part["true"].median(),) * 2, slope=1, color=GREY, linewidth=0.8)
        title = name if confusion is None else f"{model}: {name}"
        axes.set(title=literal(title), xlabel="True", ylabel="Estimated")
        axes.xaxis.set_major_locator(MaxNLocator(4))
    if confusion is not None:
        axes, names = panels[-1], [literal(name) for name in confusion]
        axes.imshow(confusion, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (i, j), share in np.ndenumerate(confusion):
            color = "white" if share > 0.6 else INK
            axes.text(j, i, f"{share:.0%}", ha="center", va="center", color=color)
        axes.set_xticks(range(len(names)), names, rotation=20)
        axes.set_yticks(range(len(names)), names)
        axes.set(title="Which model was found", xlabel="Predicted best", ylabel="Simulated from")
    return mark_simulated(figure)
