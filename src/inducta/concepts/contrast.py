"""The example sets that best tell two models apart."""

from __future__ import annotations

import heapq
import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inducta.checks import Seed, whole
from inducta.concepts.belief import Unexplained, entropy
from inducta.concepts.space import Space
from inducta.display import Block, Result, Table, plain
from inducta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Positions = tuple[int, ...]


class Disagreement(NamedTuple):
    """An example set, and the `target` on which the two models' answers lie farthest apart."""

    examples: tuple[Any, ...]
    divergence: float
    target: Any
    p_first: float
    p_second: float


@dataclass(frozen=True, repr=False)
class Disagreements(Result):
    """The example sets that `disagreements` found.

    Attributes:
        models: The names of the two models.
        items: Their domain.
        sets: The sets, most telling first.
        profiles: Both models' probabilities over `items`, for each set.
        exhaustive: Whether every possible set was tried.

    Example:
        >>> from inducta import concepts
        >>> games = concepts.number_game(), concepts.number_game("tenenbaum")
        >>> list(concepts.disagreements(*games, size=1).to_dict())
        ['models', 'exhaustive', 'sets']
    """

    models: tuple[str, str]
    items: Sequence[Any]
    sets: tuple[Disagreement, ...]
    profiles: tuple[tuple[np.ndarray, np.ndarray], ...]
    exhaustive: bool

    def to_frame(self) -> pd.DataFrame:
        """The columns examples, divergence, target, p_first and p_second."""
        import pandas as pd

        return pd.DataFrame(self.sets, columns=Disagreement._fields)

    def to_toml(self) -> str:
        """The sets as the `examples` setting of a `numbers` study."""
        sets = [json.dumps(row.examples, ensure_ascii=False) for row in self.sets]
        return "examples = [\n" + "".join(f"  {examples},\n" for examples in sets) + "]"

    def to_dict(self) -> dict[str, Any]:
        """The models, whether the search was exhaustive, and the rows of `to_frame`."""
        sets = [row._asdict() for row in self.sets]
        return plain({"models": self.models, "exhaustive": self.exhaustive, "sets": sets})

    def plot(self) -> Figure:
        """Both models' profiles side by side, for up to ten of the sets."""
        from inducta.concepts.figures import disagreements_figure

        return disagreements_figure(self)

    def summary(self) -> list[Block]:
        first, second = self.models
        how = (
            "Every set was tried." if self.exhaustive else "These are the best that a search found."
        )
        rows = [(", ".join(map(str, row.examples)), *row[1:]) for row in self.sets]
        return [
            f"Example sets on which {first} and {second} disagree most. {how}",
            Table(["examples", "divergence", "target", first, second], rows),
            "divergence: the bits that one yes-or-no answer about a random target gives on which "
            "model is right. target: where the two probabilities lie farthest apart.",
        ]


