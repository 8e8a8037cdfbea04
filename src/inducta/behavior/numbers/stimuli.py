"""The example sets of a study, from a built-in model or from a concept file."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from inducta import concepts
from inducta.errors import InputError
from inducta.study.texts import read_text

MAX_ITEMS = 10_000
_TRIES = 2000


class ExampleSet(NamedTuple):
    """Examples, with the name and members of their concept if it is known."""

    examples: list[Any]
    concept: str | None
    members: frozenset[Any]
    p_member: np.ndarray


def load_game(source: str | Path, max_number: int) -> concepts.Space:
    """A built-in model by its name, or the space in a concept file."""
    if isinstance(source, str):
        return _built_in(source, max_number)
    text = read_text(source)
    try:
        space = concepts.parse_space(text, name=source.stem)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if len(space.items) > MAX_ITEMS:
        raise InputError(f"{source} has more than the {MAX_ITEMS:,} items that a study can take.")
    return space


@lru_cache(maxsize=8)
def _built_in(name: str, max_number: int) -> concepts.Space:
    return concepts.number_game(name, max_number=max_number)


@lru_cache(maxsize=8)
def _hypotheses(game: concepts.Space) -> Any:
    return game.to_frame()


def given_sets(game: concepts.Space, sets: Sequence[list[Any]]) -> list[ExampleSet]:
    """The researcher's own sets."""
    return [ExampleSet(own, None, frozenset(), game.observe(own).p_member()) for own in sets]


def draw_sets(
    game: concepts.Space, count: int, sizes: Sequence[int], rng: np.random.Generator, spare: int = 0
) -> list[ExampleSet]:
    """Distinct sets, each from a concept drawn from the prior. They take the sizes in turn.

    Up to `spare` more follow, if the concepts give that many.
    """
    hypotheses = _hypotheses(game)
    sets: dict[frozenset[Any], ExampleSet] = {}
    for _ in range(_TRIES):
        size = sizes[len(sets) % len(sizes)]
        concept = hypotheses.iloc[rng.choice(len(hypotheses), p=hypotheses["prior"])]
        if len(concept["set"]) >= size:
            drawn = rng.choice(sorted(concept["set"]), size, replace=False).tolist()
            p_member = game.observe(drawn).p_member()
            members = frozenset(concept["set"])
            sets[frozenset(drawn)] = ExampleSet(drawn, concept["name"], members, p_member)
        if len(sets) == count + spare:
            break
    if len(sets) < count:
        raise InputError(
            f"The concepts of {game.name} give no further set of {size} examples. "
            "Lower sets or set_size."
        )
    return list(sets.values())
