"""Compare models by how well they predict responses that they were not fitted to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import digamma

from inducta.checks import Array, Seed
from inducta.display import Block, Result, Table, plain
from inducta.modeling.arguments import by_name
from inducta.modeling.calling import shippable
from inducta.modeling.cost import announce, seconds_to_fit
from inducta.modeling.data import AUTO, Cells, Groups, is_simulated, trial_table
from inducta.modeling.entries import HeldOut, bind, held_out
from inducta.modeling.fitting import SIMULATED
from inducta.modeling.folds import deal
from inducta.modeling.models import Model
from inducta.modeling.responses import LEAST
from inducta.modeling.sampling import normalized
from inducta.parallel import run_jobs
from inducta.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Models, from the best at predicting held-out responses to the worst.

    Attributes:
        scores: By model, the `log_likelihood` per response, its `difference` from the best, that
            difference's paired standard error `se` over the values of `hold_out`, and the `share`
            of people that the model suits (NaN without participants).
        predictions: For each model, shuffle and `row` (a position in the table): its fold, its
            number of `responses`, `observed`, `predicted` and `log_likelihood`. For a categorical
            response, `observed` is 1 and `predicted` the probability of the option chosen.
        folds: shuffle, each value of `hold_out`, and its fold.
        participants: Each participant's held-out log-likelihood under each model, or None.
        hold_out: The column whose values were held out.
        notes: What cannot be trusted.
        simulated: Whether the table is marked as simulated.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    folds: pd.DataFrame
    participants: pd.DataFrame | None
    hold_out: str
    notes: tuple[str, ...]
    simulated: bool

    def conclusion(self) -> str:
        """Which model predicts best, and whether its lead is clear."""
        best, rest = self.scores.index[0], self.scores.iloc[1:]
        close = rest.index[-rest["difference"] <= 2 * rest["se"]]
        if rest.empty:
            return "There is no other model to compare it with."
        if close.empty:
            return f"{best} predicts best, by more than two standard errors."
        return f"{best} predicts best, but within two standard errors of: {', '.join(close)}."

    def summary(self) -> list[Block]:
        shuffles = self.folds["shuffle"].nunique()
        title = (
            f"Log-likelihood per response, holding out {len(self.folds) // shuffles:,} values of "
            f"{self.hold_out} in {self.folds['fold'].nunique()} folds"
        )
        if shuffles > 1:
            title += f", mean of {shuffles} shuffles"
        shown = self.scores[["log_likelihood", "difference", "se"]].map("{:.4f}".format)
        shown = shown.rename(columns={"log_likelihood": "log-likelihood"})
        if self.participants is not None:
            shown["share of people"] = self.scores["share"].map("{:.0%}".format)
        blocks: list[Block] = [Table.from_frame(shown, title=title), self.conclusion(), *self.notes]
        return [SIMULATED, *blocks] if self.simulated else blocks

    def to_dict(self) -> dict[str, Any]:
        """Everything but the predictions, which are as long as the data."""
        names = ["scores", "folds", "participants", "hold_out", "notes", "simulated"]
        return plain({name: getattr(self, name) for name in names})

    def plot(self) -> Figure:
        """Draw each model's distance from the best, its calibration, and its share of people."""
        from inducta.modeling.figures import comparison_figure

        return comparison_figure(self)


