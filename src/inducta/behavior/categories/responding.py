"""How a learner's log odds become a response. Both models share this, so only learning differs."""

from collections.abc import Iterable, Mapping

import numpy as np

from inducta import modeling
from inducta.checks import Array


def respond(
    trials: Mapping[str, np.ndarray],
    log_odds: Iterable[Array],
    bias: Array,
    disengage: Array,
    reengage: Array,
) -> modeling.Bernoulli:
    """Answer 1 with probability 1 / (1 + exp(−log odds − bias)) when engaged, and else guess.

    After each trial, an engaged person stops attending with probability `disengage`, and a
    disengaged one returns with probability `reengage`. The state is inferred from their earlier
    responses.

    Args:
        trials: One participant's trials.
        log_odds: For each of their problems, an array of shape (draws, trials).
        bias: Log odds in favour of answering 1.
        disengage: As above.
        reengage: As above.
    """
    from inducta.behavior.categories.loops import with_lapses

    p = np.concatenate([np.empty((len(bias), 0)), *log_odds], axis=1)
    np.subtract(-bias, p, out=p)
    np.exp(p.clip(-30, 30, out=p), out=p)
    p += 1
    np.reciprocal(p, out=p)
    with_lapses(p, trials["response"].astype(float), disengage.flatten(), reengage.flatten())
    return modeling.Bernoulli(p)


def columns(*values: Array | float) -> list[Array]:
    """Parameters, given as numbers or arrays, as arrays of the one shape (draws, 1)."""
    return [np.array(v, float).reshape(-1, 1) for v in np.broadcast_arrays(*values)]
