"""The small language that names concepts: `odd and between 20 and 40`, `powers of 2, minus 1`.

The grammar writes its names in it and concept files are read in it. It is parsed, never run.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from inducta.concepts import rules
from inducta.concepts.domain import Domain, fold
from inducta.errors import InputError, quote

_TOKEN = re.compile(r'"[^"]*"|[(),]|[^\s(),"]+|"')
_NUMBER = re.compile(r"-?[0-9]{1,15}")
_ENDS = re.compile(r"([0-9]+)-([0-9]+)")
_ARITHMETIC = ("plus", "minus", "times")
_RESERVED = {"and", "or", "not", "(", ")", ",", *_ARITHMETIC}
_MAX_TOKENS, _MAX_WORK = 200, 1e9

Rule = Callable[[np.ndarray], np.ndarray]
"""Which of an array of items belong to a concept."""


def operand(name: str) -> str:
    """A primitive's name, in quotes if it could be taken for an expression."""
    plain = re.fullmatch(r"between -?\d+ and -?\d+", name)
    return name if plain or _RESERVED.isdisjoint(_TOKEN.findall(fold(name))) else f'"{name}"'


def phrase(start: str, steps: Sequence[tuple[str, str]]) -> str:
    """The name of a primitive after some operations, each a word with its operand."""
    text, last = start, ""
    for word, other in steps:
        if word in _ARITHMETIC:
            text = f"({text})" if last in ("and", "or") else text
            text = f"{text}, {word} {other}"
        elif word == "not":
            text = f"not ({text})" if last else f"not {text}"
        else:
            text = f"({text})" if last not in ("", word) else text
            text = f"{text} {word} {other}"
        last = word
    return text


def rescaled(masks: np.ndarray, first: int, word: str, k: int) -> np.ndarray:
    """Sets of consecutive numbers from `first`, one in each row, plus, minus or times k."""
    source, whole = _source(np.arange(masks.shape[1]) + first, word, k)
    position = source - first
    known = whole & (position >= 0) & (position < masks.shape[1])
    return masks.take(position, axis=1, mode="clip") & known


def _source(x: np.ndarray, word: str, k: int) -> tuple[np.ndarray, Any]:
    """The number that an operation turns into each x, and whether there is one."""
    if word == "times":
        return x // k, rules.multiples(x, k)
    return x - k if word == "plus" else x + k, True


class Expression(NamedTuple):
    """A parsed concept, which tests a whole array of items at once."""

    rule: Rule


class Language:
    """Reads expressions over one domain, and remembers the concepts that have been named."""

    def __init__(self, domain: Domain) -> None:
        self.domain, self._work = domain, 0.0
        self._names: dict[str, Rule] = {}
        for name, mask in domain.concepts():
            self.define(name, mask)

    def define(self, name: str, mask: np.ndarray) -> Expression:
        """Let later expressions use a set of the domain's items by its name."""
        items = self.domain.array

        def rule(x: np.ndarray) -> np.ndarray:
            return mask if np.array_equal(x, items) else np.isin(x, items[mask])

        self._charge(1)
        self._names[_key(_TOKEN.findall(fold(name)))] = rule
        return Expression(rule)

    def knows(self, name: str) -> bool:
        """Whether a concept has this name, in any letter case."""
        return _key(_TOKEN.findall(fold(name))) in self._names

    def parse(self, text: str) -> Expression:
        """Read an expression. `not` binds first, then `and`, then `or`, then arithmetic."""
        tokens = _TOKEN.findall(fold(text))
        if len(tokens) > _MAX_TOKENS:
            raise InputError(f"An expression has at most {_MAX_TOKENS} words. Name parts of it.")
        reader = _Reader(tokens, self.domain, self._names)
        rule = reader.arithmetic()
        if reader.peek():
            raise InputError(f"Expected and, or, plus, minus or times at {quote(reader.peek())}.")
        self._charge(reader.cost)
        return Expression(rule)

    def _charge(self, passes: int) -> None:
        self._work += passes * self.domain.size
        if self._work > _MAX_WORK:
            raise InputError("There are too many concepts for a domain this large. Remove some.")


def _key(tokens: Sequence[str]) -> str:
    return re.sub(" ?= ?", "=", " ".join(tokens))


