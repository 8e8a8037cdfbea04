"""Concepts composed by a grammar, enumerated level by level as packed bits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from inducta.checks import between, whole
from inducta.concepts import rules
from inducta.concepts.domain import MAX_ITEMS, Domain
from inducta.concepts.expressions import operand, phrase, rescaled
from inducta.concepts.families import Concept, Family, check_cells, masks_of, shares
from inducta.concepts.listed import SetTable
from inducta.concepts.objects import Objects
from inducta.concepts.parts import Part
from inducta.errors import InputError, quote

_JOINS = {"and": np.bitwise_and, "or": np.bitwise_or}
_MAX_WORDS = 20_000_000
"""The 64-bit words that one level may take before equal sets are merged."""


@dataclass(frozen=True)
class Grammar(Family):
    """Every set that up to `depth` operations make of the `primitives`.

        C → P | not C | C and P | C or P | C, plus k | C, minus k | C, times m

    An expression ends with probability `stop`. Otherwise it takes an operation in proportion to
    `operations`, and an operand at random. A set's prior is the sum over all the expressions that
    name it, scaled so that the sets with a member add up to the family's weight. Its name is its
    most probable expression among the shortest.

    Args:
        name: The `type` of these hypotheses in results.
        weight: The family's share of the prior, relative to the other families' weights.
        depth: The most operations in an expression.
        stop: The probability that an expression ends, at each step.
        primitives: Named sets or predicates. For numbers the default is Tenenbaum's 33 rules, which
            share 3/4 of the choice, and the ranges between round numbers.
        operations: Weights for `and`, `or`, `not`, `shift` and `multiple`; 1 where none is given.
            The last two need consecutive numbers.
        shifts: The k that may be added; a negative one is taken away. Predicates are also asked
            about the numbers just past the domain, so that "primes, minus 1" holds 100.
        multiples: The m that may multiply.

    Example:
        >>> from inducta import concepts
        >>> space = concepts.Space(range(1, 101), [concepts.Grammar(depth=1)])
        >>> space.observe([3, 7, 15, 31]).best(1)[0].name
        'powers of 2, minus 1'
    """

    name: str = "composed"
    _: KW_ONLY
    weight: float = 1.0
    primitives: Mapping[str, Concept] | None = None
    depth: int = 2
    stop: float = 0.6
    operations: Mapping[str, float] | None = None
    shifts: Sequence[int] = (1, -1, 2, -2, 3, -3)
    multiples: Sequence[int] = (2, 3, 5, 10)

    def build(self, domain: Domain, mass: float) -> Part:
        depth, stop = whole("depth", self.depth, 0, 6), between("stop", self.stop, 1e-6, 1)
        unary, binary = self._choices(domain)
        margin = depth * max([0, *(k for word, k, _ in unary if word == "minus")])
        if domain.size + margin > MAX_ITEMS:
            raise InputError(
                "This domain is too large for a grammar with shifts. Use a smaller one."
            )
        names, masks, prior = self._primitives(domain, margin)
        steps = [Step(word, k, p) for word, k, p in unary] + [
            Step(word, i, p * share) for word, p in binary for i, share in enumerate(prior.tolist())
        ]
        first = domain.items[0] if domain.consecutive else 0
        bits = _pack(masks)
        levels = [_merge(bits, stop * prior, stop * prior)]
        for _ in range(depth if stop < 1 else 0):
            levels.append(_grow(levels[-1], steps, 1 - stop, bits, masks.shape[1], first))

        # Sets that differ only past the domain are one hypothesis.
        inside = _pack(np.arange(masks.shape[1])[None] < domain.size)
        offsets = np.cumsum([0, *(len(level.mass) for level in levels)])
        every = _merge(
            np.concatenate([level.bits for level in levels]) & inside,
            np.concatenate([level.mass for level in levels]),
            np.concatenate([level.best / level.best.max() - d for d, level in enumerate(levels)]),
        )
        keep = np.flatnonzero(every.bits.any(axis=1))
        check_cells(len(keep), domain.size)
        sources, origins = every.source[keep], [level.source for level in levels]

        def label(row: int) -> tuple[str, str]:
            level = int(offsets.searchsorted(sources[row], side="right")) - 1
            position = int(sources[row] - offsets[level])
            taken: list[Step] = []
            for d in range(level, 0, -1):
                step, position = divmod(int(origins[d][position]), len(origins[d - 1]))
                taken.insert(0, steps[step])
            start = int(origins[0][position])
            if taken and taken[0].word in _JOINS and taken[0].k < start:
                start, taken[0] = taken[0].k, taken[0]._replace(k=start)
            words = [(w, operand(names[k]) if w in _JOINS else str(k)) for w, k, _ in taken]
            return self.name, phrase(operand(names[start]), words) if words else names[start]

        total = every.mass[keep]
        matrix = _unpack(every.bits[keep], domain.size)
        return SetTable(domain, matrix, mass * total / total.sum(), label)

    def _choices(self, domain: Domain) -> tuple[list[Step], list[tuple[str, float]]]:
        """The operations on one set, and the two on a pair, each with its probability."""
        shifts = _distinct("shifts", self.shifts, -1000, 1000)
        multiples = _distinct("multiples", self.multiples, 2, 1000)
        if 0 in shifts:
            raise InputError("A shift of 0 changes nothing. Remove it from shifts.")
        usable = {"and": 1, "or": 1, "not": 1, "shift": len(shifts), "multiple": len(multiples)}
        p = shares(usable, self.operations) * (np.array(list(usable.values())) > 0)
        if not domain.consecutive:
            p[3:] = 0
        if not p.any():
            raise InputError("No operation applies to this domain. Give and, or or not a weight.")
        both, either, negate, shift, multiple = (p / p.sum()).tolist()
        unary = [Step("not", 0, negate)]
        unary += [Step("plus" if k > 0 else "minus", abs(k), shift / len(shifts)) for k in shifts]
        unary += [Step("times", m, multiple / len(multiples)) for m in multiples]
        binary = [("and", both), ("or", either)]
        return [step for step in unary if step.p], [pair for pair in binary if pair[1]]

    def _primitives(self, domain: Domain, margin: int) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Their names, their masks over the domain and `margin` more numbers, and their shares."""
        wider = Domain(range(domain.items[0], domain.items[-1] + 1 + margin)) if margin else domain
        if self.primitives is not None:
            masks = masks_of(self.primitives, wider, self.name)
            matrix = np.array(list(masks.values()))
            if not matrix[:, : domain.size].any():
                raise InputError(f"No primitive of {quote(self.name)} has a member in the domain.")
            return [str(name) for name in masks], matrix, shares(masks, None)
        if isinstance(domain, Objects):
            raise InputError(
                'Use Formulas (in a file, kind = "formulas") to reach every concept of these '
                f"features, or give the grammar {quote(self.name)} primitives."
            )
        if not domain.numeric:
            raise InputError(
                f"The grammar {quote(self.name)} needs primitives: named sets of words."
            )
        x, low, high = wider.array, domain.items[0], domain.items[-1]
        masks = {k: m for k, m in rules.standard(x, endings=True).items() if m[: domain.size].any()}
        step = next(m * 10**e for e in range(17) for m in (1, 2, 5) if 10 * m * 10**e > high - low)
        ends = sorted({low, *range(-(-low // step) * step, high, step), high})
        spans = {
            f"between {a} and {b}": (a <= x) & (x <= b)
            for a in ends
            for b in ends
            if a < b and (a, b) != (low, high)
        }
        prior = np.array([3 / len(masks)] * len(masks) + [1 / len(spans) for _ in spans])
        return [*masks, *spans], np.array([*masks.values(), *spans.values()]), prior / prior.sum()


class Step(NamedTuple):
    """An operation with its number or the row of its primitive, and its probability."""

    word: str
    k: int
    p: float


class Level(NamedTuple):
    """Distinct sets, each with the summed probability of its expressions and the best of them."""

    bits: np.ndarray
    mass: np.ndarray
    best: np.ndarray
    source: np.ndarray


def _distinct(name: str, values: Sequence[int], low: int, high: int) -> list[int]:
    if not isinstance(values, list | tuple | range):
        raise InputError(f"{name} must be a list of whole numbers, not {quote(values)}.")
    return list(dict.fromkeys(whole(f"Each of {name}", value, low, high) for value in values))


def _pack(masks: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(masks), -(-masks.shape[1] // 64) * 8), dtype=np.uint8)
    packed[:, : -(-masks.shape[1] // 8)] = np.packbits(masks, axis=1)
    return packed.view(np.uint64)


def _unpack(bits: np.ndarray, size: int) -> np.ndarray:
    return np.unpackbits(bits.view(np.uint8), axis=1, count=size).view(bool)


def _grow(
    level: Level, steps: list[Step], go_on: float, primitives: np.ndarray, size: int, first: int
) -> Level:
    """Apply every step to every set. Equal sets have equal futures, so merging first is exact."""
    count, words = len(steps) * len(level.mass), level.bits.shape[1]
    if count * words > _MAX_WORDS:
        raise InputError(
            f"This depth needs {count:,} expressions, and the limit for this domain is "
            f"{_MAX_WORDS // words:,}. Lower the depth, or use fewer primitives or items."
        )
    grown = np.empty((len(steps), *level.bits.shape), dtype=np.uint64)
    masks = _unpack(level.bits, size)
    for out, (word, k, _) in zip(grown, steps, strict=True):
        if word in _JOINS:
            _JOINS[word](level.bits, primitives[k], out=out)
        else:
            out[:] = _pack(~masks if word == "not" else rescaled(masks, first, word, k))
    p = go_on * np.array([step.p for step in steps])[:, None]
    return _merge(grown.reshape(count, words), (p * level.mass).ravel(), (p * level.best).ravel())


def _merge(bits: np.ndarray, mass: np.ndarray, best: np.ndarray) -> Level:
    """One row for each distinct set. `source` is its best row, or the first of its best."""
    order, starts = _groups(bits)
    ranked = best[order]
    highest = np.maximum.reduceat(ranked, starts)
    tied = ranked >= np.repeat(highest - 1e-12 * abs(highest), np.diff(starts, append=len(order)))
    source = np.minimum.reduceat(np.where(tied, order, len(order)), starts)
    by_source = np.argsort(source)
    total = np.add.reduceat(mass[order], starts)[by_source]
    return Level(bits[source[by_source]], total, highest[by_source], source[by_source])


def _groups(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that puts equal rows together, and where each group starts in it."""
    for salt in range(1, 100):
        key = np.full(len(bits), salt, dtype=np.uint64)
        for column in bits.T:
            key ^= column
            for _ in range(2):
                key *= np.uint64(0x9E3779B97F4A7C15)
                key ^= key >> np.uint64(32)
        order = np.argsort(key)
        rows, key = bits.take(order, axis=0), key[order]
        new = key[1:] != key[:-1]
        if not ((rows[1:] != rows[:-1]) & ~new[:, None]).any():  # no two sets share a hash
            break
    return order, np.concatenate([[0], new.nonzero()[0] + 1])
