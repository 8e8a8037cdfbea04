"""Fit a model to everyone together, or to each participant with partial pooling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array, Seed
from inducta.display import Block, Result, Table, plain
from inducta.errors import InputError, choose, quote
from inducta.modeling import estimates, simulation
from inducta.modeling.arguments import check_is_model
from inducta.modeling.data import AUTO, Cells, is_simulated, trial_table
from inducta.modeling.inference import Posterior, infer
from inducta.modeling.likelihood import Likelihood
from inducta.modeling.models import Model
from inducta.modeling.prediction import OwnFit, from_draws
from inducta.report.rounding import p_cell
from inducta.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIMULATED = "These participants are simulated."


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """A model fitted to people's responses. Estimates are posterior medians, with 95% intervals.

    Attributes:
        model: The model.
        population: By parameter (and condition): the median person's `estimate`, `lower` and
            `upper`, and the standard deviation between people, `spread`, with `spread_lower` and
            `spread_upper`.
        individuals: participant, (condition,) parameter, estimate, lower, upper. It is empty for
            a pooled fit.
        differences: For each parameter and pair of conditions, the median person's value in
            `condition` minus that in `reference`: estimate, lower, upper, and `p`, twice the
            posterior probability that the sign is wrong.
        participants: How many there are, or None if the table names none.
        responses: How many were fitted.
        notes: What is not identified, or cannot be trusted.
        trusted: Whether the computation can be trusted.
        simulated: Whether the table is marked as simulated.
        fitted: What the model's own fitter returned, if it has one.
        left_out: The rows that were not scored, and why.
    """

    model: Model
    population: pd.DataFrame
    individuals: pd.DataFrame
    differences: pd.DataFrame
    participants: int | None
    responses: int
    notes: tuple[str, ...]
    trusted: bool
    simulated: bool
    fitted: Any
    left_out: list[tables.LeftOut] = field(kw_only=True)
    _frame: pd.DataFrame = field(kw_only=True)
    _cells: Cells = field(kw_only=True)
    _posterior: Posterior | OwnFit | None = field(kw_only=True)

    def summary(self) -> list[Block]:
        text = f"The model {self.model.name} was fitted to {self.responses:,} responses"
        if self.participants:
            text += f" of {self.participants:,} participant{'s' if self.participants > 1 else ''}"
        if len(self.population):
            text += ", by participant" if len(self.individuals) else ", with one set of values"
        blocks: list[Block] = [f"{text}. {SIMULATED}" if self.simulated else f"{text}."]
        if len(self.population):
            shown = _with_intervals(self.population)
            if len(self.individuals):
                spreads = self.population[estimates.SPREAD].to_numpy()
                shown["spread between people"] = [
                    f"{_digits(sd, 3)} ({_digits(low, 2)} to {_digits(high, 2)})"
                    if high
                    else "shared"
                    for sd, low, high in spreads
                ]
            blocks.append(Table.from_frame(shown))
        if len(self.differences):
            pairs = self.differences
            shown = _with_intervals(pairs).assign(p=pairs["p"].map(p_cell))
            shown.insert(
                0, "difference", pairs["condition"].map(str) + " − " + pairs["reference"].map(str)
            )
            blocks.append(Table.from_frame(shown.set_index(pairs["parameter"])))
        if isinstance(self.fitted, Result):
            blocks += self.fitted.summary()
        return [*blocks, *self.notes, *map(str, self.left_out)]

    def to_dict(self) -> dict[str, Any]:
        names = ["population", "individuals", "differences", "participants", "responses", "notes"]
        answer = {
            name: getattr(self, name) for name in [*names, "trusted", "simulated", "left_out"]
        }
        if isinstance(self.fitted, Result):
            answer["fitted"] = self.fitted
        return plain({"model": self.model.name} | answer)

    @one_thread()
    def predict(self, data: Any) -> Array:
        """The expected response in each row, or for a categorical one each option's probability.

        A known participant is predicted from their own values, and a new one from the population.

        Args:
            data: Trials with the columns that the model reads.

        Returns:
            An array with a row for each trial.

        Example:
            >>> from inducta import modeling
            >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
            ... def coin(trials, rate):
            ...     return modeling.Bernoulli(rate)
            >>> fit = modeling.fit(coin, {"yes": [1] * 80 + [0] * 20})
            >>> print(fit.predict({"trial": [1, 2]}).round(1))
            [0.8 0.8]
        """
        frame = self.model.prepared(data)
        if isinstance(self._posterior, OwnFit):
            return self._posterior.predict(frame)
        cells, draws = self._draws(frame, np.random.default_rng(0))
        likelihood = Likelihood(self.model, frame, cells)
        pooled = self.individuals.empty
        return from_draws(likelihood, np.arange(len(frame)), draws, pooled=pooled).means

    @one_thread()
    def simulate(self, data: Any, *, rng: Seed = None) -> pd.DataFrame:
        """A copy of `data` with simulated responses, from one posterior draw for each person.

        Args:
            data: Trials with the columns that the model reads.
            rng: A seed or a generator.

        Returns:
            The table, marked as simulated.

        Example:
            >>> from inducta import modeling
            >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
            ... def coin(trials, rate):
            ...     return modeling.Bernoulli(rate)
            >>> fit = modeling.fit(coin, {"yes": [1] * 80 + [0] * 20})
            >>> len(fit.simulate({"trial": [1, 2]}, rng=0)["yes"])
            2
        """
        table, rng = trial_table(data), np.random.default_rng(rng)
        frame = self.model.prepared(table)
        if isinstance(self._posterior, OwnFit):
            responses = self._posterior.simulate(frame, rng)
        else:
            (cells, draws), place = self._draws(frame, rng), rng.random()
            each = map(draws, cells.person, cells.level)
            latent = np.array([own[int(place * len(own))] for own in each])
            values = self.model.natural(latent)
            responses = simulation.Simulator(self.model, frame, cells, lambda _: values)(rng)
        return simulation.with_responses(table, self.model.response, responses)

    def plot(self, x: str | None = None) -> Figure:
        """Draw people against the fit's own simulations, along the column `x` if one is named."""
        from inducta.modeling.figures import fit_figure

        frame, cells = self._frame, self._cells
        if isinstance(self._posterior, OwnFit):
            kind = self._posterior.distribution(frame)
            return fit_figure(self, frame, cells, kind, np.ravel(getattr(kind, "total", 1)), x)
        likelihood = Likelihood(self.model, frame, cells)
        return fit_figure(self, frame, cells, likelihood.caller.example, likelihood.totals, x)

    def _draws(
        self, frame: pd.DataFrame, rng: np.random.Generator
    ) -> tuple[Cells, Callable[[int, int], Array]]:
        """A table's cells, and the posterior draws for each of its participants and conditions."""
        known, posterior = self._cells, self._posterior
        by = known.people.column
        cells = Cells.of(
            frame, by if by and tables.has(frame, by) else None, known.conditions.column
        )
        people = cells.people.among(known.people.names)
        levels = cells.conditions.among(known.conditions.names)
        for name in cells.conditions.names[levels < 0][:1]:
            raise InputError(f"The fit saw no condition {quote(name)}, so it cannot predict one.")

        def draws(person: int, level: int) -> Array:
            if not isinstance(posterior, Posterior):
                return np.zeros((1, 0))
            return posterior.values(people[person], levels[level], rng)

        return cells, draws