class _Reader:
    """Recursive descent over the tokens of one expression."""

    def __init__(self, tokens: list[str], domain: Domain, names: Mapping[str, Rule]) -> None:
        self.tokens, self.domain, self.names = tokens, domain, names
        self.at, self.nesting, self.cost = 0, 0, len(tokens) // 2 + 1

    def peek(self) -> str:
        return self.tokens[self.at] if self.at < len(self.tokens) else ""

    def take(self, *words: str) -> bool:
        found = tuple(self.tokens[self.at : self.at + len(words)]) == words
        if found:
            self.at += len(words)
        return found

    def word(self) -> str:
        if not (word := self.peek()):
            raise InputError(f"Something is missing at the end of {quote(_key(self.tokens))}.")
        self.at += 1
        return word.strip('"')

    def number(self, low: int = -(10**15), high: int = 10**15) -> int:
        before, word = self.tokens[self.at - 1], self.word()
        if not self.domain.numeric:
            raise InputError(f"{quote(f'{before} {word}')} needs a domain of numbers.")
        if not (_NUMBER.fullmatch(word) and low <= int(word) <= high):
            least = f" from {low} to {high:,}" if low >= 0 else ""
            raise InputError(f"Expected a whole number{least} after {before!r}, not {quote(word)}.")
        return int(word)

    def arithmetic(self) -> Rule:
        rule = self.joined("or")
        while word := next((w for w in _ARITHMETIC if self.take(",", w) or self.take(w)), ""):
            rule = self._moved(rule, word, self.number(1, 1_000_000))
        return rule

    def _moved(self, rule: Rule, word: str, k: int) -> Rule:
        lowest = self.domain.items[0]

        def moved(x: np.ndarray) -> np.ndarray:
            source, whole = _source(x, word, k)
            return rule(source) & whole & (source >= lowest)

        return moved

    def joined(self, word: str) -> Rule:
        parts: list[Rule] = []
        while not parts or self.take(word):
            parts.append(self.joined("and") if word == "or" else self.term())
        join = np.logical_or if word == "or" else np.logical_and
        return parts[0] if len(parts) == 1 else lambda x: join.reduce([part(x) for part in parts])

    def term(self) -> Rule:
        if self.take("not"):
            inner = self.term()
            return lambda x: ~inner(x)
        if not self.take("("):
            return self.named() or self.built_in()
        self.nesting += 1
        if self.nesting > 30:
            raise InputError("Brackets nest at most 30 deep.")
        rule = self.arithmetic()
        if not self.take(")"):
            raise InputError(f"A closing bracket is missing in {quote(_key(self.tokens))}.")
        self.nesting -= 1
        return rule

    def named(self) -> Rule | None:
        """A concept defined earlier: in quotes, or else all the words up to the next operation."""
        end = self.at
        while end < len(self.tokens) and self.tokens[end] not in _RESERVED:
            end += 1
        known = self.names.get(_key(_TOKEN.findall(_key(self.tokens[self.at : end]).strip('"'))))
        if known is None or end == self.at:
            return None
        self.at = end
        return known

    def built_in(self) -> Rule:
        if self.take("everything"):
            return lambda x: np.ones(len(x), dtype=bool)
        if self.take("starts", "with"):
            return self._spelled(np.strings.startswith)
        if self.take("contains"):
            return self._spelled(lambda words, part: np.strings.find(words, part) >= 0)
        if self.take("ends", "in") or self.take("ends", "with"):
            if self.domain.numeric and re.fullmatch("[0-9]{1,15}", digits := self.peek()):
                self.at += 1
                return lambda x: rules.ends_in(x, digits)
            return self._spelled(np.strings.endswith)
        if self.take("multiples", "of"):
            factor = self.number(1)
            return lambda x: rules.multiples(x, factor)
        if self.take("powers", "of"):
            base = self.number(2)
            return lambda x: rules.powers(x, base)
        if self.take("between"):
            low = self.number()
            if not self.take("and"):
                raise InputError(f"Write 'between {low} and' another number.")
            high = self.number()
            return lambda x: (min(low, high) <= x) & (x <= max(low, high))
        word = self.word()
        if word in ("range", "decade") and (ends := _ENDS.fullmatch(self.peek())):
            self.tokens[self.at : self.at + 1] = ["between", ends[1], "and", ends[2]]
            return self.built_in()
        if self.domain.numeric and word in rules.NAMED:
            self.take("numbers")
            rule = rules.NAMED[word]
            if self.peek() != "between":
                return rule
            span = self.built_in()
            return lambda x: rule(x) & span(x)
        rule_like = "'primes' or 'multiples of 3'" if self.domain.numeric else "'starts with c'"
        value = next((quote(name) for name, _ in self.domain.concepts()), None)
        raise InputError(
            f"Unknown concept {quote(word)}. Use a rule such as {value or rule_like}. "
            "A file may also use a concept named earlier, or list members in [square brackets]."
        )

    def _spelled(self, test: Callable[[np.ndarray, str], np.ndarray]) -> Rule:
        part = self.word()
        self.cost += 20
        return lambda x: test(x.astype(np.dtypes.StringDType()), part)