@one_thread()
def compare(
    models: Mapping[str, Model | str] | Sequence[Model | str],
    data: Any,
    *,
    hold_out: str | None = None,
    by: str | None = AUTO,
    condition: str | None = None,
    folds: Any = 5,
    shuffles: int = 1,
    response: str | None = None,
    total: str | None = None,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Cross-validate models on the same folds.

    A held-out participant's trials are each predicted from that person's earlier ones, starting
    from the population of the others. Held-out stimuli are predicted from the person's other
    trials.

    Args:
        models: By name, a model or a column of ready predictions. `model.pooled()` enters a model
            with one set of values for everyone.
        data: One row for each trial, each participant's in order.
        hold_out: The column whose values are held out: by default the participants, or else any
            stimulus.
        by: As in `fit`.
        condition: As in `fit`. Every fold gets its share of each condition.
        folds: Their number, a column that names each row's fold, or an array that does.
        shuffles: How many times to deal the folds. Scores are the mean.
        response: The column of responses, if only columns are compared.
        total: The column of totals for counts, if no model has a function that gives them.
        rng: A seed or a generator.
        workers: The number of processes; by default all cores, if the work is long.
        scheduler: The address of a Dask scheduler.
        progress: Called with the number of fits done, and of all. With it, a wait of over a
            minute is also logged beforehand.

    Returns:
        The comparison.

    Example:
        >>> from inducta import modeling
        >>> data = {"participant": [1, 1, 2, 2], "yes": [1, 1, 1, 0], "a": 0.5, "b": 0.75}
        >>> scores = modeling.compare(["a", "b"], data, response="yes").scores
        >>> scores["log_likelihood"].round(2).to_dict()
        {'b': -0.56, 'a': -0.69}
    """
    named, table, rng = by_name(models, columns=True), trial_table(data), np.random.default_rng(rng)
    cells = Cells.of(table, by, condition)
    held = Groups.of(table, hold_out or cells.people.column or "participant")
    dealt = deal(table, held, cells.conditions, folds, shuffles, rng)
    entries, observed = bind(named, table, cells, by, response, total)
    fold = dealt[:, held.codes]
    seeds = rng.integers(2**63, size=(len(dealt), dealt.max() + 1))
    jobs = [(name, *place) for name in named for place in np.ndindex(seeds.shape)]
    seconds = seconds_to_fit(entries.values()) * seeds.size if progress or not workers else 0.0
    if progress:
        announce(seconds, len(jobs))
    with shippable():
        answers = run_jobs(
            partial(_job, entries, fold, seeds),
            jobs,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            expected_seconds=seconds,
        )

    scores, means = np.zeros((2, len(named), *fold.shape))
    shown, doubted = observed.codes, {}
    for (name, shuffle, k), ((score, mean), fault) in zip(jobs, answers, strict=True):
        place, test = (list(named).index(name), shuffle), np.flatnonzero(fold[shuffle] == k)
        if mean.ndim > 1:
            mean, shown = np.exp(score), np.where(np.isnan(shown), np.nan, 1)
        scores[place][test], means[place][test] = score, mean
        if fault:
            doubted[name] = fault
    del entries, answers  # Both are larger than the data.
    rows = np.flatnonzero(~np.isnan(observed.codes))
    scores, means = scores.take(rows, axis=-1), means.take(rows, axis=-1)
    predictions = pd.DataFrame(
        {
            "row": np.resize(rows, scores.size),
            "shuffle": np.resize(np.arange(len(dealt)).repeat(len(rows)), scores.size),
            "fold": np.resize(fold[:, rows], scores.size),
            "model": pd.Categorical(list(named), list(named)).repeat(scores[0].size),
            "responses": np.resize(observed.totals[rows], scores.size),
            "observed": np.resize(shown[rows], scores.size),
            "predicted": means.ravel(),
            "log_likelihood": scores.ravel(),
        },
        copy=False,
    )
    each = pd.DataFrame(scores.mean(axis=1).T, columns=pd.Index(named, name="model"))
    summary = _scores(each, observed.totals[rows], held.codes[rows])
    participants = None
    if cells.people.column:
        participants = each[summary.index].groupby(cells.people.codes[rows]).sum()
        participants.index = cells.people.names[participants.index].rename("participant")
        summary["share"] = shares(participants.to_numpy())
    assigned = {"shuffle": np.arange(len(dealt)).repeat(dealt.shape[1])}
    assigned |= {str(held.column): np.tile(held.names, len(dealt)), "fold": dealt.ravel()}
    notes = [f"The score of {name} cannot be trusted: {fault}" for name, fault in doubted.items()]
    functions = [m for m in named.values() if isinstance(m, Model) and not m.fitter]
    if by == AUTO and not cells.people.column and any(m.parameters for m in functions):
        notes.append(
            "No column names participants, so all rows count as one person's trials. "
            "Name one with by=, or give by=None."
        )
    for name, count in (each == np.log(LEAST)).sum().items():
        if count:
            notes.append(f"{name} rules out {count:,} of the responses. Each counts as 1 in 10⁹.")
    return Comparison(
        summary,
        predictions,
        pd.DataFrame(assigned),
        participants,
        str(held.column),
        tuple(notes),
        is_simulated(table),
    )


def shares(log_likelihoods: Array) -> Array:
    """The share of people who follow each model, from a row of log-likelihoods for each person.

    This is random-effects model selection (Stephan and others, 2009), with a uniform prior.
    """
    counts = np.ones(log_likelihoods.shape[1])
    for _ in range(500):
        before, counts = counts, 1 + normalized(log_likelihoods + digamma(counts)).sum(axis=0)
        if abs(counts - before).max() < 1e-4:
            break
    return (counts - 1) / len(log_likelihoods)


def _job(
    entries: dict[str, Any], fold: np.ndarray, seeds: np.ndarray, job: tuple[str, int, int]
) -> HeldOut:
    name, shuffle, k = job
    return held_out(entries[name], fold[shuffle] == k, np.random.default_rng(seeds[shuffle, k]))


def _scores(each: pd.DataFrame, totals: Array, groups: np.ndarray) -> pd.DataFrame:
    """Means per response, with the standard error of a ratio of sums over the groups."""
    sums, counts = each.groupby(groups).sum(), pd.Series(totals).groupby(groups).sum()
    mean = (sums.sum() / counts.sum()).sort_values(ascending=False, kind="stable")
    gaps, difference = sums[mean.index].sub(sums[mean.index[0]], axis=0), mean - mean.iloc[0]
    residuals = gaps - np.outer(counts, difference)
    se = residuals.std() * np.sqrt(len(sums)) / counts.sum()
    return pd.DataFrame(
        {"log_likelihood": mean, "difference": difference, "se": se, "share": np.nan}
    )
