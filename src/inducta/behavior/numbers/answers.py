"""What a fitted model predicts for one example set, and why."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inducta.behavior.numbers.equations import Evaluation, groups
from inducta.behavior.numbers.hypotheses import MAX_NUMBER, NO_RULE, hypotheses
from inducta.checks import whole
from inducta.concepts.belief import Hypothesis
from inducta.concepts.domain import Domain
from inducta.concepts.parts import largest
from inducta.display import Block, Result, Table
from inducta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = Domain(range(1, MAX_NUMBER + 1))
_WORTH_NAMING = 0.1
"""The least that a reason adds to the log odds of yes, beyond what it adds for the mean number."""


def checked_examples(examples: Any) -> tuple[int, ...]:
    """The distinct numbers of a list or a text, in the order given."""
    found = tuple(dict.fromkeys(position + 1 for position in _NUMBERS.positions(examples)))
    if not found:
        raise InputError("A model of people's answers needs at least one example, such as 16.")
    return found


class Reason(NamedTuple):
    """The `concept` and the `resemblance` that most favour a target; None where none does."""

    target: int
    p_yes: float
    concept: str | None
    resemblance: str | None


@dataclass(frozen=True, repr=False, eq=False)
class NumberAnswers(Result):
    """What people are predicted to answer after some `examples`, and the concepts behind it."""

    model: str
    examples: tuple[int, ...]
    _state: Evaluation

    def p_yes(self, target: Any = None) -> Any:
        """The share who accept a target or each of several; by default all, with x at x − 1.

        Args:
            target: A number from 1 to 100, or several.

        Returns:
            One share, or an array of them.

        Example:
            >>> from inducta import behavior
            >>> answers = behavior.human_numbers().observe([16, 8, 2, 64])
            >>> answers.p_yes(32) > answers.p_yes(33)
            True
        """
        profile = self._state.p[0]
        if target is None:
            return profile.copy()
        if isinstance(target, str) or not np.iterable(target):
            return profile.item(_NUMBERS.position(target))
        return profile[_NUMBERS.positions(target)]

    @property
    def _posterior(self) -> np.ndarray:
        return np.average(self._state.posterior[0], axis=0, weights=self._state.say[0])

    @property
    def p_no_rule(self) -> float:
        """The belief that no rule lies behind the examples, which favours no number."""
        return self._posterior.item(NO_RULE)

    def best(self, n: int = 5) -> list[Hypothesis]:
        """The rows of `top`, as named tuples that need no pandas."""
        n, space = whole("The number of hypotheses to show", n, 1, 1_000_000), hypotheses()
        posterior = self._posterior
        rules = [h for h in largest(posterior, n + 1).tolist() if h != NO_RULE]
        return [
            Hypothesis(space.families[space.family[h]], space.names[h], posterior.item(h))
            for h in rules[:n]
        ]

    def top(self, n: int = 5) -> pd.DataFrame:
        """The `n` leading rules, by the two learners' posteriors weighted by their say.

        Those of all the rules add up to 1 − `p_no_rule`.

        Args:
            n: How many rules to list.

        Returns:
            A row for each, the leading one first.

        Example:
            >>> from inducta import behavior
            >>> answers = behavior.human_numbers().observe([16, 8, 2, 64])
            >>> len(answers.top(3))
            3
        """
        import pandas as pd

        return pd.DataFrame(self.best(n), columns=Hypothesis._fields)

    def reasons(self, targets: Any = None) -> list[Reason]:
        """Why people accept each target; by default, the five most accepted that were not shown.

        Args:
            targets: Numbers from 1 to 100.

        Returns:
            For each, the share who accept it, and the rule and the likeness that speak most for it.

        Example:
            >>> from inducta import behavior
            >>> answers = behavior.human_numbers().observe([16, 8, 2, 64])
            >>> len(answers.reasons([32, 10]))
            2
        """
        state, space = self._state, hypotheses()
        if targets is None:
            ranked = largest(state.p[0], 5 + len(self.examples)).tolist()
            positions = [i for i in ranked if i + 1 not in self.examples][:5]
        else:
            positions = _NUMBERS.positions(targets)

        def strongest(names: list[str], weights: Any, features: Any, i: int) -> str | None:
            gains = np.maximum(weights, 0) * (features[:, i] - features.mean(axis=1))
            return names[gains.argmax()] if gains.max() >= _WORTH_NAMING else None

        concepts = space.names, state.support[0], space.members
        likeness = groups()["similarity"].columns, state.weights[0], state.design.similarities[0]
        return [
            Reason(i + 1, state.p.item(i), strongest(*concepts, i), strongest(*likeness, i))
            for i in positions
        ]

    def summary(self, top: int = 5, targets: Any = None) -> list[Block]:
        title = "Most accepted other numbers, and why" if targets is None else ""
        return [
            f"Examples: {', '.join(map(str, self.examples))}. Model: {self.model}. "
            f"It puts {1 - self.p_no_rule:.0%} of people's belief on some rule, and "
            f"{self.p_no_rule:.0%} on there being none. The less they believe in a rule, the more "
            "their answers rest on resemblance to the examples.",
            Table(Hypothesis._fields, self.best(top), "Rules that drive people's answers"),
            Table(Reason._fields, self.reasons(targets), title),
            "p_yes: the predicted share of people who say that it is likely to come next.\n"
            "concept, resemblance: the rule, and the likeness to the examples, that raise it most.",
        ]
