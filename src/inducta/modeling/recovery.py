"""Simulate people on a design, and see whether fits find their values and their model."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inducta import checks, tables
from inducta.checks import Seed
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.modeling.arguments import by_name, own_settings
from inducta.modeling.calling import shippable
from inducta.modeling.comparison import compare
from inducta.modeling.data import AUTO, participants, trial_table
from inducta.modeling.estimates import INTERVAL
from inducta.modeling.fitting import fit
from inducta.modeling.models import Model
from inducta.parallel import run_jobs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Recovery(Result):
    """How well a design recovers simulated people's values, and their model.

    Attributes:
        parameters: By model and parameter: the `correlation` of true and estimated values (NaN
            if the true ones do not vary), the estimates' `bias` and `rmse`, and the `coverage` of
            their 95% intervals.
        estimates: model, repeat, participant, (condition,) parameter, true, estimate, lower, upper.
        confusion: For each model that simulated the data (rows), the share of repeats in which
            each model predicted best (columns). None for a single model.
        repeats: The cohorts simulated from each model.
        untrusted: How many of the fits could not be trusted.
    """

    parameters: pd.DataFrame
    estimates: pd.DataFrame
    confusion: pd.DataFrame | None
    repeats: int
    untrusted: int

    def summary(self) -> list[Block]:
        cohorts = f"{self.repeats:,} simulated cohort{'' if self.repeats == 1 else 's'}"
        blocks: list[Block] = [f"Recovery from {cohorts} for each model."]
        if len(self.parameters):
            shown = self.parameters.map("{:.2g}".format).replace("nan", "–")
            shown["coverage"] = self.parameters["coverage"].map("{:.0%}".format)
            blocks.append(Table.from_frame(shown, title="People's values, and their 95% intervals"))
        if self.confusion is not None:
            shown = self.confusion.map("{:.0%}".format)
            blocks.append(Table.from_frame(shown, title="Which model predicted best"))
        if self.untrusted:
            blocks.append(f"{self.untrusted} of the fits could not be trusted.")
        return blocks

    def plot(self) -> Figure:
        """Draw estimates against true values, and which model was found."""
        from inducta.modeling.figures import recovery_figure

        return recovery_figure(self)


def recover(
    models: Model | Mapping[str, Model] | Sequence[Model],
    design: Any,
    *,
    values: Mapping[str, Any] | None = None,
    spread: Mapping[str, float] | None = None,
    within: Mapping[str, float] | None = None,
    by: str | None = AUTO,
    condition: str | None = None,
    hold_out: str | None = None,
    repeats: int = 10,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Recovery:
    """Simulate cohorts from each model, fit it to them, and compare it with the other models.

    Args:
        models: A model, or several by name.
        design: The trials of a cohort. It needs no responses.
        values: The population's medians, as in `Model.simulate`, for the models that have them.
        spread: Its standard deviations, likewise.
        within: Those of one person from condition to condition, likewise.
        by: As in `fit`. With None, the simulated people do not differ either.
        condition: As in `fit`. `values` may then differ by condition.
        hold_out: What a comparison holds out; by default the participants.
        repeats: The cohorts to simulate from each model.
        rng: A seed or a generator.
        workers: The number of processes; by default all cores, if the work is long.
        scheduler: The address of a Dask scheduler.
        progress: Called with the number of cohorts done, and of all.

    Returns:
        The recovery.

    Example:
        >>> from inducta import modeling
        >>> @modeling.model(response="y", level=modeling.Real())
        ... def noisy(trials, level):
        ...     return modeling.Normal(level, 0.1)
        >>> found = modeling.recover(noisy, {"participant": list(range(20)) * 5}, repeats=2)
        >>> print(found.parameters.loc[("noisy", "level"), "correlation"] > 0.99)
        True
    """
    named, table = by_name(models), trial_table(design)
    repeats, people = checks.whole("repeats", repeats, 1, 10_000), participants(table, by)
    if len(named) == 1 and not next(iter(named.values())).parameters:
        raise InputError("A model without parameters leaves nothing to recover. Give several.")
    settings = {}
    for name, model in named.items():
        if model.fitter:
            raise InputError(f"The model {name!r} has its own fitter, so it cannot be recovered.")
        settings[name] = {
            "values": own_settings(model, named, values),
            "spread": own_settings(model, named, spread),
            "within": own_settings(model, named, within),
        }
        prepare = partial(_with_responses, model.prepared(table), model.response)
        model = dataclasses.replace(model, prepare=prepare)
        named[name] = model.pooled() if by is None or len(people.names) == 1 else model
    seeds = np.random.default_rng(rng).integers(2**63, size=repeats)
    jobs = [(name, repeat, seed) for name in named for repeat, seed in enumerate(seeds)]
    job = partial(_cohort, named, settings, table, {"by": by, "condition": condition}, hold_out)
    with shippable():
        answers = run_jobs(job, jobs, workers=workers, scheduler=scheduler, progress=progress)
    parts, trusted, winners = zip(*answers, strict=True)
    estimates = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    scores = [
        (*key, *_accuracy(part))
        for key, part in estimates.groupby(["model", "parameter"], sort=False)
    ]
    columns = ["model", "parameter", "correlation", "bias", "rmse", "coverage"]
    confusion = None
    if len(named) > 1:
        wins = np.reshape(winners, (len(named), repeats, 1)) == np.array(list(named))
        confusion = pd.DataFrame(
            wins.mean(axis=1), pd.Index(named, name="simulated from"), list(named)
        )
    summary = pd.DataFrame(scores, columns=columns).set_index(columns[:2])
    return Recovery(summary, estimates, confusion, repeats, trusted.count(False))


def _with_responses(prepared: pd.DataFrame, response: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The design as it was prepared once, with this cohort's responses."""
    if not tables.has(frame, response):
        return prepared
    column = tables.find_column(frame, response)
    return prepared.assign(**{column: frame[column].to_numpy()})


def _cohort(
    models: dict[str, Model],
    settings: dict[str, Any],
    design: pd.DataFrame,
    groups: dict[str, Any],
    hold_out: str | None,
    job: tuple[str, int, int],
) -> tuple[pd.DataFrame, bool, str]:
    name, repeat, seed = job
    model, rng = models[name], np.random.default_rng(seed)
    truth = model.draw(design, rng=rng, **groups, **settings[name])
    data = model.simulate(design, values=truth, rng=rng, **groups)
    fitted = fit(model, data, rng=rng, **groups)
    levels = ["condition"] if groups["condition"] else []
    found = truth.melt(["participant", *levels], var_name="parameter", value_name="true")
    if len(fitted.individuals):
        found = found.merge(fitted.individuals, on=["participant", *levels, "parameter"])
    else:
        keys = list(fitted.population.index.names)
        found = found.drop_duplicates(keys).join(fitted.population[INTERVAL], keys)
    found.insert(0, "repeat", repeat)
    found.insert(0, "model", name)
    if len(models) > 1:
        comparison = compare(models, data, hold_out=hold_out, rng=rng, workers=1, **groups)
        name = comparison.scores.index[0]
    return found, fitted.trusted, name


def _accuracy(part: pd.DataFrame) -> tuple[float, float, float, float]:
    error, varies = part["estimate"] - part["true"], part[["true", "estimate"]].nunique().min() > 1
    correlation = part["true"].corr(part["estimate"]) if varies else np.nan
    covered = part["true"].between(part["lower"], part["upper"])
    return correlation, error.mean(), np.sqrt((error**2).mean()), covered.mean()
