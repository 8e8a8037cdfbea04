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

    def log_likelihood(self, sizes: Any, held: Any, denied: Any) -> np.ndarray:
        """With outliers: log P(data | h) if h holds `held` examples and `denied` negative ones.

        An outlier has nothing to do with the concept: a drawn example comes from the whole domain,
        and a label is the toss of a coin.
        """
        n, ε = len(self.yes), self.assumptions.outlier_rate
        if (n + 1) * self.size <= _MAX_TABLE:
            fit = _by_held_and_size(self.assumptions, n, self.size).take(
                held * self.size + sizes - 1
            )
        else:
            fit = _with_outliers(self.assumptions, n, self.size, sizes, held)
        return fit + _labels(ε, len(self.no) - denied, denied) if self.no else fit


def _labels(ε: float, right: Any, wrong: Any) -> Any:
    return right * math.log1p(-ε / 2) + wrong * (math.log(ε) - math.log(2))


def _with_outliers(assumptions: Assumptions, n: int, N: int, sizes: Any, held: Any) -> np.ndarray:
    sampling, replacement, ε = assumptions
    if sampling == "weak":
        return _labels(ε, held, n - held) + np.zeros(np.shape(sizes))
    if replacement:
        return held * np.log((1 - ε) / sizes + ε / N) + (n - held) * (math.log(ε) - math.log(N))
    # j ~ Binomial(n, 1 − ε) examples come from h and the others from the items that are left:
    # Σ_j Binomial(j) C(held, j) / (C(|h|, j) C(N − j, n − j)), summed by Horner's rule.
    total = np.zeros(np.broadcast(sizes, held).shape)
    odds = math.log1p(-ε) - math.log(ε)
    with np.errstate(divide="ignore"):
        for j in reversed(range(int(np.max(held, initial=0)))):
            ratio = np.maximum(held - j, 0) / np.maximum(sizes - j, 1) * ((N - j) / (j + 1))
            total = np.logaddexp(0, total + np.log(ratio) + odds)
    return total + n * math.log(ε) - math.log(math.comb(N, n))


@lru_cache(maxsize=64)
def _by_held_and_size(assumptions: Assumptions, n: int, size: int) -> np.ndarray:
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

    By default the examples are a set D drawn without replacement: 1 / C(|H|, |D|). With
    `replacement=True` it is |H|⁻ⁿ and repeats count. Under weak sampling it is 1.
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
