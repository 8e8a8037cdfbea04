"""An exact Bayesian learner of rules, with a preference for simple ones, noise and forgetting."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from inducta import modeling
from inducta.behavior.categories.responding import columns, respond
from inducta.behavior.categories.trials import Problem, prepare, problems
from inducta.checks import Array
from inducta.concepts.formulas import by_length
from inducta.errors import InputError

MAX_FEATURES = 4
_MAX_COST = 200.0
"""In nats. With the limit on evidence, it keeps every product within the range of a float."""
_CACHED_VALUES = 60_000


@modeling.model(
    response="response",
    prepare=prepare,
    independent=False,
    simplicity=modeling.Positive(typical=0.4, spread=0.5),
    selectivity=modeling.Real(typical=1.0, spread=0.8),
    balance=modeling.Real(typical=1.4, spread=0.9),
    strength=modeling.Positive(typical=2.9, spread=1.5),
    forgetting=modeling.Between(0, 2, typical=0.67, spread=0.15),
    practice=modeling.Real(typical=0.44, spread=0.47),
    decisiveness=modeling.Positive(typical=0.63, spread=0.09),
    bias=modeling.Real(typical=0.0, spread=0.31),
    disengage=modeling.Between(0, 0.5, typical=0.008, spread=0.004),
    reengage=modeling.Between(0, 1, typical=0.06, spread=0.08),
)
def rules(
    trials: Mapping[str, np.ndarray],
    simplicity: Array,
    selectivity: Array,
    balance: Array,
    strength: Array,
    forgetting: Array,
    practice: Array,
    decisiveness: Array,
    bias: Array,
    disengage: Array,
    reengage: Array,
) -> modeling.Bernoulli:
    """Weigh every way to sort the objects, and answer by the posterior for the one shown.

        log P(h) = −simplicity × length − selectivity × features used − balance × imbalance
        log P(feedback | h) = Σ strength × number^practice × lag^−forgetting

    up to constants. The sum runs over the problem's earlier trials that h agrees with, and `number`
    counts the person's problems. The posterior log odds of category 1, times `decisiveness`, go to
    `respond`.
    """
    simplicity, selectivity, balance, strength, forgetting, practice, decisiveness, *shared = (
        columns(simplicity, selectivity, balance, strength, forgetting, practice, decisiveness,
                bias, disengage, reengage)
    )  # fmt: skip
    costs = np.hstack([simplicity, selectivity, balance])
    log_odds = (
        decisiveness * posterior_log_odds(p, costs, strength * p.number**practice, forgetting)
        for p in problems(trials)
    )
    return respond(trials, log_odds, *shared)


@cache
def complexities(features: int) -> tuple[Array, np.ndarray]:
    """A column for each kind of hypothesis, and each hypothesis' column.

    Bit x of a hypothesis' number is object x. The three rows are the length of its shortest
    formula, the number of features that it depends on, and its imbalance: (members − others)² /
    objects. The loops need eight objects, and sets with any that is lacking get the column after
    the last.
    """
    if features > MAX_FEATURES:
        raise InputError(
            f"rules is exact for up to {MAX_FEATURES} features, and these objects have {features}. "
            "Use alcove"
        )
    objects = np.arange(2**features)
    members = np.arange(2 ** len(objects))[:, None] >> objects & 1
    primitives = [int((objects >> i & 1) @ (1 << objects)) for i in range(features)]
    length = np.empty(len(members))
    for k, sets in enumerate(by_length(primitives, len(objects)), start=1):
        length[sets] = k
    used = sum((members != members[:, objects ^ 1 << i]).any(axis=1) for i in range(features))
    imbalance = (2 * members.sum(axis=1) - len(objects)) ** 2 / len(objects)
    table, kinds = np.unique(np.array([length, used, imbalance]), axis=1, return_inverse=True)
    lacking = np.full(max(256 - len(members), 0), table.shape[1])
    return table, np.concatenate([kinds.ravel(), lacking]).astype(np.uint32)


def posterior_log_odds(problem: Problem, costs: Array, strength: Array, forgetting: Array) -> Array:
    """log P(the object shown is in category 1) − log P(it is not): (draws, trials).

    The prior is the same if a feature's values swap, so objects are numbered from the one shown.
    """
    from inducta.behavior.categories.loops import odds_from_others, remembered

    table, kinds = complexities(problem.features)
    cost = costs @ table
    prior = np.zeros((len(cost), table.shape[1] + 1))
    prior[:, :-1] = np.exp(np.maximum(cost.min(axis=1, keepdims=True) - cost, -_MAX_COST))
    objects = len(kinds).bit_length() - 1
    decay = strength * np.exp(-forgetting * np.log(np.arange(1, len(problem.shown) + 1)))
    result, step = np.empty(decay.shape), max(1, _CACHED_VALUES // (len(problem.shown) * objects))
    for start in range(0, len(costs), step):
        draws = slice(start, start + step)
        own, others = remembered(problem.shown, problem.feedback, decay[draws], objects)
        odds = odds_from_others(prior[draws], kinds, np.exp(others, out=others))
        result[draws] = own + np.log(odds)
    return result
