"""The concepts that people consider, and the cues that bring each one to mind."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from inducta.concepts import rules

MAX_NUMBER = 100
X = np.arange(1, MAX_NUMBER + 1)
DIGITS = np.array([[str(digit) in str(x) for digit in range(10)] for x in X.tolist()])
"""Which of the ten digits each number contains."""

NO_RULE = 0
"""The row of the hypothesis that holds every number."""


class Hypotheses(NamedTuple):
    """Named sets of numbers: `members` has a row for each, and `family` indexes `families`."""

    names: list[str]
    members: np.ndarray
    families: list[str]
    family: np.ndarray


def _families() -> dict[str, dict[str, np.ndarray]]:
    def multiples(*factors: int) -> dict[str, np.ndarray]:
        return {f"multiples of {k}": rules.multiples(X, k) for k in factors}

    def spans(step: int) -> dict[str, np.ndarray]:
        ends = range(0, MAX_NUMBER + 1, step)
        return {f"{max(a, 1)} to {b}": (a <= X) & (b >= X) for a in ends for b in ends if a < b}

    parities = {name: rules.NAMED[name](X) for name in ("even", "odd")}
    first = np.array([int(str(x)[0]) for x in X.tolist()])
    digit_sum = X % 10 + X // 10 % 10 + X // 100
    return {
        "no rule": {"any number": X > 0},
        **{name: {name: mask} for name, mask in parities.items()},
        **{f"multiples of {k}": multiples(k) for k in (3, 4, 5, 10, 11)},
        "other times tables": multiples(6, 7, 8, 9, 12),
        "large multiples": multiples(*range(13, 51)),
        "last digit": {f"ends in {d}": rules.ends_in(X, str(d)) for d in range(1, 10)},
        "first digit": {f"starts with {d}": first == d for d in range(1, 10)},
        "any digit": {f"contains a {d}": DIGITS[:, d] for d in range(10)},
        "digit sum": {f"digits add up to {k}": digit_sum == k for k in range(2, 18)},
        "digit parity": {
            "only even digits": ~DIGITS[:, 1::2].any(axis=1),
            "only odd digits": ~DIGITS[:, ::2].any(axis=1),
        },
        **{name: {name: rules.NAMED[name](X)} for name in ("squares", "primes")},
        "powers": {f"1 and powers of {b}": rules.powers(X, b) | (X == 1) for b in range(2, 6)},
        "steps": {f"steps of {k} from {r}": r == X % k for k in range(3, 10) for r in range(1, k)},
        "up to": {f"up to {k}": k >= X for k in range(10, MAX_NUMBER, 10)},
        "from": {f"{k} or more": k <= X for k in range(10, MAX_NUMBER, 10)},
        "interval": {name: mask for name, mask in spans(5).items() if not mask[[0, -1]].any()},
        "parity in an interval": {
            f"{parity}, {name}": mask & kind
            for name, mask in spans(10).items()
            for parity, kind in parities.items()
            if not mask.all()
        },
    }


@cache
def hypotheses() -> Hypotheses:
    """The one hypothesis space of the model."""
    families = _families()
    concepts = {name: mask for family in families.values() for name, mask in family.items()}
    sizes = [len(family) for family in families.values()]
    members = np.array(list(concepts.values()), dtype=float)
    return Hypotheses(
        list(concepts), members, list(families), np.repeat(np.arange(len(sizes)), sizes)
    )


def indicator(sets: Sequence[Sequence[int]]) -> np.ndarray:
    """A row for each example set, with 1 at each of its numbers."""
    shown = np.zeros((len(sets), MAX_NUMBER))
    for row, examples in zip(shown, sets, strict=True):
        row[np.array(examples) - 1] = 1
    return shown


def log_count(shown: np.ndarray) -> np.ndarray:
    """log₂(n/2) for n examples, as a column. It stays level past four examples."""
    return np.log2(np.minimum(shown.sum(axis=1, keepdims=True), 4) / 2)


@cache
def _cue_tables() -> tuple[np.ndarray, ...]:
    """Each hypothesis's ln(100/|h|), and (numbers × hypotheses) tables of what numbers suggest."""
    space = hypotheses()
    members = space.members.T
    rank = members.cumsum(axis=0) * members

    def named(*starts: str) -> np.ndarray:
        return members * [name.startswith(starts) for name in space.names]

    multiples, digits = named("multiples"), named("ends", "starts", "contains", "digits")
    neg_log_size = -np.log(members.mean(axis=0))
    return (
        neg_log_size,
        multiples * (rank == 1),
        multiples * (rank <= 12),
        digits * (X < 10)[:, None],
    )


def cues(shown: np.ndarray) -> dict[str, np.ndarray]:
    """The terms of each hypothesis's log posterior weight, as (sets × hypotheses) arrays.

    `size principle` is ln(100/|h|) for each example in h: strong sampling gives it weight 1 and
    weak sampling 0. The `small concept` terms let the preference for small concepts grow otherwise
    than in proportion to the examples. `outlier` counts the examples that h leaves out.
    """
    neg_log_size, factor, times_table, lone_digit = _cue_tables()
    n, more = shown.sum(axis=1, keepdims=True), log_count(shown)
    held = shown @ hypotheses().members.T
    return {
        "size principle": held * neg_log_size,
        "outlier": held - n,
        "small concept": np.broadcast_to(neg_log_size, held.shape),
        "small concept, more examples": more * neg_log_size,
        "no rule, more examples": more * (neg_log_size == 0),
        "multiples, the factor is shown": shown @ factor,
        "multiples, within the times table": shown @ times_table / n,
        "digit rule, a one-digit example": shown @ lone_digit > 0,
    }