@one_thread()
def fit(
    model: Model,
    data: Any,
    *,
    by: str | None = AUTO,
    condition: str | None = None,
    differ: Sequence[str] | None = None,
    rng: Seed = 0,
) -> Fit:
    """Fit a model to people's responses.

    By participant, each person has their own values, drawn from a population that is learned at
    the same time. So people with few trials borrow strength from the rest.

    Args:
        model: The model.
        data: One row for each trial, each participant's in order. A row without a response is
            shown to the model but not scored.
        by: The column of participants; by default `participant`, if there is one. None gives one
            set of values for everyone.
        condition: A column of conditions, between or within participants. Each gets its own
            median person.
        differ: The parameters that may differ between conditions; by default all.
        rng: A seed or a generator.

    Returns:
        The fit.

    Example:
        >>> from inducta import modeling
        >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
        ... def coin(trials, rate):
        ...     return modeling.Bernoulli(rate)
        >>> fit = modeling.fit(coin, {"yes": [1] * 300 + [0] * 100})
        >>> print(fit.population.loc["rate", "estimate"].round(1))
        0.7
    """
    check_is_model(model)
    table, rng = trial_table(data), np.random.default_rng(rng)
    answered = table[tables.find_column(table, model.response)].notna()
    frame = model.prepared(table)
    cells = Cells.of(frame, by, condition)
    differ = _differing(model, cells, differ)
    fitted_as = as_fitted(model, cells, by)
    posterior: Posterior | OwnFit | None = None
    population = pd.DataFrame(
        columns=[*estimates.INTERVAL, *estimates.SPREAD], index=pd.Index([], name="parameter")
    )
    differences = pd.DataFrame(columns=estimates.DIFFERENCES)
    faults, notes, responses = [], [], float(answered.sum())
    if model.fitter:
        posterior = OwnFit(model, frame, rng)
        responses = (getattr(posterior.distribution(frame), "total", 1) * answered.to_numpy()).sum()
    else:
        likelihood = Likelihood(fitted_as, frame, cells)
        responses = float(likelihood.totals @ likelihood.answered)
        if model.parameters:
            # A pooled fit's intervals come straight from its draws, so it needs more of them.
            pooled = all(parameter.shared for parameter in fitted_as.parameters.values())
            wanted = 400 if pooled else max(100, 30 * len(model.parameters))
            posterior = infer(likelihood, rng, differ=differ, wanted=wanted)
            population, differences = estimates.population(fitted_as, cells, posterior, rng)
            faults, notes = estimates.faults(posterior), estimates.cautions(model, posterior)
            if posterior.pooled and len(differences) and len(cells.people.names) > 1:
                notes.append(
                    "These intervals assume that people do not differ. Fit by participant."
                )
        if cells.people.column is None and not likelihood.independent:
            notes.append("No column names participants, so all rows count as one person's trials.")
    return Fit(
        model,
        population,
        estimates.individuals(
            model, cells, posterior if isinstance(posterior, Posterior) else None
        ),
        differences,
        len(cells.people.names) if cells.people.column else None,
        round(responses),
        (*(f"The fit cannot be trusted: {fault}" for fault in faults), *notes),
        not faults,
        is_simulated(table),
        posterior.fitted if isinstance(posterior, OwnFit) else None,
        left_out=tables.left_out(table, ~answered, "there is no response to score"),
        _frame=frame,
        _cells=cells,
        _posterior=posterior,
    )


def as_fitted(model: Model, cells: Cells, by: str | None) -> Model:
    """The model itself, or its pooled copy where there are no people to tell apart."""
    return model.pooled() if by is None or len(cells.people.names) == 1 else model


def _differing(model: Model, cells: Cells, differ: Sequence[str] | None) -> list[str] | None:
    if differ is None:
        return None
    if cells.conditions.column is None:
        raise InputError("differ needs the column of conditions, as condition=.")
    names = [differ] if isinstance(differ, str) else differ
    return [choose("parameter", name, model.parameters) for name in names]


def _digits(value: float, count: int) -> str:
    """A number to some significant digits, with an exponent only if it is extreme."""
    return f"{float(f'{value:.{count}g}'):g}"


def _with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """Estimates and intervals as text, to two digits of the interval's width."""
    rows = []
    for estimate, lower, upper in table[estimates.INTERVAL].to_numpy():
        places = int(np.clip(1 - np.floor(np.log10(max(upper - lower, 1e-12))), 0, 12))
        rows.append((f"{estimate:.{places}f}", f"{lower:.{places}f} to {upper:.{places}f}"))
    return pd.DataFrame(rows, table.index, ["estimate", "95% interval"])
