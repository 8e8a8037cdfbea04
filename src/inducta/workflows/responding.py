"""Take simulated participants through a design, all in step, with responses from models."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from inducta.behavior.paradigm import Paradigm
from inducta.behavior.population import Population
from inducta.behavior.trials import ResponseFields, completed, raw_table
from inducta.errors import InputError
from inducta.modeling import Model
from inducta.study import Record, Schedule, Task, Trial


class Participant:
    """One simulated participant: the trials drawn so far, and a response to each.

    Only the first `given` responses have been given. A criterion may yet drop the rest. The
    first `known` come from the models, and any others are stand-ins.
    """

    def __init__(self, schedule: Schedule, number: int) -> None:
        self.session = schedule.session(number)
        self.trials: list[Trial] = []
        self.responses: list[dict[str, Any]] = []
        self.given = self.known = 0
        self.finished = False

    def advance(self) -> bool:
        """Give the responses that are ready. True if new trials then wait for theirs."""
        while True:
            new, released, more = self.session.step(self.trials, self.responses[: self.given])
            if new is not None:
                self.trials[self.given :] = new
                del self.responses[self.given :]
            self.known, self.given = len(self.responses), released
            if self.known < len(self.trials):
                self.finished = not more
                return True
            if not more:
                return False

    def task(self, trial: Trial) -> Task:
        """The settings of a trial's block."""
        return self.session.parts[trial.block].task

    def record(self, questionnaires: dict[str, dict[str, Any]]) -> Record:
        """All that the participant saw and answered."""
        number, condition = self.session.number, self.session.condition
        return Record(
            number, self.trials, self.responses, condition=condition, questionnaires=questionnaires
        )


class Cohort:
    """The first `size` participants of a design."""

    def __init__(self, paradigm: Paradigm, schedule: Schedule, size: int) -> None:
        self.paradigm, self.schedule = paradigm, schedule
        self.people = [Participant(schedule, number) for number in range(1, size + 1)]
        self.fields = {id(task): ResponseFields(task) for task in schedule.tasks}

    def unanswered(self) -> pd.DataFrame:
        """The table of every block in full, without regard to any response."""
        for person in self.people:
            person.trials = person.session.fixed_trials()
        return self.table(self._with_stand_ins(self.people))

    def answer(
        self, population_for: Callable[[pd.DataFrame], Population], rng: np.random.Generator
    ) -> Population:
        """Let everyone finish. `population_for` gets the first table of trials."""
        population, values = None, {}
        waiting = [person for person in self.people if person.advance()]
        while waiting:
            table = self.table(self._with_stand_ins(waiting))
            population = population or population_for(table)
            for place, model in enumerate(population.models):
                table = self.table(waiting) if place else table
                if model not in values:
                    values[model] = model.draw(table, **population.settings(model, table), rng=rng)
                self._respond(model, values[model], population.blind, waiting, table, rng)
            waiting = [p for p in waiting if not p.finished and p.advance()]
        assert population
        return population

    def table(self, people: list[Participant]) -> pd.DataFrame:
        """The table of these people's trials, without attention checks."""
        rows = [(p, i, t) for p in people for i, t in enumerate(p.trials) if not t.instruction]
        table = raw_table(
            [person.task(trial) for person, _, trial in rows],
            [trial for _, _, trial in rows],
            [person.responses[place] for person, place, _ in rows],
        )
        table["participant"] = [person.session.number for person, _, _ in rows]
        table["trial"] = [place + 1 for _, place, _ in rows]
        procedure = self.schedule.design.procedure
        if procedure.conditions:
            table["condition"] = [person.session.condition for person, _, _ in rows]
        if procedure.blocks:
            table["block"] = [trial.block for _, _, trial in rows]
            table["practice"] = table["block"].map(procedure.is_practice)
        return completed(self.paradigm, self.schedule, table)

    def _with_stand_ins(self, people: list[Participant]) -> list[Participant]:
        for person in people:
            person.responses += [
                dict(t.answer if t.instruction else self.fields[id(person.task(t))].stand_in)
                for t in person.trials[len(person.responses) :]
            ]
        return people

    def _respond(
        self,
        model: Model,
        values: pd.DataFrame,
        blind: bool,
        people: list[Participant],
        table: pd.DataFrame,
        rng: np.random.Generator,
    ) -> None:
        """Replace the stand-ins for one part of the response by the model's."""
        name, by_number = model.response, {person.session.number: person for person in people}
        known = table["participant"].map({k: person.known for k, person in by_number.items()})
        new = (table["trial"] > known).to_numpy()
        if name not in table:
            parts = ", ".join(next(iter(self.fields.values())).schemas)
            raise InputError(
                f"The model {model.name!r} explains {name}, but the task's response is {parts}."
            )
        asked, positions = self.paradigm.response_rows(table)
        if not new.all():  # Otherwise the stand-ins stay, and show a learner a valid response.
            asked = asked.assign(**{name: asked[name].astype(object).mask(new[positions])})
        given = model.simulate(asked, values=values, keep=not new.all(), rng=rng)[name].to_numpy()
        simulated, responses = table[new], self.paradigm.by_trial(given, positions)[new]
        if blind:
            responses = shuffled(responses, simulated["participant"].to_numpy(), rng)
        cells = [
            (by_number[number], place - 1)
            for number, place in zip(simulated["participant"], simulated["trial"], strict=True)
        ]
        tasks = np.array([id(person.task(person.trials[place])) for person, place in cells])
        for task in np.unique(tasks).tolist():
            rows = np.flatnonzero(tasks == task)
            if name in self.fields[task].schemas:
                allowed = self.fields[task].nearest(name, responses[rows]).tolist()
                for row, value in zip(rows, allowed, strict=True):
                    cells[row][0].responses[cells[row][1]][name] = (
                        value.tolist() if isinstance(value, np.ndarray) else value
                    )


def shuffled(responses: np.ndarray, who: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each participant, the responses of another in a random order.

    A shuffle of their own would leave one in place on average, and with it a trace of the effect.
    """
    rows = list(pd.Series(who).groupby(who).indices.values())
    order, sources = rng.permutation(len(rows)), np.empty(len(who), np.intp)
    for own, other in zip(order, np.roll(order, 1), strict=True):
        sources[rows[own]] = np.resize(rng.permutation(rows[other]), len(rows[own]))
    return responses[sources]
