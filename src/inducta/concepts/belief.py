"""What a learner believes after some examples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inducta.checks import whole
from inducta.concepts.domain import Domain
from inducta.concepts.parts import Part, largest
from inducta.concepts.sampling import Assumptions, Data
from inducta.display import Block, Result, Table
from inducta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Hypothesis(NamedTuple):
    type: str
    name: str
    posterior: float


class Question(NamedTuple):
    """An item to ask about, with the `information` in bits that its answer is expected to give."""

    item: Any
    information: float
    p_member: float


class Unexplained(InputError):
    """No hypothesis with prior mass explains the examples."""


class Belief(Result):
    """The posterior over a space's hypotheses. `Space.observe` makes one.

    A profile is an array in the order of `items`: in the number game, x stands at x − 1.

    Example:
        >>> from inducta import concepts
        >>> belief = concepts.number_game().observe([2, 4, 8], negatives=[6])
        >>> belief.examples, belief.negatives
        ((2, 4, 8), (6,))
    """

    def __init__(
        self, model: str, domain: Domain, parts: list[Part], data: Data, repeats: int
    ) -> None:
        self.model, self._domain, self._parts, self._data = model, domain, parts, data
        self.repeats_dropped = repeats
        self._sums = sums = [t for part in parts if (t := part.sums(data))]
        if not sums:
            raise Unexplained(
                f"No hypothesis with prior mass explains {self._shown()}. "
                "Check the examples, widen the prior, or allow outliers."
            )
        self._log_scale = top = max([each.log_scale for each in sums])
        self._total = 0.0
        for log_scale, total, _ in sums:
            self._total += total * math.exp(log_scale - top)

    @property
    def items(self) -> Sequence[Any]:
        """The domain."""
        return self._domain.items

    @property
    def assumptions(self) -> Assumptions:
        """The space's sampling, replacement and outlier_rate."""
        return self._data.assumptions

    @property
    def examples(self) -> tuple[Any, ...]:
        """The examples that count: without replacement, each only once."""
        return tuple(self.items[position] for position in self._data.yes)

    @property
    def negatives(self) -> tuple[Any, ...]:
        """The negative examples that count."""
        return tuple(self.items[position] for position in self._data.no)

    @property
    def log_evidence(self) -> float:
        """log Σ P(h) P(examples | h)."""
        return self._log_scale + math.log(self._total)

    def p_member(self, item: Any = None) -> Any:
        """The probability that an item belongs to the concept: Σ P(h | examples) over h ∋ item.

        Args:
            item: One item, or a list of them. Leave it out for the whole profile.

        Returns:
            A number for one item, and otherwise an array.

        Example:
            >>> from inducta import concepts
            >>> belief = concepts.number_game().observe([2, 4, 8])
            >>> belief.p_member([12, 16]).round(3).tolist()
            [0.002, 0.996]
        """
        profile = self._average(self._sums)
        return self._at(np.minimum(profile, 1.0, out=profile), item)

    def p_next(self, item: Any = None) -> Any:
        """The probability that the next draw is an item: Σ P(h | examples) / |h| over h ∋ item.

        An item that was shown may be drawn again, and an outlier may be any item.

        Args:
            item: One item, or a list of them. Leave it out for the whole profile.

        Returns:
            A number for one item, and otherwise an array.

        Example:
            >>> from inducta import concepts
            >>> belief = concepts.number_game().observe([2, 4, 8])
            >>> round(belief.p_next(16), 3)
            0.166
        """
        if not hasattr(self, "_draws"):
            self._draws = [t for p in self._parts if (t := p.sums(self._data, per_member=True))]
        ε = self._data.assumptions.outlier_rate
        return self._at((1 - ε) * self._average(self._draws) + ε / self._domain.size, item)

    def _average(self, sums: list[Any]) -> np.ndarray:
        average: Any = None
        for log_scale, _, profile in sums:
            term = profile * (math.exp(log_scale - self._log_scale) / self._total)
            average = term if average is None else average + term
        return average

    def _at(self, profile: np.ndarray, item: Any) -> Any:
        if item is None:
            return profile
        if self._domain.is_item(item):
            return profile.item(self._domain.position(item))
        return profile[self._domain.positions(item)]

    def best(self, n: int = 5) -> list[Hypothesis]:
        """The rows of `top`, as named tuples that need no pandas.

        Args:
            n: The most hypotheses to return.

        Returns:
            The type, name and posterior of each, most probable first.

        Example:
            >>> from inducta import concepts
            >>> belief = concepts.number_game().observe([2, 4, 8])
            >>> [hypothesis.name for hypothesis in belief.best(2)]
            ['powers of 2', 'even']
        """
        n = whole("The number of hypotheses to show", n, 1, 1_000_000)
        found = [candidate for part in self._parts for candidate in part.best(self._data, n)]
        found.sort(key=lambda candidate: -candidate.log_weight)
        return [
            Hypothesis(kind, name, math.exp(log_weight - self._log_scale) / self._total)
            for log_weight, kind, name in found[:n]
        ]

    def top(self, n: int = 5) -> pd.DataFrame:
        """The `n` most probable hypotheses.

        Args:
            n: The most hypotheses to return. Those that the examples rule out are never listed.

        Returns:
            A DataFrame with the columns type, name and posterior.

        Example:
            >>> from inducta import concepts
            >>> belief = concepts.number_game().observe([2, 4, 8])
            >>> belief.top(2)["name"].tolist()
            ['powers of 2', 'even']
        """
        import pandas as pd

        return pd.DataFrame(self.best(n), columns=Hypothesis._fields)

    def information(self, item: Any = None) -> Any:
        """The bits that asking "does this item belong?" is expected to give about the concept.

        This is the mutual information H(p(1 − ε) + ε/2) − H(ε/2), where p is `p_member`, H the
        binary entropy and ε the outlier rate.

        Args:
            item: One item, or a list of them. Leave it out for the whole profile.

        Returns:
            A number for one item, and otherwise an array.

        Example:
            >>> from inducta import concepts
            >>> belief = concepts.number_game().observe([2, 4, 8])
            >>> belief.information(4)
            0.0
        """
        ε = self._data.assumptions.outlier_rate
        bits = entropy(self.p_member() * (1 - ε) + ε / 2) - entropy(ε / 2)
        return self._at(np.where(bits > 1e-12, bits, 0.0), item)

    def questions(self, n: int = 1) -> list[Question]:
        """The `n` most informative items to ask about next.

        Args:
            n: The most items to return. Those whose answer could teach nothing are never listed.

        Returns:
            The item, its `information` and its `p_member`, most informative first.

        Example:
            >>> from inducta import concepts
            >>> question = concepts.number_game("tenenbaum").observe([16]).questions()[0]
            >>> question.information > 0.9
            True
        """
        n = whole("The number of questions", n, 1, 1_000_000)
        bits, p = self.information(), self.p_member()
        return [
            Question(self.items[i], bits.item(i), p.item(i))
            for i in largest(bits.round(12), n).tolist()
            if bits[i] > 0
        ]

    def to_dict(self, top: int = 5, targets: Any = ()) -> dict[str, Any]:
        """The whole answer in plain values, as `inducta numbers --json` prints it.

        Args:
            top: How many hypotheses to list.
            targets: Items to list apart, beside the whole profiles.

        Returns:
            The assumptions, the examples, `log_evidence`, `top`, `targets`, `questions`, and
            `p_member` and `p_next` in the order of `items`.

        Example:
            >>> from inducta import concepts
            >>> belief = concepts.number_game().observe([2, 4, 8])
            >>> belief.to_dict()["top"][0]["name"]
            'powers of 2'
        """
        member, drawn = self.p_member().tolist(), self.p_next().tolist()
        return {
            "model": self.model,
            **self.assumptions._asdict(),
            "examples": list(self.examples),
            "negatives": list(self.negatives),
            "repeats_dropped": self.repeats_dropped,
            "log_evidence": self.log_evidence,
            "top": [row._asdict() for row in self.best(top)],
            "targets": [
                {"target": self.items[i], "p_member": member[i], "p_next": drawn[i]}
                for i in self._domain.positions(targets)
            ],
            "questions": [question._asdict() for question in self.questions()],
            "items": list(self.items),
            "p_member": member,
            "p_next": drawn,
        }

    def plot(self) -> Figure:
        """Both profiles as a Matplotlib figure: `p_member` above `p_next`."""
        from inducta.concepts.figures import belief_figure

        return belief_figure(self)

    def _shown(self) -> str:
        def few(items: tuple[Any, ...]) -> str:
            more = f" and {len(items) - 12:,} more" if len(items) > 12 else ""
            return ", ".join(map(str, items[:12])) + more

        if not self._data.no:
            return few(self.examples)
        return f"{few(self.examples)}{' but ' if self._data.yes else ''}not {few(self.negatives)}"

    def summary(self, top: int = 5) -> list[Block]:
        shown = self._shown()
        lead = f"Examples: {shown}." if shown else "No examples, so this is the prior."
        lead += f" Model: {self.model}, {self._data.assumptions}."
        if self.repeats_dropped:
            lead += " Without replacement the examples are a set, so a repeated one counts once."
        return [lead, Table(Hypothesis._fields, self.best(top), "Most probable hypotheses")]


def entropy(p: Any) -> Any:
    """The entropy in bits of a yes-or-no answer."""
    tiny = np.finfo(float).tiny
    return -p * np.log2(np.maximum(p, tiny)) - (1 - p) * np.log2(np.maximum(1 - p, tiny))
