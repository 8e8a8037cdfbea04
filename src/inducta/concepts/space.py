"""A hypothesis space: families of concepts over a domain, and how examples are sampled."""

from __future__ import annotations

import copy
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from inducta.concepts.belief import Belief
from inducta.concepts.domain import Domain, Item, fold
from inducta.concepts.families import Concept, Family, Sets, check_cells, mask_of, normalized
from inducta.concepts.listed import SetTable
from inducta.concepts.parts import Part, pick
from inducta.concepts.sampling import Assumptions, Data
from inducta.display import Block, Result, Table
from inducta.errors import InputError, quote

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_ROWS = 1_000_000
_FAMILY = ("type", "hypotheses", "prior")


class Space(Result):
    """Families of concepts over a finite `domain` of whole numbers, words or objects.

    The prior is shared among the families in proportion to their weights.

    Args:
        domain: Whole numbers, words, or `Objects`.
        families: Any of `Sets`, `Rules`, `Ranges`, `Grammar` and `Formulas`.
        sampling: `strong` if examples are drawn from the concept, so that smaller concepts gain
            with each one; `weak` if they are chosen apart from it and then labelled.
        replacement: Whether an example can be drawn again. Strong sampling has likelihood |h|⁻ⁿ
            with replacement; without, it has 1 / C(|h|, n) and a repeated example counts once.
        outlier_rate: The chance that an example has nothing to do with the concept.
        name: What results call this model.

    Example:
        >>> from inducta import concepts
        >>> kinds = concepts.Sets("kinds", {"pets": ["dog", "cat"], "all": "everything"})
        >>> space = concepts.Space(["dog", "cat", "cow"], [kinds])
        >>> round(space.observe(["dog"]).p_member("cow"), 2)
        0.4
    """

    def __init__(
        self,
        domain: Iterable[Item] | Domain,
        families: Iterable[Family],
        *,
        sampling: str = "strong",
        replacement: bool = True,
        outlier_rate: float = 0.0,
        name: str = "custom",
    ) -> None:
        self.name = name
        self.assumptions = Assumptions(sampling, replacement, outlier_rate).checked()
        self._domain = domain if isinstance(domain, Domain) else Domain(domain)
        listed = list(families) if isinstance(families, Iterable) else [families]
        if not listed or not all(isinstance(family, Family) for family in listed):
            raise InputError("A space needs a list of families, such as Sets, Ranges or Formulas.")
        most = min(10_000, 50_000_000 // self._domain.size)
        if len(listed) > most:
            raise InputError(f"This domain can have {most:,} families, not {len(listed):,}.")
        masses = normalized((family.name, family.weight) for family in listed).tolist()
        parts: list[Part] = []
        self._families: list[tuple[str, int, float]] = []
        tabled = 0
        for family, mass in zip(listed, masses, strict=True):
            parts.append(part := family.build(self._domain, mass))
            self._families.append((family.name, part.count, mass))
            tabled += part.count if isinstance(part, SetTable) else 0
            check_cells(tabled, self._domain.size)
        self._parts = _merged(parts)
        self._named = [family.concepts for family in listed if isinstance(family, Sets)]

    @property
    def items(self) -> Sequence[Any]:
        """The domain, in the order of every profile."""
        return self._domain.items

    def __len__(self) -> int:
        return sum(part.count for part in self._parts)

    def assuming(
        self,
        *,
        sampling: str | None = None,
        replacement: bool | None = None,
        outlier_rate: float | None = None,
    ) -> Space:
        """The same hypotheses under other sampling assumptions.

        Args:
            sampling: `strong` or `weak`. None keeps this setting, as it does the other two.
            replacement: Whether an example can be drawn again.
            outlier_rate: The chance that an example has nothing to do with the concept.

        Returns:
            A new space.

        Example:
            >>> from inducta import concepts
            >>> tolerant = concepts.number_game().assuming(outlier_rate=0.1)
            >>> tolerant.observe([10, 20, 30, 40, 57]).best(1)[0].name
            'multiples of 10'
        """
        given: Any = {
            "sampling": sampling,
            "replacement": replacement,
            "outlier_rate": outlier_rate,
        }
        changes = {key: value for key, value in given.items() if value is not None}
        other = copy.copy(self)
        other.assumptions = self.assumptions._replace(**changes).checked()
        return other

    def parse(self, text: str) -> tuple[Any, ...]:
        """The items in a text, typed as for `parse_examples`.

        Args:
            text: Items with spaces, commas or semicolons between them.

        Returns:
            The items as the domain spells them.

        Example:
            >>> from inducta import concepts
            >>> concepts.number_game().parse("2, 4 and 8")
            (2, 4, 8)
        """
        return tuple(self.items[position] for position in self._domain.positions(text))

    def observe(self, examples: Any = (), *, negatives: Any = None) -> Belief:
        """The posterior given some examples.

        Args:
            examples: Items that belong to the concept: a list, one item, or typed in one text.
            negatives: Items that do not belong to it.

        Returns:
            The posterior. With no examples, it is the prior.

        Example:
            >>> from inducta import concepts
            >>> concepts.number_game().observe([10, 30], negatives=[15]).best(1)[0].name
            'multiples of 10'
        """
        domain = self._domain
        no = [] if negatives is None else domain.positions(negatives)
        return self._observe(domain.positions(examples), no)

    def _observe(self, yes: list[int], no: list[int]) -> Belief:
        given = len(yes) + len(no)
        if not self.assumptions.replacement:
            yes, no = list(dict.fromkeys(yes)), no and list(dict.fromkeys(no))
        data = Data(yes, no, self._domain.size, self.assumptions)
        return Belief(self.name, self._domain, self._parts, data, given - len(yes) - len(no))

    def _draw(self, rng: np.random.Generator) -> np.ndarray:
        """The positions of the members of a concept drawn from the prior."""
        return self._parts[pick(np.cumsum([part.mass for part in self._parts]), rng)].draw(rng)

    def _members(self, concept: Concept) -> np.ndarray:
        """The positions that a concept holds. It may be one of the space's own, by name."""
        if isinstance(concept, str):
            named = {fold(str(k)): v for concepts in self._named for k, v in concepts.items()}
            concept = named.get(fold(concept), concept)
        return mask_of(concept, self._domain).nonzero()[0]

    def to_frame(self) -> pd.DataFrame:
        """Every hypothesis, with the columns name, set, type and prior."""
        if len(self) > MAX_ROWS:
            raise InputError(
                f"This space has {len(self):,} hypotheses, and a table is limited to {MAX_ROWS:,}. "
                "Use observe(...).top(n) for the most probable ones."
            )
        import pandas as pd

        rows = [row for part in self._parts for row in part.rows()]
        return pd.DataFrame(rows, columns=["name", "set", "type", "prior"])

    def _totals(self) -> list[tuple[str, int, float]]:
        """The number of hypotheses of each type, and their prior."""
        totals: dict[str, tuple[int, float]] = {}
        for name, count, mass in self._families:
            before = totals.get(name, (0, 0.0))
            totals[name] = (before[0] + count, before[1] + mass)
        return [(name, *total) for name, total in totals.items()]

    def to_dict(self) -> dict[str, Any]:
        """The name, assumptions and items, and each family's type, hypotheses and prior."""
        return {
            "name": self.name,
            **self.assumptions._asdict(),
            "hypotheses": len(self),
            "families": [dict(zip(_FAMILY, row, strict=True)) for row in self._totals()],
            "items": list(self.items),
        }

    def plot(self) -> Figure:
        """What the prior says of each item, as a Matplotlib figure."""
        return self.observe().plot()

    def summary(self) -> list[Block]:
        return [
            f"The space {quote(self.name)} has {len(self):,} hypotheses over {self._domain}. "
            f"It assumes {self.assumptions}.",
            Table(_FAMILY, self._totals()),
        ]


def _merged(parts: list[Part]) -> list[Part]:
    """Join the tables of sets, so that a query costs the same however they are grouped."""
    tables = [part for part in parts if isinstance(part, SetTable)]
    if len(tables) < 2:
        return parts
    offsets = [0, *accumulate(table.count for table in tables)]
    labels = [table.label for table in tables]

    def label(row: int) -> tuple[str, str]:
        which = bisect_right(offsets, row) - 1
        return labels[which](row - offsets[which])

    matrix = np.concatenate([table.matrix for table in tables])
    prior = np.concatenate([table.prior for table in tables])
    others = [part for part in parts if not isinstance(part, SetTable)]
    return [SetTable(tables[0].domain, matrix, prior, label), *others]