def disagreements(
    first: Any,
    second: Any,
    *,
    size: int = 3,
    count: int = 5,
    budget: int = 10_000,
    rng: Seed = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Disagreements:
    """Up to `count` sets of `size` examples on which two models' profiles differ most.

    Sets are ranked by the Jensen–Shannon divergence between the two yes-or-no answers, averaged
    over the domain. No two share more than half their examples, and both models can explain each.

    Args:
        first: A `Space` (its `p_member`), or a model with `p_yes` like `behavior.human_numbers()`.
        second: Another, over the same domain.
        size: The examples in a set.
        count: The most sets to return.
        budget: The sets to try. If there are more, the search mutates the best so far.
        rng: A seed or a NumPy generator, for that search.
        progress: Called with the sets tried and their total, after each.

    Returns:
        The sets, most telling first.

    Example:
        >>> from inducta import concepts
        >>> games = concepts.number_game(), concepts.number_game("tenenbaum")
        >>> len(concepts.disagreements(*games, size=1, count=3).sets)
        3
    """
    models = (first, second)
    items = _items(first)
    if _items(second) != items:
        sizes = f"{len(items):,} and {len(_items(second)):,}"
        raise InputError(f"The two models need the same domain, and theirs have {sizes} items.")
    size = whole("The size of a set", size, 1, min(len(items), 100))
    count = whole("The number of sets", count, 1, 1000)
    budget = whole("budget", budget, 10, 10_000_000)
    total = math.comb(len(items), size)
    scores: dict[Positions, float] = {}

    def profiles(positions: Positions) -> Any:
        examples = [items[i] for i in positions]
        return tuple(
            m.observe(examples).p_member() if isinstance(m, Space) else m.p_yes(examples)
            for m in models
        )

    def score(candidates: Iterable[Positions]) -> None:
        for positions in candidates:
            if positions in scores or len(scores) >= budget:
                continue
            try:
                p, q = profiles(positions)
                middle, one, other = entropy(np.array([(p + q) / 2, p, q])).sum(axis=1).tolist()
                scores[positions] = (middle - (one + other) / 2) / len(items)
            except Unexplained:
                scores[positions] = -math.inf
            if progress is not None:
                progress(len(scores), min(total, budget))

    if total <= budget:
        score(combinations(range(len(items)), size))
    else:
        search = _Search(models, len(items), size, np.random.default_rng(rng))
        score(search.fresh() for _ in range(budget // 3))
        for _ in range(20):
            parents = _varied(scores, 2 * count + 10)
            turns = range(budget // 20) if parents else ()
            score(search.mutated(parents[i % len(parents)]) for i in turns)

    chosen = _varied(scores, count)
    if not chosen:
        raise InputError(
            f"Found no set of {size} that both models explain and on which they differ. "
            "Try smaller sets, or models that differ more."
        )
    pairs = tuple(profiles(positions) for positions in chosen)
    sets = []
    for positions, (p, q) in zip(chosen, pairs, strict=True):
        at = int(abs(p - q).argmax())
        examples = tuple(items[i] for i in positions)
        sets.append(Disagreement(examples, scores[positions], items[at], p.item(at), q.item(at)))
    one, other = (getattr(model, "name", "fitted") for model in models)
    names = (one, other) if one != other else (f"{one} (first)", f"{other} (second)")
    return Disagreements(names, items, tuple(sets), pairs, total <= budget)


def _items(model: Any) -> Sequence[Any]:
    if isinstance(model, Space):
        return model.items
    if hasattr(model, "p_yes"):
        return range(1, model.max_number + 1)
    raise InputError(f"A model is a Space or a fitted model, not a {type(model).__name__}.")


def _varied(scores: dict[Positions, float], count: int) -> list[Positions]:
    """The best sets, without any that shares over half its examples with a better one."""
    queue = [(-score, positions) for positions, score in scores.items() if score > 1e-12]
    heapq.heapify(queue)
    chosen: list[Positions] = []
    while queue and len(chosen) < count:
        positions = heapq.heappop(queue)[1]
        members = set(positions)
        if all(2 * len(members.intersection(other)) <= len(members) for other in chosen):
            chosen.append(positions)
    return chosen


class _Search:
    """Proposes example sets: from the models' own concepts, and as changes to good ones."""

    def __init__(self, models: Any, items: int, size: int, rng: np.random.Generator) -> None:
        self.spaces = [model for model in models if isinstance(model, Space)]
        self.items, self.size, self.rng = items, size, rng

    def _filled(self, positions: Iterable[int]) -> Positions:
        kept = {i for i in positions if 0 <= i < self.items}
        while len(kept) < self.size:
            kept.add(int(self.rng.integers(self.items)))
        return tuple(sorted(kept))

    def fresh(self) -> Positions:
        if not self.spaces:
            return self._filled([])
        members = self.spaces[self.rng.integers(len(self.spaces))]._draw(self.rng)
        return self._filled(self.rng.choice(members, min(self.size, len(members)), False).tolist())

    def mutated(self, parent: Positions) -> Positions:
        kept = list(parent)
        old = kept.pop(self.rng.integers(self.size))
        if self.rng.random() < 0.3:
            kept.append(old + int(self.rng.integers(-5, 6)))
        return self._filled(kept)
