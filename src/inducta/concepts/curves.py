"""How fast a concept learner learns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from inducta.checks import whole
from inducta.concepts.belief import Unexplained
from inducta.concepts.families import Concept
from inducta.concepts.sampling import Assumptions
from inducta.concepts.space import Space
from inducta.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def learning_curve(
    space: Space,
    n: int | Iterable[int],
    *,
    concept: Concept | None = None,
    teacher: Space | None = None,
    trials: int = 1000,
    rng: int | np.random.Generator | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """The error of a learner after each number of examples in `n`: columns n, error, se.

    The error is the mean over the domain of (p_member(x) − [x ∈ h])², averaged over `trials`
    draws of the true concept h and its examples. Both follow the `teacher`, which by default is the
    learner's own space; `concept` fixes h. Under weak sampling an example is a random item with
    its label. Without replacement, the examples stop when there are none left to show.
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
    for trial in range(trials):
        members = teacher._draw(generator) if fixed is None else fixed
        truth = np.zeros(count)
        truth[members] = 1
        lessons = _lessons(members, truth, sizes, teacher.assumptions, generator)
        for column, (yes, no) in enumerate(lessons):
            try:
                gap = belief(tuple(sorted(yes)), tuple(sorted(no))) - truth
            except Unexplained:
                raise InputError(
                    "The learner met examples that none of its hypotheses explains, so its error "
                    "is undefined. Give it an outlier rate above 0, or more hypotheses."
                ) from None
            errors[trial, column] = gap @ gap / count
        if progress is not None:
            progress(trial + 1, trials)
    se = errors.std(axis=0, ddof=1) / np.sqrt(trials)
    return pd.DataFrame({"n": sizes, "error": errors.mean(axis=0), "se": se})


def _lessons(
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
    strays = [0, *(rng.random(most) < ε).cumsum().tolist()]
    # The lesson ends when it calls for a member and none is left.
    end = sum(n - stray <= len(inside) for n, stray in enumerate(strays)) - 1
    for n in (min(size, end) for size in sizes):
        yes = inside[: n - strays[n]]
        taken = () if replacement or not strays[n] else set(yes)
        yield yes + [x for x in anywhere if x not in taken][: strays[n]], []
