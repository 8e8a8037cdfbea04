"""Every concept that and, or and not can make, with its shortest formula.

Items that no primitive tells apart form an *atom*, and a concept is a set of atoms, kept as the
bits of one number. Level k lists the concepts whose shortest formula names k primitives.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cache
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from inducta.checks import between, whole
from inducta.concepts.domain import Domain
from inducta.concepts.expressions import operand
from inducta.concepts.families import Concept, Family, check_cells, masks_of
from inducta.concepts.listed import SetTable
from inducta.concepts.objects import Objects
from inducta.concepts.parts import Part
from inducta.errors import InputError, quote

MAX_EXACT, MAX_ATOMS = 20, 64
_MAX_PAIRS = 10_000_000


@dataclass(frozen=True)
class Formulas(Family):
    """Every concept that `and`, `or` and `not` make of the objects' features.

        C → P | not C | C and C | C or C,        P(h) ∝ exp(−simplicity × length(h))

    A concept's length is the number of primitives P in its shortest formula: its Boolean
    complexity. It is named by such a formula. All concepts are reached on up to 20 objects that
    differ: 255 for three binary features, and 65,535 for four. Up to 64 need a `max_length`.

    Args:
        name: The `type` of these hypotheses in results.
        weight: The family's share of the prior, relative to the other families' weights.
        simplicity: What each primitive costs in log prior. At 0 all concepts are equally likely.
        max_length: Leave out the concepts that need a longer formula.
        primitives: Named sets or predicates to use in place of the features' values. A domain of
            numbers or words needs them.

    Example:
        >>> from inducta import concepts
        >>> space = concepts.Space(concepts.Objects(["a", "b"]), [concepts.Formulas()])
        >>> len(space)
        15
        >>> space.observe("01 10", negatives="00 11").best(1)[0].name
        '(a and not b) or (not a and b)'
    """

    name: str = "formula"
    _: KW_ONLY
    weight: float = 1.0
    simplicity: float = 1.0
    max_length: int | None = None
    primitives: Mapping[str, Concept] | None = None

    def build(self, domain: Domain, mass: float) -> Part:
        simplicity = between("simplicity", self.simplicity, 0, 20)
        longest = None if self.max_length is None else whole("max_length", self.max_length, 1, 100)
        if self.primitives is not None:
            masks = masks_of(self.primitives, domain, self.name)
        elif isinstance(domain, Objects):
            masks = domain.primitives()
        else:
            raise InputError(
                f"The formulas {quote(self.name)} need objects with features, or primitives."
            )
        patterns, atom_of = np.unique(np.array([*masks.values()]), axis=1, return_inverse=True)
        atoms = patterns.shape[1]
        if atoms > (MAX_EXACT if longest is None else MAX_ATOMS):
            raise InputError(
                f"{atoms:,} objects differ here. Formulas reach every concept of up to {MAX_EXACT} "
                f"(four binary features make 16), and with a max_length, such as 4, up to "
                f"{MAX_ATOMS}."
            )
        primitives = [sum(1 << int(i) for i in row.nonzero()[0]) for row in patterns]
        levels = list(islice(by_length(primitives, atoms), longest))
        sets = np.concatenate(levels)
        lengths = np.repeat(np.arange(len(levels)), [len(level) for level in levels]) + 1
        sets, lengths = sets[sets > 0], lengths[sets > 0]
        check_cells(len(sets), domain.size)
        bits = np.unpackbits(
            sets.astype("<u8")[:, None].view(np.uint8), axis=1, count=atoms, bitorder="little"
        )
        prior = np.exp(-simplicity * lengths)
        names = _Names(dict(zip(map(str, masks), primitives, strict=True)), levels, atoms)

        def label(row: int) -> tuple[str, str]:
            return self.name, names.of(int(sets[row]), int(lengths[row]))

        matrix = bits.view(bool).take(atom_of.ravel(), axis=1)
        return SetTable(domain, matrix, mass * prior / prior.sum(), label)


def by_length(primitives: list[int], atoms: int) -> Iterator[np.ndarray]:
    """The sets of length 1, 2, …, until all have been reached.

    A set of length k is the `and` of two whose lengths add up to k. By De Morgan's laws, `not`
    costs nothing, and the sets made by `or` are the complements of those made by `and`.
    """
    everything = np.uint64(2**atoms - 1)
    levels: list[np.ndarray] = []
    supersets: list[np.ndarray] = []
    known, found = np.empty(0, np.uint64), np.array(primitives, np.uint64)
    for length in count(2):
        both = np.sort(np.concatenate([found, found ^ everything]))
        distinct = np.concatenate([both[:1], both[1:][both[1:] != both[:-1]]])
        levels.append(distinct[np.isin(distinct, known, assume_unique=True, invert=True)])
        known = np.concatenate([known, levels[-1]])
        yield levels[-1]
        if len(known) == 2**atoms:
            return
        splits = [(i, length - 2 - i) for i in range(length // 2)]
        if atoms <= MAX_EXACT:
            # The pairs whose `and` contains a set are the pairs of its supersets.
            supersets.append(_zeta(np.bincount(levels[-1].astype(int), minlength=2**atoms), 1))
            pairs = sum(supersets[i] * supersets[j] for i, j in splits)
            found = _zeta(np.asarray(pairs), -1).nonzero()[0].astype(np.uint64)
        elif sum(len(levels[i]) * len(levels[j]) for i, j in splits) <= _MAX_PAIRS:
            found = np.concatenate([(levels[i][:, None] & levels[j]).ravel() for i, j in splits])
        else:
            raise InputError(
                f"These objects have too many formulas of length {length}. "
                f"Give a max_length of at most {length - 1}."
            )


def _zeta(counts: np.ndarray, sign: int) -> np.ndarray:
    """In place, sum over each set's supersets. `sign` −1 undoes that (the Möbius transform)."""
    combine = np.add if sign > 0 else np.subtract
    for bit in range(len(counts).bit_length() - 1):
        halves = counts.reshape(-1, 2, 1 << bit)
        combine(halves[:, 0], halves[:, 1], out=halves[:, 0])
    return counts


