"""Domains of objects that have named features."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from inducta.concepts.domain import SEPARATORS, WRAPPING, Domain, fold
from inducta.errors import InputError, quote

MAX_OBJECTS = 100_000
_YES_NO = ["0", "1"]


class Objects(Domain):
    """A domain of objects, each of which has one value of every feature.

    An object is named by its values: `"large black circle"`, or `"010"` if all are single digits.
    A value that is a number, or that two features share, is written with its feature: `legs=4`.
    Wherever an object is asked for, its values may come in any order, or as a dictionary or a
    tuple. Each value is also a concept, and so is the name of a yes-or-no feature.

    Args:
        features: Each feature's values, which are words or whole numbers. A plain list of names
            makes yes-or-no features, with the values 0 and 1.
        named: The objects, each under a name of its own with its values. By default there is one
            for every combination.

    Example:
        >>> from inducta import concepts
        >>> shapes = concepts.Objects({"fill": ["black", "white"], "shape": ["circle", "square"]})
        >>> shapes.items
        ('black circle', 'black square', 'white circle', 'white square')
        >>> concepts.Objects(["fur", "flies"], named={"bat": (1, 1), "dog": (1, 0)}).items
        ('bat', 'dog')
    """

    def __init__(
        self,
        features: Mapping[str, Sequence[Any]] | Sequence[str],
        *,
        named: Mapping[str, Any] | None = None,
    ) -> None:
        self.features = _features(features)
        self._values = [[fold(value) for value in values] for values in self.features.values()]
        self._digits = all(re.fullmatch("[0-9]", v) for values in self._values for v in values)
        uses = Counter([*map(fold, self.features), *(v for each in self._values for v in each)])
        self._words = [
            [v if uses[fold(v)] == 1 and re.search(r"[^\d-]", v) else f"{name}={v}" for v in values]
            for name, values in self.features.items()
        ]
        if named is None:
            sizes = [len(values) for values in self._values]
            if math.prod(sizes) > MAX_OBJECTS:
                raise InputError(
                    f"These features make over {MAX_OBJECTS:,} objects, which is the limit. "
                    "Use fewer, or name the objects that you need."
                )
            codes = list(product(*map(range, sizes)))
            super().__init__([self._name(row) for row in codes])
        elif isinstance(named, Mapping):
            super().__init__(list(named))
            codes = [self._named(name, description) for name, description in named.items()]
        else:
            raise InputError(f"The objects are names with their values, not {quote(named)}.")
        self._codes = np.array(codes)

    def __repr__(self) -> str:
        return f"{self.size:,} objects with the features {', '.join(self.features)}"

    __str__ = __repr__

    def values(self, item: Any) -> dict[str, Any]:
        """An object's value of each feature."""
        row = self._codes[self.position(item)].tolist()
        texts = [values[code] for values, code in zip(self.features.values(), row, strict=True)]
        return {
            name: int(text) if re.fullmatch("0|-?[1-9][0-9]*", text) else text
            for name, text in zip(self.features, texts, strict=True)
        }

    def primitives(self) -> dict[str, np.ndarray]:
        """Which objects have each value. A yes-or-no feature stands for its value 1."""
        masks: dict[str, np.ndarray] = {}
        for column, (name, values) in enumerate(self.features.items()):
            yes_no = sorted(values) == _YES_NO
            words = {values.index("1"): name} if yes_no else dict(enumerate(self._words[column]))
            masks |= {word: self._codes[:, column] == code for code, word in words.items()}
        return masks

    def concepts(self) -> Iterator[tuple[str, np.ndarray]]:
        yield from self.primitives().items()
        for column, (name, values) in enumerate(self.features.items()):
            for code, value in enumerate(values):
                yield f"{name}={value}", self._codes[:, column] == code

    def is_item(self, value: Any) -> bool:
        if isinstance(value, tuple | list | np.ndarray) and len(value) == len(self._values) > 1:
            return all(
                _is_value(v) and fold(_text(v)) in known
                for v, known in zip(value, self._values, strict=True)
            )
        return isinstance(value, Mapping) or super().is_item(value)

    def positions(self, examples: Any) -> list[int]:
        if not isinstance(examples, str) and self.is_item(examples):
            return [self.position(examples)]
        return super().positions(examples)

    def position(self, item: Any) -> int:
        if isinstance(item, str):
            known = fold(item) in self._positions
            if known or not any(word in self._vocabulary for word in _split_words(item)):
                return super().position(item)
        found = self._by_codes.get(self._parse(item), [])
        if len(found) != 1:
            names = ", ".join(self.items[position] for position in found[:8])
            remedy = f"Name one of: {names}." if found else "Check its values."
            raise InputError(f"{len(found) or 'No'} objects are {quote(item)}. {remedy}")
        return found[0]

    def _split(self, text: str) -> list[str]:
        found: list[str] = []
        for piece in re.split(SEPARATORS, text.strip(WRAPPING)):
            names = super()._split(piece)
            found += names if all(fold(name) in self._positions for name in names) else [piece]
        return [item.strip(WRAPPING) for item in found]

    def _name(self, row: Sequence[int]) -> str:
        words, link = (self._values, "") if self._digits else (self._words, " ")
        return link.join(values[code] for values, code in zip(words, row, strict=True))

    def _named(self, name: str, description: Any) -> tuple[int, ...]:
        try:
            return self._parse(description)
        except InputError as error:
            raise InputError(f"In the object {quote(name)}: {error}") from None

    @cached_property
    def _by_codes(self) -> dict[tuple[int, ...], list[int]]:
        positions: dict[tuple[int, ...], list[int]] = {}
        for position, row in enumerate(self._codes.tolist()):
            positions.setdefault(tuple(row), []).append(position)
        return positions

    @cached_property
    def _vocabulary(self) -> dict[str, tuple[str, str]]:
        """The feature and value that each way of writing a value stands for."""
        return {
            fold(text): (name, value)
            for (name, values), words in zip(self.features.items(), self._words, strict=True)
            for value, word in zip(values, words, strict=True)
            for text in (word, f"{name}={value}")
        }

    def _parse(self, item: Any) -> tuple[int, ...]:
        """The position of each of an object's values among those of its feature."""
        example = f"Give every value, as in {quote(self._name([0] * len(self._values)))}."
        if isinstance(item, Mapping):
            given = dict(item)
        elif isinstance(item, str) and not (self._digits and item.isdigit()):
            given = self._read(item)
        elif isinstance(item, str | tuple | list | np.ndarray) and len(item) == len(self._values):
            given = dict(zip(self.features, item, strict=True))
        else:
            raise InputError(f"{quote(item)} is not an object. {example}")
        for name in given:
            if name not in self.features:
                raise InputError(f"{quote(name)} is not a feature: {', '.join(self.features)}.")
        row = []
        for (name, shown), values in zip(self.features.items(), self._values, strict=True):
            if name not in given:
                raise InputError(f"{quote(item)} has no value for {name}. {example}")
            if not _is_value(given[name]) or fold(_text(given[name])) not in values:
                raise InputError(f"{name} is {' or '.join(shown[:12])}, not {quote(given[name])}.")
            row.append(values.index(fold(_text(given[name]))))
        return tuple(row)

    def _read(self, text: str) -> dict[str, str]:
        words, at, given = _split_words(text), 0, {}
        while at < len(words):
            # A value may have spaces in it, so the longest run of words that is one is taken.
            runs = (words[at:end] for end in range(min(at + 12, len(words)), at, -1))
            run = next((run for run in runs if " ".join(run) in self._vocabulary), None)
            if run is None:
                known = ", ".join([word for each in self._words for word in each][:20])
                raise InputError(f"{quote(words[at])} is not one of the values: {known}.")
            name, value = self._vocabulary[" ".join(run)]
            if name in given:
                raise InputError(f"{quote(text)} gives {name} twice. Put a comma between objects.")
            given[name], at = value, at + len(run)
        return given


