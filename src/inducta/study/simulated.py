"""Take a simulated participant through a design, without a server."""

from collections.abc import Callable, Mapping
from typing import Any

from inducta.study.records import Record
from inducta.study.schedule import Schedule
from inducta.study.task import History, Task, Trial

Respond = Callable[[Task, Trial, History], Mapping[str, Any]]


def take_part(
    design: Task | Schedule, number: int, respond: Respond, *, condition: str | None = None
) -> Record:
    """Run one simulated participant through every block, with its criterion and adaptive trials.

    Args:
        design: A design, or its `Schedule`, which saves time over many participants.
        number: The participant's number, from 1. It seeds their trials.
        respond: Called as `respond(task, trial, history)` for each trial, with the block's
            settings and all earlier (trial, response) pairs. It returns the response. Attention
            checks are answered as instructed, and are not in the history.
        condition: By default, participants take the conditions in turn.

    Returns:
        The record that `tabulate` turns into tables.

    Example:
        >>> from inducta import study
        >>> design = study.make_design("predictability", trials=3, attention_checks=0)
        >>> record = study.take_part(design, 1, lambda task, trial, history: {"rating": 50})
        >>> study.tabulate(design, [record], simulated=True).trials["rating"].tolist()
        [50, 50, 50]
    """
    schedule = design if isinstance(design, Schedule) else Schedule(design)
    session = schedule.session(number, condition)
    trials: list[Trial] = []
    responses: list[Mapping[str, Any]] = []
    history: list[tuple[Trial, Mapping[str, Any]]] = []
    more = True
    while more:
        new, released, more = session.step(trials, responses)
        if new is not None:
            trials[len(responses) :] = new
        for trial in trials[len(responses) : released]:
            if trial.instruction:
                responses.append(trial.answer)
            else:
                responses.append(respond(session.parts[trial.block].task, trial, history))
                history.append((trial, responses[-1]))
    return Record(number, trials, responses, condition=session.condition)
