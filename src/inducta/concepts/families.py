"""The families that a hypothesis space is made of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from inducta.checks import between
from inducta.concepts import rules
from inducta.concepts.domain import Domain
from inducta.concepts.expressions import Expression, Language
from inducta.concepts.listed import SetTable, SpanTable
from inducta.concepts.objects import Objects
from inducta.concepts.parts import Part
from inducta.concepts.ranges import RangeSums, span_name
from inducta.errors import InputError, quote

Concept = Iterable[Any] | Callable[[Any], Any] | str | Expression
"""The members of a concept, a predicate on an item, or an expression such as "odd and primes".

A predicate on an object gets a dictionary of its values.
"""

MAX_CELLS = 300_000_000
MAX_WEIGHT = 1e100


class Family(ABC):
    """Hypotheses that share a name (the `type` in results) and a prior `weight`."""

    name: str
    weight: float

    @abstractmethod
    def build(self, domain: Domain, mass: float) -> Part:
        """Lay the hypotheses over a domain, with priors that add up to `mass`."""


@dataclass(frozen=True)
class Sets(Family):
    """Named concepts, each a collection of items, a predicate, or an expression in words.

    Args:
        name: The `type` of these hypotheses in results.
        weight: The family's share of the prior, relative to the other families' weights.
        concepts: Each concept, by its name.
        weights: The concepts' shares of the family's weight; 1 where none is given.

    Example:
        >>> from inducta import concepts
        >>> mine = concepts.Sets("mine", {"small": [1, 2], "big": lambda x: x > 6, "odd": "odd"})
        >>> concepts.Space(range(1, 10), [mine]).observe([7, 8]).best(1)[0].name
        'big'
    """

    name: str
    concepts: Mapping[str, Concept]
    _: KW_ONLY
    weight: float = 1.0
    weights: Mapping[str, float] | None = None

    def build(self, domain: Domain, mass: float) -> Part:
        masks = masks_of(self.concepts, domain, self.name)
        return set_table(self.name, masks, domain, mass * shares(masks, self.weights))


@dataclass(frozen=True)
class Ranges(Family):
    """Every run of neighbouring items in the domain's order. They are never listed.

    Args:
        name: The `type` of these hypotheses in results.
        weight: The family's share of the prior, relative to the other families' weights.
        size_scale: σ in a prior ∝ |h| exp(−|h|/σ). Without it, all ranges are equally likely.

    Example:
        >>> from inducta import concepts
        >>> concepts.Space(range(1, 101), [concepts.Ranges()]).observe([16, 23]).best(1)[0].name
        'range 16-23'
    """

    name: str = "interval"
    _: KW_ONLY
    weight: float = 1.0
    size_scale: float | None = None

    def build(self, domain: Domain, mass: float) -> Part:
        scale = (
            None if self.size_scale is None else between("size_scale", self.size_scale, 0.01, 1e9)
        )
        return RangeSums(domain, self.name, mass, scale)


@dataclass(frozen=True)
class Rules(Family):
    """The number game's rules that have a member in the domain, with equal priors.

    Even, odd, squares, cubes, primes, multiples of 3 to 12, and powers of 2 to 10.

    Args:
        name: The `type` of these hypotheses in results.
        weight: The family's share of the prior, relative to the other families' weights.
        endings: Whether to add the numbers that end in 1, in 2, …, in 9.

    Example:
        >>> from inducta import concepts
        >>> len(concepts.Space(range(1, 101), [concepts.Rules()]))
        33
    """

    name: str = "mathematical"
    _: KW_ONLY
    weight: float = 1.0
    endings: bool = True

    def build(self, domain: Domain, mass: float) -> Part:
        if not domain.numeric:
            raise InputError(
                f"The number game's rules need numbers, and the domain holds {domain}."
            )
        masks = rules.standard(domain.array, endings=self.endings)
        masks = {name: mask for name, mask in masks.items() if mask.any()}
        return set_table(self.name, masks, domain, mass * shares(masks, None))


@dataclass(frozen=True)
class Decades(Family):
    """The homework's 1-10, 10-20, 20-30, …, with equal priors. The last may be cut short."""

    name: str = "interval"
    weight: float = 1.0

    def build(self, domain: Domain, mass: float) -> Part:
        tens = np.arange(0, domain.size, 10)
        first, last = ends = np.array(
            [np.maximum(tens - 1, 0), np.minimum(tens + 9, domain.size - 1)]
        )
        prior = np.full(len(tens), mass / len(tens))

        def label(row: int) -> tuple[str, str]:
            return self.name, span_name("decade", domain, first[row], last[row])

        if domain.size > 1000:
            return SpanTable(domain, ends, prior, label)
        x = np.arange(domain.size)
        return SetTable(domain, (first[:, None] <= x) & (x <= last[:, None]), prior, label)


def mask_of(concept: Concept, domain: Domain) -> np.ndarray:
    """Which items a concept holds."""
    if isinstance(concept, str):
        concept = Language(domain).parse(concept)
    if isinstance(concept, Expression):
        return concept.rule(domain.array)
    if callable(concept):
        given = map(domain.values, domain.items) if isinstance(domain, Objects) else domain.items
        return np.fromiter((bool(concept(item)) for item in given), bool, domain.size)
    mask = np.zeros(domain.size, dtype=bool)
    mask[domain.positions(concept)] = True
    return mask


def masks_of(concepts: Mapping[str, Concept], domain: Domain, family: str) -> dict[str, np.ndarray]:
    """The mask of each named concept, none of which may be empty."""
    if not isinstance(concepts, Mapping) or not concepts:
        raise InputError(f"The family {quote(family)} needs concepts: names with their members.")
    check_cells(len(concepts), domain.size)
    masks = {}
    for name, concept in concepts.items():
        try:
            masks[name] = mask_of(concept, domain)
        except InputError as error:
            raise InputError(f"In the concept {quote(name)}: {error}") from None
        if not masks[name].any():
            raise InputError(f"The concept {quote(name)} has no member. Give it one, or remove it.")
    return masks


def check_cells(concepts: int, items: int) -> None:
    """Refuse a table of concepts that would not fit in memory."""
    if concepts * items > MAX_CELLS:
        raise InputError(
            f"{concepts:,} concepts × {items:,} items is past the limit of {MAX_CELLS:,}. "
            "Use fewer concepts or a smaller domain."
        )


def shares(names: Mapping[str, Any], weights: Mapping[str, float] | None) -> np.ndarray:
    """Each name's share of the whole. A name without a weight has weight 1."""
    weights = {} if weights is None else weights
    if not isinstance(weights, Mapping):
        raise InputError(f"Weights are names with a number each, not {quote(weights)}.")
    for name in weights:
        if name not in names:
            raise InputError(f"There is a weight for {quote(name)}, but nothing of that name.")
    return normalized((name, weights.get(name, 1)) for name in names)


def normalized(weights: Iterable[tuple[str, Any]]) -> np.ndarray:
    """Named weights, checked and scaled to add up to 1."""
    values = np.array([between(f"The weight of {quote(k)}", v, 0, MAX_WEIGHT) for k, v in weights])
    if not values.sum():
        raise InputError("Every weight is 0. Give at least one a weight above 0.")
    return values / values.sum()


def set_table(kind: str, masks: Mapping[str, Any], domain: Domain, prior: np.ndarray) -> SetTable:
    names = [str(name) for name in masks]
    return SetTable(domain, np.array(list(masks.values())), prior, lambda row: (kind, names[row]))
