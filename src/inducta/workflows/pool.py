"""A design's trials, prepared once, from which any number of simulated cohorts are dealt."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from inducta.behavior.paradigm import Cells, Paradigm
from inducta.behavior.population import Population
from inducta.behavior.trials import ResponseFields
from inducta.errors import InputError
from inducta.modeling import Model
from inducta.workflows.responding import shuffled
from inducta.workflows.simulation import Simulator


def prepare_once(
    paradigm: Paradigm, models: Iterable[Model], trials: pd.DataFrame
) -> tuple[pd.DataFrame, list[Model]]:
    """The trials with the columns that the paradigm and models derive, and models that skip it.

    Models that read an expanded table still prepare it themselves.
    """
    trials = paradigm.prepare(trials)
    if paradigm.expand:
        return trials, list(models)
    ready = []
    for model in models:
        if model.prepare is not paradigm.prepare:
            trials = model.prepared(trials)
        ready.append(replace(model, prepare=None))
    return trials, ready


@dataclass(frozen=True, eq=False)
class Pool:
    """The trials of a study's first participants, and the people who answer them anew.

    Attributes:
        trials: With all that the paradigm and the models derive from the stimuli.
        runs: For each condition, each participant's rows.
        length: The trials that the design gives each participant, at most and without practice.
        extendable: Whether a participant may be given another's trials after their own.
    """

    paradigm: Paradigm
    population: Population
    fields: ResponseFields
    trials: pd.DataFrame
    runs: list[list[np.ndarray]]
    length: int
    extendable: bool

    @classmethod
    def of(
        cls, simulator: Simulator, rng: np.random.Generator, trials: pd.DataFrame | None = None
    ) -> Pool:
        """A pool of `trials`, or else of those that the first simulated participants get."""
        schedule, size = simulator.schedule, simulator.pool_size()
        if trials is None and schedule.is_fixed:
            trials = simulator.unanswered(size)
        if trials is not None:
            simulator.populate(trials)
        else:
            cohort = simulator.answered(size, rng)
            trials = cohort.table(cohort.people)
        models = simulator.population.models
        trials, ready = prepare_once(simulator.paradigm, models, trials)
        prepared = replace(simulator.population, models=ready)
        people, count = (
            list(trials.groupby("participant").indices.values()),
            len(schedule.conditions),
        )
        return cls(
            paradigm=simulator.paradigm,
            population=prepared,
            fields=ResponseFields(schedule.task(schedule.conditions[0])),
            trials=trials,
            runs=[people[place::count] for place in range(count)],
            length=simulator.trials_each,
            extendable=schedule.is_fixed
            and all(model.independent is not False for model in models),
        )

    def check_length(self, trials: int) -> None:
        """Refuse more trials than can be dealt."""
        if trials > self.length and not self.extendable:
            raise InputError(
                f"Each trial here depends on earlier ones, so power cannot add to the study's "
                f"{self.length:,}. Raise the number of trials in its design."
            )

    def deal(
        self, participants: int, trials: int, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, Callable[[np.random.Generator], Cells]]:
        """A cohort's trials without practice, and a function that gives them new responses."""
        rows = [self._rows(self.runs[i % len(self.runs)], trials, rng) for i in range(participants)]
        who = np.repeat(np.arange(participants), list(map(len, rows)))
        table = (
            self.trials.take(np.concatenate(rows)).reset_index(drop=True).assign(participant=who)
        )
        asked, positions = self.paradigm.response_rows(table)
        models = {
            model.response: model.simulator(asked, **self.population.settings(model, table))
            for model in self.population.models
        }
        counted = ~table["practice"].to_numpy(bool) if "practice" in table else slice(None)
        analysed = table[counted].reset_index(drop=True)
        columns = {name: analysed[name].to_numpy() for name in analysed}

        def respond(rng: np.random.Generator) -> Cells:
            fresh = dict(self.paradigm.redraw(table, rng)) if self.paradigm.redraw else {}
            for name, simulate in models.items():
                responses = self.paradigm.by_trial(simulate(rng, given=fresh), positions)
                if self.population.blind:
                    responses = shuffled(responses, who, rng)
                fresh[name] = self.fields.nearest(name, responses)
            return columns | {name: values[counted] for name, values in fresh.items()}

        return analysed, respond

    def _rows(self, runs: list[np.ndarray], trials: int, rng: np.random.Generator) -> np.ndarray:
        """One participant's rows: each block cut or extended in proportion, and all practice."""
        drawn = [runs[i] for i in rng.integers(len(runs), size=-(-trials // self.length))]
        if "block" not in self.trials:
            return np.concatenate(drawn)[:trials]
        if trials == self.length:
            return drawn[0]
        block, practice = (self.trials[name].to_numpy() for name in ("block", "practice"))
        everything, kept = np.concatenate(drawn), []
        for name in dict.fromkeys(block[drawn[0]]):
            rows, own = everything[block[everything] == name], (block[drawn[0]] == name).sum()
            kept.append(
                rows[: own if practice[rows[0]] else max(round(own * trials / self.length), 1)]
            )
        return np.concatenate(kept)
