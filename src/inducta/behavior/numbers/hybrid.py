"""Tenenbaum's learner with similarity beside it, in eight parameters that suit one person.

    P(h | n examples) ∝ prior(h) · |h|^(−n · size_principle),  if h holds the examples
    logit P(yes) = bias + slope · P(target ∈ h) + digits · D + factors · F − caution · ln n

Rules share `rule_prior`, and ranges the rest. Even and odd take `parity_prior` of the rules' part.
D, from 0 to 1, is how far the target shares the examples' digits, and F is half the mean
logarithm of its greatest common divisor with them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import expit

from inducta import modeling
from inducta.behavior.paradigm import Cells
from inducta.concepts import rules

PARAMETERS: dict[str, Any] = {
    "rule_prior": modeling.Between(0, 1, typical=0.8, spread=0.15),
    "parity_prior": modeling.Between(0, 1, typical=0.75, spread=0.2),
    "size_principle": modeling.Between(0, 3, typical=1.0, spread=0.35),
    "slope": modeling.Real(typical=1.6, spread=0.8),
    "bias": modeling.Real(typical=-1.65, spread=0.8),
    "digits": modeling.Real(typical=1.1, spread=0.6),
    "factors": modeling.Real(typical=0.7, spread=0.4),
    "caution": modeling.Real(typical=0.4, spread=0.3),
}
"""Typical values are fitted to Bigelow and Piantadosi (2016), pooled. Spreads are conventions."""

_MOST_EXAMPLES = 20
"""Further examples do not strengthen the size principle, whose weights would underflow."""


@lru_cache(maxsize=8)
def _rules(top: int) -> np.ndarray:
    """The members of Tenenbaum's rules, with even and odd first."""
    members = np.array(list(rules.standard(np.arange(1, top + 1), endings=True).values()))
    return members[members.any(axis=1)]


def features(
    sets: Sequence[tuple[int, ...]], row: np.ndarray, target: np.ndarray, top: int
) -> dict[str, Any]:
    """The columns that `p_yes` reads. Each bit of a `rules` column stands for one rule."""
    x, members = np.arange(1, top + 1), _rules(top)
    bits = (1 << np.arange(len(members), dtype=np.int64)) @ members
    has_digit = np.array([[str(digit) in str(n) for digit in range(10)] for n in x.tolist()])
    digits, factors = np.empty((2, len(sets), top))
    for i, examples in enumerate(sets):
        e = np.array(examples)[:, None]
        same_last = (e % 10 == x % 10).any(axis=0)
        digits[i] = (same_last + (has_digit[e[:, 0] - 1] @ has_digit.T).mean(axis=0)) / 2
        factors[i] = np.log(np.gcd(e, x)).mean(axis=0) / 2
    shared = np.array([np.bitwise_and.reduce(bits[np.array(s) - 1]) for s in sets])[row]
    return {
        "highest_number": top,
        "n_examples": np.array([len(s) for s in sets])[row],
        "least_example": np.array([min(s) for s in sets])[row],
        "greatest_example": np.array([max(s) for s in sets])[row],
        "rules_of_examples": shared,
        "rules_with_target": shared & bits[target - 1],
        "shared_digits": digits[row, target - 1],
        "shared_factors": factors[row, target - 1],
    }


def p_member(trials: Cells, rule_prior: Any, parity_prior: Any, size_principle: Any) -> np.ndarray:
    """The posterior probability that the concept holds the target.

    The sums over hypotheses are tabled once for each distinct exponent of |h|.
    """
    top = int(np.max(trials["highest_number"], initial=2))
    strengths, strength = np.unique(size_principle, return_inverse=True)
    counts, count = np.unique(np.minimum(trials["n_examples"], _MOST_EXAMPLES), return_inverse=True)
    table_row = strength.reshape(np.shape(size_principle)) * len(counts) + count
    size = np.arange(1, top + 1)
    likelihood = np.exp(np.outer(strengths, counts).reshape(-1, 1) * -np.log(size))

    # tails[m] = Σ_{k ≥ m} (k − m + 1) weight(k) is the weight of the ranges that hold m given
    # neighbours on an endless line. Those that would pass either end are then taken away.
    prior = size * np.exp(-size / 10)
    weight = likelihood * (prior / (prior @ size[::-1]))
    tails = np.zeros((len(weight), top + 2))
    tails[:, top:0:-1] = weight[:, ::-1].cumsum(axis=1).cumsum(axis=1)
    start = table_row * (top + 2)

    def ranges(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        outside = tails.take(start + (high + 1)) + tails.take(start + (top - low + 2))
        return tails.take(start + (high - low + 1)) - outside

    members = _rules(top)
    of_rule = likelihood[:, members.sum(axis=1) - 1]

    def rules_in(bits: np.ndarray) -> np.ndarray:
        distinct, which = np.unique(bits, return_inverse=True)
        held = (distinct >> np.arange(len(members))[:, None] & 1).astype(float)
        at = table_row * len(distinct) + which
        parity = (of_rule[:, :2] @ held[:2] / 2).take(at)
        others = (of_rule[:, 2:] @ held[2:] / (len(members) - 2)).take(at)
        return rule_prior * parity_prior * parity + rule_prior * (1 - parity_prior) * others

    low, high, target = trials["least_example"], trials["greatest_example"], trials["target"]
    wider = ranges(np.minimum(low, target), np.maximum(high, target))
    with_target = rules_in(trials["rules_with_target"]) + (1 - rule_prior) * wider
    total = rules_in(trials["rules_of_examples"]) + (1 - rule_prior) * ranges(low, high)
    return with_target / np.maximum(total, 1e-300)


def log_odds(
    trials: Cells,
    rule_prior: Any,
    parity_prior: Any,
    size_principle: Any,
    slope: Any,
    bias: Any,
    digits: Any,
    factors: Any,
    caution: Any,
) -> np.ndarray:
    """The log odds of a yes on each trial."""
    belief = p_member(trials, rule_prior, parity_prior, size_principle)
    similarity = digits * trials["shared_digits"] + factors * trials["shared_factors"]
    return bias + slope * belief + similarity - caution * np.log(trials["n_examples"])


def p_yes(trials: Cells, **values: Any) -> np.ndarray:
    """The probability of a yes on each trial."""
    return expit(log_odds(trials, **values))
