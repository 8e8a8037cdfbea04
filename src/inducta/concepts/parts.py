"""What a family of hypotheses must answer once it is laid over a domain."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any, NamedTuple, Protocol

import numpy as np

from inducta.concepts.domain import Domain
from inducta.concepts.sampling import Data

UNDERFLOW = 1e-30
"""A total of cached weights that is smaller may have lost terms, and is redone in logs."""


class Sums(NamedTuple):
    """Sums of prior × likelihood, in units of exp(`log_scale`) so that they cannot underflow."""

    log_scale: float
    total: float
    """Over all hypotheses."""
    profile: np.ndarray
    """Over those that hold each item."""


class Candidate(NamedTuple):
    """A hypothesis with its log(prior × likelihood)."""

    log_weight: float
    type: str
    name: str


class Part(Protocol):
    """Hypotheses that share a way of summing over them. Their priors add up to `mass`."""

    count: int
    mass: float

    def sums(self, data: Data, *, per_member: bool = False) -> Sums | None:
        """The sums, or None if they are 0. `per_member` divides each term by |h|."""

    def best(self, data: Data, n: int) -> list[Candidate]:
        """Candidates among which are the `n` most probable."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """The positions of the members of a hypothesis drawn from the prior."""

    def rows(self) -> Iterator[tuple[str, Set[Any], str, float]]:
        """The name, set, type and prior of each hypothesis."""


class WeightCache:
    """A part's prior × likelihood for each number of examples: `log_scale`, `finish(weights)`.

    In a small query the time goes on NumPy's calls rather than their arithmetic, and this saves
    half of them. Large queries gain nothing, and get None.
    """

    def __init__(self, log_prior: np.ndarray, sizes: np.ndarray, finish: Callable) -> None:
        self._log_prior, self._sizes, self._finish = log_prior, sizes, finish
        self._most_examples = 20 if len(sizes) <= 1000 else -1
        self._made: dict[Any, tuple[float, np.ndarray] | None] = {}

    def get(self, data: Data) -> tuple[float, np.ndarray] | None:
        n, assumptions = key = len(data.yes), data.assumptions
        if key not in self._made:
            if n > self._most_examples or assumptions.outlier_rate:
                return None
            log_weights = self._log_prior + data.log_likelihood_by_size()[self._sizes]
            log_scale = float(log_weights.max())
            made = (
                (log_scale, self._finish(np.exp(log_weights - log_scale)))
                if log_scale > -np.inf
                else None
            )
            self._made[key] = made
        return self._made[key]


def largest(values: np.ndarray, n: int) -> np.ndarray:
    """The positions of the `n` largest values, largest first; ties keep their order."""
    keep = np.arange(len(values))
    if len(values) > n:
        keep = keep[values >= np.partition(values, -n)[-n]]
    return keep[np.argsort(-values[keep], kind="stable")[:n]]


def pick(cumulative: np.ndarray, rng: np.random.Generator) -> int:
    """A position drawn in proportion to the steps of a cumulative sum."""
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))


class Members(Set[Any]):
    """The items in a slice or under a mask: equal to their `frozenset`, without its memory."""

    __slots__ = ("_domain", "_where")

    def __init__(self, domain: Domain, where: slice | np.ndarray) -> None:
        self._domain, self._where = domain, where

    def _items(self) -> Sequence[Any]:
        if isinstance(self._where, slice):
            return self._domain.items[self._where]
        return [self._domain.items[i] for i in self._where.nonzero()[0].tolist()]

    def __contains__(self, item: object) -> bool:
        return item in self._items()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __repr__(self) -> str:
        items = self._items()
        shown = items if len(items) <= 4 else [items[0], items[1], "…", items[-1]]
        return "{" + ", ".join(map(str, shown)) + "}"

    @classmethod
    def _from_iterable(cls, items: Any) -> Any:
        return frozenset(items)