def _split_words(text: str) -> list[str]:
    return re.sub(" ?= ?", "=", fold(text)).split()


def _is_value(value: Any) -> bool:
    if isinstance(value, float):
        return value.is_integer()
    return isinstance(value, str | Integral | np.bool_)


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else str(int(value))


def _features(features: Any) -> dict[str, tuple[str, ...]]:
    """Each feature's values, as text."""
    if isinstance(features, Mapping):
        pairs = list(features.items())
    else:
        pairs = [(name, _YES_NO) for name in features] if isinstance(features, list | tuple) else []
    if not 1 <= len(pairs) <= 1000:
        raise InputError(
            "The features are 1 to 1,000 names, in a list or each with its values, "
            f"not {quote(features)}."
        )
    checked: dict[str, tuple[str, ...]] = {}
    for name, values in pairs:
        listed = list(values) if isinstance(values, list | tuple | range | np.ndarray) else []
        if not isinstance(name, str) or len(listed) < 2 or not all(map(_is_value, listed)):
            raise InputError(
                f"The feature {quote(name)} needs a name, and a list of two or more words or whole "
                f"numbers, not {quote(values)}."
            )
        texts = [_text(value) for value in listed]
        for text in (name, *texts):
            if not text.strip() or re.search(f'{SEPARATORS}|[="()]', text):
                raise InputError(f'{quote(text)} is empty or holds one of , ; = " ( ). Rename it.')
        if len({*map(fold, texts)}) < len(texts) or fold(name) in map(fold, checked):
            raise InputError(f"The feature {quote(name)}, or one of its values, is listed twice.")
        checked[name] = tuple(texts)
    return checked
