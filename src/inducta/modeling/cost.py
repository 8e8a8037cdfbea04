"""How long fits will take, judged from one call of each model."""

import logging
import time
from collections.abc import Iterable
from typing import Any

from inducta.modeling.calling import trial_values
from inducta.modeling.likelihood import Likelihood

_WORTH_SAYING = 60.0
"""Seconds of work from which the user is told."""


def seconds_to_fit(entries: Iterable[Any]) -> float:
    """The time on one core for a fold of each entry, within a factor of two or so.

    With d parameters, a fold scores each row at about 120 + 25 d² values, 32 d in each call. A
    model's own fitter, and a pooled model that can merge its rows, count as nothing.
    """
    seconds = 0.0
    for entry in entries:
        if not isinstance(entry, Likelihood):
            continue
        parameters, rows = entry.model.parameters.values(), entry.sequences[0]
        pooled, d = all(parameter.shared for parameter in parameters), len(parameters)
        if not d or (pooled and entry.independent):
            continue
        draws, start = 32 * d, time.thread_time()
        entry.total([entry.block(rows, None, entry.cells.who(0))], trial_values(d, draws))
        calls = (120 + 25 * d**2) / draws * len(entry.codes) / len(rows)
        seconds += calls * (time.thread_time() - start)
    return seconds


def announce(seconds: float, fits: int) -> None:
    """Log a long wait, which by default goes to standard error."""
    if seconds >= _WORTH_SAYING:
        minutes = round(seconds / 60)
        logging.getLogger("inducta").warning(
            f"Comparing the models takes {fits} fits, and roughly {minutes:,} "
            f"minute{'' if minutes == 1 else 's'} on one core. "
            "More cores share that time, and fewer folds shorten it."
        )
