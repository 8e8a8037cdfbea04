"""What concepts are sets of, and how people type its items."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from inducta.checks import is_real, whole
from inducta.errors import InputError, quote

Item = int | str
MAX_ITEMS = 1_000_000

_WHOLE = re.compile(r"([+-]?\d{1,18})(\.00?)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3}){1,2}")
SEPARATORS = "[,;，；、\n]"
WRAPPING = "{}[]()\"'“”‘’\ufeff \t\r\n"


def fold(word: str) -> str:
    """A word without its letter case, spacing and choice of Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


class Domain:
    """A finite, ordered list of whole numbers or of words. Models work with positions in it."""

    def __init__(self, items: Iterable[Item]) -> None:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"A domain is a list of numbers or words, not {quote(items)}.")
        listed: Any = items[: MAX_ITEMS + 1] if isinstance(items, range) else tuple(items)
        if not 1 <= len(listed) <= MAX_ITEMS:
            raise InputError(f"A domain needs 1 to {MAX_ITEMS:,} items.")
        self.size = len(listed)
        self.numeric = not isinstance(listed[0], str)
        self._positions: dict[Item, int] = {}
        if not (isinstance(listed, range) and listed.step == 1):
            listed = self._index(listed, ordered=not isinstance(items, set | frozenset))
        else:
            self._checked(listed[0]), self._checked(listed[-1])
        self.items: Sequence[Any] = listed
        self.consecutive, self._first = isinstance(listed, range), listed[0]

    def _checked(self, item: Any) -> Any:
        if self.numeric:
            return whole("An item of a domain of numbers", item, -(10**15), 10**15)
        if not isinstance(item, str) or not item.strip():
            raise InputError(f"A domain of words cannot hold {quote(item)}. Give each as text.")
        return str(item)

    def _index(self, listed: Iterable[Any], *, ordered: bool) -> Sequence[Any]:
        items = [self._checked(item) for item in listed]
        if self.numeric or not ordered:
            items.sort()
        keys = items if self.numeric else [fold(item) for item in items]
        self._positions = {key: position for position, key in enumerate(keys)}
        if len(self._positions) < len(keys):
            raise InputError(f"The domain lists {quote(Counter(keys).most_common(1)[0][0])} twice.")
        if self.numeric and items[-1] - items[0] == len(items) - 1:
            return range(items[0], items[-1] + 1)
        return tuple(items)

    def __str__(self) -> str:
        if self.consecutive:
            return f"the whole numbers from {self.items[0]} to {self.items[-1]}"
        more = f" and {self.size - 8:,} more" if self.size > 8 else ""
        return ", ".join(map(str, self.items[:8])) + more

    @cached_property
    def array(self) -> np.ndarray:
        """The items as an array: numbers as they are, words folded for comparison."""
        if self.consecutive:
            return np.arange(self.items[0], self.items[-1] + 1)
        return np.array(list(self._positions), None if self.numeric else np.dtypes.StringDType())

    def concepts(self) -> Iterator[tuple[str, np.ndarray]]:
        """The names that expressions may use over this domain, each with its members."""
        yield from ()

    def is_item(self, value: Any) -> bool:
        """Whether a value stands for one item, and not for a list of them."""
        return isinstance(value, str) or not hasattr(value, "__iter__")

    def position(self, item: Any) -> int:
        """Where an item stands. Words match in any letter case."""
        if self.consecutive and type(item) is int and item in self.items:
            return item - self._first
        key = item
        if isinstance(item, str):
            key = fold(item)
            if self.numeric and (match := _WHOLE.fullmatch(item.strip())):
                key = int(match[1])
        elif type(item) is not int:
            exact = is_real(item) and abs(item) <= 10**15 and item == int(item)
            key = int(item) if exact else None
        if self.consecutive:
            if type(key) is int and key in self.items:
                return key - self._first
        elif key in self._positions:
            return self._positions[key]
        raise InputError(self._unknown(item, key))

    def _unknown(self, item: Any, key: Any) -> str:
        shown = quote(key if type(key) is int else item)
        if self.consecutive:
            return f"{shown} is not a whole number from {self.items[0]} to {self.items[-1]}."
        from difflib import get_close_matches

        close = get_close_matches(str(key)[:60], map(str, self.items[:10_000]), n=1)
        remedy = f"Did you mean {quote(close[0])}?" if close else f"It holds {self}."
        return f"{shown} is not in the domain. {remedy}"

    def positions(self, examples: Any) -> list[int]:
        """The positions of several items, of one, or of those typed in one text."""
        if isinstance(examples, str):
            examples = self._split(examples)
        elif not isinstance(examples, (list, tuple)):
            examples = examples.tolist() if isinstance(examples, np.ndarray) else examples
            examples = examples if isinstance(examples, Iterable) else [examples]
        return [self.position(item) for item in examples]

    def _split(self, text: str) -> list[str]:
        if fold(text) in self._positions:
            return [text]
        text = text.strip(WRAPPING)
        if self.numeric:
            self._refuse_thousands(text := text.removesuffix("."))
        found = []
        for piece in re.split(SEPARATORS, text):
            if fold(piece) not in self._positions:
                piece = piece.strip(WRAPPING)
            words, at = piece.split(), 0
            while at < len(words):
                # An item may have spaces in it, so the longest run of words that is one is taken.
                ends = range(at + (0 if self.numeric else 12), at + 1, -1)
                end = next(
                    (e for e in ends if fold(" ".join(words[at:e])) in self._positions), at + 1
                )
                found.append(" ".join(words[at:end]))
                at = end
        return [word for word in found if word.lower() != "and" or "and" in self._positions]

    def _refuse_thousands(self, text: str) -> None:
        for word in text.split():
            word = word.rstrip(",;")
            if _THOUSANDS.fullmatch(word) and int(word.replace(",", "")) <= self.items[-1]:
                raise InputError(
                    f"{word!r} could be one number or several. "
                    f"Write {word.replace(',', '')} or {word.replace(',', ' ')}."
                )


def parse_examples(text: str, *, max_number: int = 100) -> tuple[int, ...]:
    """Read an example set as people type it: `2 4 8`, `2,4,8`, `{2; 4; 8}`, `2, 4 and 8`.

    Args:
        text: The examples. Anything but whole numbers of the game raises `InputError`.
        max_number: The largest number of the game.

    Returns:
        The numbers in their order, with repeats; none for blank text.

    Example:
        >>> from inducta import concepts
        >>> concepts.parse_examples("2, 4 and 8")
        (2, 4, 8)
    """
    domain = Domain(range(1, whole("max_number", max_number, 1, MAX_ITEMS) + 1))
    return tuple(position + 1 for position in domain.positions(text))
