"""How examples are taken to arise, and so how likely they are under a concept."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from inducta.checks import between
from inducta.errors import InputError, choose, quote

_MAX_TABLE = 50_000


class Assumptions(NamedTuple):
    """The sampling assumptions of a learner; `Space` describes each."""

    sampling: str = "strong"
    replacement: bool = True
    outlier_rate: float = 0.0

    def checked(self) -> Assumptions:
        choose("sampling", self.sampling, ["strong", "weak"])
        if not isinstance(self.replacement, bool | np.bool_):
            raise InputError(f"replacement must be true or false, not {quote(self.replacement)}.")
        rate = between("outlier_rate", self.outlier_rate, 0, 1)
        if rate == 1:
            raise InputError("With outlier_rate 1 no example says anything. Choose less than 1.")
        return Assumptions(self.sampling, bool(self.replacement), rate)

    def __str__(self) -> str:
        text = f"{self.sampling} sampling {'with' if self.replacement else 'without'} replacement"
        return f"{text} and {100 * self.outlier_rate:g}% outliers" if self.outlier_rate else text


class Data(NamedTuple):
    """The positions of the examples (`yes`) and negative examples (`no`) among `size` items."""

    yes: list[int]
    no: list[int]
    size: int
    assumptions: Assumptions

    def log_likelihood_by_size(self) -> np.ndarray:
        """Without outliers: log P(data | h) by |h|, for an h that agrees with all the data."""
        return _by_size(self.assumptions, len(self.yes), self.size)

    def log_likelihood(self, sizes: Any, hits: Any, false_alarms: Any) -> np.ndarray:
        """With outliers: log P(data | h) for an h of each size.

        `hits` counts the examples that h holds, and `false_alarms` the negative ones.
        An outlier has nothing to do with the concept: a drawn example comes from the whole domain,
        and a label is the toss of a coin.
        """
        n, ε = len(self.yes), self.assumptions.outlier_rate
        if (n + 1) * self.size <= _MAX_TABLE:
            fit = _by_hits_and_size(self.assumptions, n, self.size).take(
                hits * self.size + sizes - 1
            )
        else:
            fit = _with_outliers(self.assumptions, n, self.size, sizes, hits)
        return fit + _labels(ε, len(self.no) - false_alarms, false_alarms) if self.no else fit


def _labels(ε: float, right: Any, wrong: Any) -> Any:
    return right * math.log1p(-ε / 2) + wrong * (math.log(ε) - math.log(2))


def _with_outliers(assumptions: Assumptions, n: int, N: int, sizes: Any, hits: Any) -> np.ndarray:
    sampling, replacement, ε = assumptions
    if sampling == "weak":
        return _labels(ε, hits, n - hits) + np.zeros(np.shape(sizes))
    if replacement:
        return hits * np.log((1 - ε) / sizes + ε / N) + (n - hits) * (math.log(ε) - math.log(N))
    # j ~ Binomial(n, 1 − ε) examples come from h and the others from the items that are left:
    # Σ_j Binomial(j) C(hits, j) / (C(|h|, j) C(N − j, n − j)), summed by Horner's rule.
    most, log_odds = int(np.max(hits, initial=0)), math.log1p(-ε) - math.log(ε)
    ratios = (
        np.maximum(hits - j, 0) * ((N - j) / (j + 1)) / np.maximum(sizes - j, 1)
        for j in reversed(range(most))
    )
    total = np.zeros(np.broadcast(sizes, hits).shape)
    if most * (math.log(2 * N) + max(log_odds, 0)) < 700:  # no overflow, so no need for logs
        for ratio in ratios:
            total += 1
            total *= ratio
            total *= (1 - ε) / ε
        total = np.log1p(total)
    else:
        with np.errstate(divide="ignore"):
            for ratio in ratios:
                total = np.logaddexp(0, total + np.log(ratio) + log_odds)
    return total + n * math.log(ε) - math.log(math.comb(N, n))


@lru_cache(maxsize=64)
def _by_hits_and_size(assumptions: Assumptions, n: int, size: int) -> np.ndarray:
    return _with_outliers(assumptions, n, size, np.arange(1, size + 1), np.arange(n + 1)[:, None])


@lru_cache(maxsize=16)
def _by_size(assumptions: Assumptions, n: int, size: int) -> np.ndarray:
    table = np.zeros(size + 1)
    if assumptions.sampling == "strong" and assumptions.replacement:
        table[1:] = -n * np.log(np.arange(1, size + 1))
    elif assumptions.sampling == "strong":
        # C(s, n) / C(s − 1, n) = s / (s − n), which keeps the digits that log-factorials lose.
        table[n + 1 :] = np.log1p(-n / np.arange(n + 1, size + 1)).cumsum()
        table[:n] = -np.inf
    table.flags.writeable = False
    return table


def likelihood(
    concept: Collection[Any],
    examples: Iterable[Any],
    *,
    sampling: str = "strong",
    replacement: bool = False,
) -> float:
    """P(examples | concept), which is 0 unless the concept holds them all.

    Args:
        concept: The members of the concept H.
        examples: The n items that were shown.
        sampling: `strong` if they are drawn from the concept, or `weak` if chosen apart from it.
        replacement: Whether an item can be drawn again, so that repeats count.

    Returns:
        1 / C(|H|, |D|) for the set D of examples, or |H|⁻ⁿ with replacement; 1 under weak sampling.

    Example:
        >>> from inducta import concepts
        >>> concepts.likelihood({2, 4, 8, 16}, [2, 4], replacement=True)
        0.0625
    """
    Assumptions(sampling, replacement).checked()
    for name, value in (("concept", concept), ("examples", examples)):
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise InputError(f"Give the {name} as a list or a set, not as {quote(value)}.")
    members, shown = set(concept), list(examples)
    if not members.issuperset(shown):
        return 0.0
    if sampling == "weak":
        return 1.0
    size = len(members)
    return 1 / (size ** len(shown) if replacement else math.comb(size, len(set(shown))))
