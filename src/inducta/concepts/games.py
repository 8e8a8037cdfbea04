"""The built-in models of the number game."""

from __future__ import annotations

from inducta.checks import between, whole
from inducta.concepts.domain import MAX_ITEMS
from inducta.concepts.families import Decades, Family, Ranges, Rules
from inducta.concepts.space import Space
from inducta.errors import InputError, choose

MATH_PRIORS = {"classroom": 4 / 5, "tenenbaum": 1 / 2, "grammar": 1 / 2}
"""The models, each with its default λ."""


def number_game(
    model: str = "classroom",
    *,
    math_prior: float | None = None,
    max_number: int = 100,
    depth: int | None = None,
) -> Space:
    """The number game over 1 to `max_number`, with prior λ = `math_prior` on the rules.

    `classroom` (λ = 4/5) has 24 rules, the decades and all ranges, equal priors within the rules
    and within the intervals, and likelihood 1 / C(|h|, n).

    `tenenbaum` (λ = 1/2; Tenenbaum 2000) adds "ends in" 1 to 9, has no decades, gives a range a
    prior ∝ |h| exp(−|h|/10), and has likelihood |h|⁻ⁿ.

    `grammar` (λ = 1/2) is `tenenbaum` with its rules composed by `Grammar`, to `depth` (2).

    Args:
        model: `classroom`, `tenenbaum` or `grammar`.
        math_prior: λ, the prior on all the rules together.
        max_number: The largest number, up to 1,000,000.
        depth: The most operations in a concept of the `grammar` model.

    Returns:
        The hypothesis space. Its `observe` gives the posterior.

    Example:
        >>> from inducta import concepts
        >>> belief = concepts.number_game().observe([2, 4, 8])
        >>> belief.best(1)[0].name, round(belief.p_member(12), 5)
        ('powers of 2', 0.00243)
    """
    choose("model", model, MATH_PRIORS)
    λ = MATH_PRIORS[model] if math_prior is None else between("math_prior", math_prior, 0, 1)
    top = whole("max_number", max_number, 1, MAX_ITEMS)
    numbers = range(1, top + 1)
    if depth is not None and model != "grammar":
        raise InputError(f"Only the grammar model has a depth, and this is the {model} model.")
    if model == "classroom":
        decades, ranges = -(-top // 10), top * (top + 1) // 2
        each = (1 - λ) / (decades + ranges)
        families = [
            Rules(weight=λ, endings=False),
            Decades(weight=each * decades),
            Ranges(weight=each * ranges),
        ]
        return Space(numbers, families, replacement=False, name=model)
    rules: Family = Rules(weight=λ)
    if model == "grammar":
        from inducta.concepts.grammar import Grammar

        rules = Grammar(weight=λ, depth=Grammar.depth if depth is None else depth)
    return Space(numbers, [rules, Ranges(weight=1 - λ, size_scale=10)], name=model)
