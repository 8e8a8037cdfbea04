"""How fast a concept learner learns."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from inducta.checks import Seed, whole
from inducta.concepts.belief import Unexplained
from inducta.concepts.families import Concept
from inducta.concepts.sampling import Assumptions
from inducta.concepts.space import Space
from inducta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_LONG_SECONDS = 30


def learning_curve(
    space: Space,
    n: int | Iterable[int],
    *,
    concept: Concept | None = None,
    teacher: Space | None = None,
    trials: int = 1000,
    rng: Seed = 0,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """The error of a learner after each number of examples in `n`, by simulation.

    The error is the mean over the domain of (p_member(x) − [x ∈ h])², averaged over `trials`
    draws of the true concept h and its examples. Both follow the `teacher`, which by default is the
    learner's own space; `concept` fixes h. Under weak sampling an example is a random item with
    its label. Without replacement, the examples stop when there are none left to show.
    A run that will take over 30 seconds warns of that after its first trials.

    Args:
        space: The learner.
        n: The numbers of examples.
        concept: The concept to learn: its members, a predicate, or a rule in words.
        teacher: The space that concepts and examples are drawn from.
        trials: How many times to draw them.
        rng: A seed or a NumPy generator.
        progress: Called with the trials done and their total, after each.

    Returns:
        A DataFrame with the columns n, error, and se: the simulation's standard error.

    Example:
        >>> from inducta import concepts
        >>> curve = concepts.learning_curve(concepts.number_game(), [1, 4], trials=100)
        >>> curve["error"].is_monotonic_decreasing
        True
    """
    import pandas as pd

    sizes = [whole("n", k, 0, 10_000) for k in (n if isinstance(n, Iterable) else [n])]
    trials = whole("trials", trials, 2, 1_000_000)
    if not sizes:
        raise InputError("n is empty. Give the numbers of examples, such as [1, 2, 4].")
    teacher = space if teacher is None else teacher
    if not isinstance(space, Space) or not isinstance(teacher, Space):
        raise InputError("The learner and the teacher must be spaces, such as number_game() gives.")
    if teacher.items != space.items:
        raise InputError("The teacher and the learner need the same domain.")
    fixed = None if concept is None else space._members(concept)
    if fixed is not None and not len(fixed):
        raise InputError("The concept has no member in the domain, so there is nothing to learn.")
    generator, count = np.random.default_rng(rng), len(space.items)

    @lru_cache(maxsize=2_000_000 // count)
    def belief(yes: tuple[int, ...], no: tuple[int, ...]) -> np.ndarray:
        return space._observe(list(yes), list(no)).p_member()

    errors = np.empty((trials, len(sizes)))
    start, timed = perf_counter(), False
    for trial in range(trials):
        members = teacher._draw(generator) if fixed is None else fixed
        truth = np.zeros(count)
        truth[members] = 1
        training_sets = _training_sets(members, truth, sizes, teacher.assumptions, generator)
        for column, (yes, no) in enumerate(training_sets):
            try:
                gap = belief(tuple(sorted(yes)), tuple(sorted(no))) - truth
            except Unexplained:
                raise InputError(
                    "The learner met examples that none of its hypotheses explains, so its error "
                    "is undefined. Give it an outlier rate above 0, or more hypotheses."
                ) from None
            errors[trial, column] = gap @ gap / count
        if not timed and (elapsed := perf_counter() - start) > 1:
            timed = True
            _warn_if_long(elapsed / (trial + 1), trials)
        if progress is not None:
            progress(trial + 1, trials)
    se = errors.std(axis=0, ddof=1) / np.sqrt(trials)
    return pd.DataFrame({"n": sizes, "error": errors.mean(axis=0), "se": se})


def _warn_if_long(seconds_each: float, trials: int) -> None:
    def duration(count: int) -> str:
        seconds = count * seconds_each
        unit, length = next(
            pair
            for pair in [("hours", 3600), ("minutes", 60), ("seconds", 1)]
            if seconds >= 2 * pair[1] or pair[1] == 1
        )
        return f"about {seconds / length:.0f} {unit}"

    if trials * seconds_each > _LONG_SECONDS:
        fewer = max(2, int(_LONG_SECONDS / seconds_each))
        advice = f" {fewer:,} would take {duration(fewer)}, with a larger se."
        text = f"{trials:,} trials will take {duration(trials)}."
        warnings.warn(text + advice if 2 * fewer <= trials else text, stacklevel=3)


def _training_sets(
    members: np.ndarray,
    truth: np.ndarray,
    sizes: list[int],
    assumptions: Assumptions,
    rng: np.random.Generator,
) -> Iterator[tuple[list[int], list[int]]]:
    """The examples and negative examples of one trial, at each size."""
    sampling, replacement, ε = assumptions
    most = max(sizes)

    def draws(population: int) -> Any:
        if replacement:
            return rng.integers(population, size=most)
        return rng.choice(population, min(most, population), replace=False)

    anywhere = draws(len(truth))
    if sampling == "weak":
        labels = (truth[anywhere] > 0) ^ (rng.random(len(anywhere)) < ε / 2)
        for n in sizes:
            yield anywhere[:n][labels[:n]].tolist(), anywhere[:n][~labels[:n]].tolist()
        return
    inside, anywhere = members[draws(len(members))].tolist(), anywhere.tolist()
    outliers = [0, *(rng.random(most) < ε).cumsum().tolist()]
    # The examples stop when a member is due and none is left.
    end = sum(n - k <= len(inside) for n, k in enumerate(outliers)) - 1
    for n in (min(size, end) for size in sizes):
        yes = inside[: n - outliers[n]]
        taken = () if replacement or not outliers[n] else set(yes)
        yield yes + [x for x in anywhere if x not in taken][: outliers[n]], []