class _Formula(NamedTuple):
    """A primitive or its negation, or `terms` joined by `operator`. They sort by `order`."""

    order: tuple[int, ...]
    text: str
    operator: str = ""
    terms: tuple[_Formula, ...] = ()


class _Names:
    """Finds a shortest formula for a set when its name is asked for."""

    def __init__(self, primitives: dict[str, int], levels: list[np.ndarray], atoms: int) -> None:
        self.levels, self.everything = levels, 2**atoms - 1
        self.literals: dict[int, _Formula] = {}
        for negated, prefix in enumerate(["", "not "]):
            for i, (name, bits) in enumerate(primitives.items()):
                literal = _Formula((2 * i + negated,), prefix + operand(name))
                self.literals.setdefault(bits ^ self.everything if negated else bits, literal)
        self.formula = cache(self._formula)

    def of(self, bits: int, length: int) -> str:
        return "everything" if bits == self.everything else self.formula(bits, length).text

    def _formula(self, bits: int, length: int) -> _Formula:
        if length == 1:
            return self.literals[bits]
        operator, parts = next(self._splits(bits, length))
        terms: list[_Formula] = []
        for part in (self.formula(*part) for part in parts):
            terms += part.terms if part.operator == operator else [part]
        terms.sort()
        text = f" {operator} ".join(f"({t.text})" if t.operator else t.text for t in terms)
        return _Formula(tuple(i for t in terms for i in t.order), text, operator, tuple(terms))

    def _splits(self, bits: int, length: int) -> Iterator[tuple[str, list[tuple[int, int]]]]:
        """Ways to make a set of two shorter ones, each with its length."""
        for operator, join in (("or", np.bitwise_or), ("and", np.bitwise_and)):
            for i in range(1, length // 2 + 1):
                left, right = self.levels[i - 1], self.levels[length - i - 1]
                if len(left := left[join(left, bits) == bits]):
                    right = right[join(right, bits) == bits]
                    a, b = (join(left[:, None], right) == bits).nonzero()
                    if len(a):
                        yield operator, [(int(left[a[0]]), i), (int(right[b[0]]), length - i)]
