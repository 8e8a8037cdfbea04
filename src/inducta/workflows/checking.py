"""The checks that every paradigm must pass, for Inducta's own and for yours."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from inducta import modeling, study
from inducta.behavior.paradigm import find_paradigm
from inducta.display import plain
from inducta.errors import InputError
from inducta.report.page import Plate, Sheet
from inducta.workflows import analysis, planning, sources
from inducta.workflows.simulation import Simulator, simulate

_PARTICIPANTS = 6


def check_paradigm(paradigm: str | Path, **design: Any) -> list[str]:
    """Take a paradigm through simulation, each model's checks, analysis, the report and power.

    Args:
        paradigm: An installed paradigm's name, or a .py file with a task and a model.
        **design: Settings of the task, such as fewer `trials`.

    Returns:
        The checks that were passed. The first that fails raises `InputError`.

    Example:
        >>> from inducta import workflows
        >>> workflows.check_paradigm("prediction", trials=10)[0]
        'The same seed gives the same trials and responses.'
    """
    task = study.make_design(str(paradigm), **design)
    found, passed = find_paradigm(task), []

    def require(holds: Any, claim: str) -> None:
        if not holds:
            raise InputError(f"{task.name} fails a check: {claim}")
        passed.append(claim)

    cohort, again = (simulate(task, participants=_PARTICIPANTS) for _ in range(2))
    same = all(table.equals(again.data.tables()[k]) for k, table in cohort.data.tables().items())
    require(same, "The same seed gives the same trials and responses.")
    require(_valid(task), "Simulated responses are ones that the task accepts.")
    require(cohort.data.checks["passed"].all(), "The instructed answer passes an attention check.")
    trials = sources.from_study(cohort.data).trials
    for name, model in found.models_for(trials).items():
        modeling.check_model(model, found.response_rows(trials)[0])
        passed.append(f"The model {name} passes modeling.check_model.")

    result = analysis.analyze(cohort, workers=1)
    require(plain(result) and result.headlines(), "The analysis has findings, in plain values.")
    items = [item for part in result.sections() for item in part.items]
    names = [(type(item), item.name) for item in items if isinstance(item, Plate | Sheet)]
    require(len(set(names)) == len(names), "Each figure and table has a name of its own.")
    sizes: Any = {"participants": _PARTICIPANTS, "trials": cohort.trials, "simulations": 2}
    require(len(planning.power(task, workers=1, **sizes).table), "Power has an effect to test.")
    return passed


def _valid(task: study.Task) -> bool:
    (person,) = Simulator(task).answered(1, np.random.default_rng(0)).people
    try:
        for trial, response in zip(person.trials, person.responses, strict=True):
            if not trial.instruction:
                person.task(trial).response_model().model_validate(response)
    except ValidationError:
        return False
    return True
