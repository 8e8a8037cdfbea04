"""Fit the number model to a table of answers, and check that its parameters can be recovered."""

from typing import Any

import numpy as np
import pandas as pd

from inducta.behavior.numbers.columns import read_judgments
from inducta.behavior.numbers.equations import Design, Evaluation, groups
from inducta.behavior.numbers.estimation import dispersion_of, estimate
from inducta.behavior.numbers.fitters import fit_human_form
from inducta.behavior.numbers.judgments import Counts
from inducta.behavior.numbers.model import NumberModel
from inducta.checks import Seed
from inducta.threads import one_thread


@one_thread()
def fit_numbers(judgments: Any, *, scale: tuple[float, float] | None = None) -> NumberModel:
    """Fit priors, sampling assumptions and a response model to people's answers.

    Args:
        judgments: A table with the columns `set` ("16,8" or a list) and `target`, and either the
            counts `yes` and `no`, or a `rating`. Rows may repeat a set and a target.
        scale: The lowest and highest possible rating; by default 0 and 1.

    Returns:
        A model of the same form as `human_numbers()`.

    Example:
        >>> from inducta import behavior
        >>> model = behavior.fit_numbers({"set": "16 8", "target": [4, 5], "yes": [9, 1], "no": 1})
        >>> model.source
        '12 judgments of 1 example set'
    """
    return fit_human_form(read_judgments(judgments, scale))[0]


def recover_numbers(
    model: NumberModel,
    judgments: Any,
    *,
    scale: tuple[float, float] | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Replace each answer in `judgments` by a simulated one from `model`, and fit again.

    Simulated ratings are beta-distributed, and scatter as widely around `model` as the real ones.

    Args:
        model: Gives the answers. The fit knows nothing of it.
        judgments: As for `fit_numbers`.
        scale: As for `fit_numbers`.
        rng: A seed or a generator.

    Returns:
        The columns group, part, name, value and recovered.

    Example:
        >>> from inducta import behavior
        >>> table = {"set": "16 8", "target": [4, 5], "yes": [9, 1], "no": 1}
        >>> len(behavior.recover_numbers(behavior.human_numbers(), table))
        181
    """
    return recover(model, read_judgments(judgments, scale), rng)


def recover(model: NumberModel, trials: pd.DataFrame, rng: Seed) -> pd.DataFrame:
    """`recover_numbers` for a table of trials."""
    sets, given, total = Counts.of(trials)
    design = Design.of(sets)
    p = Evaluation(model._vector, design).p
    rng, dispersion = np.random.default_rng(rng), dispersion_of(p, given, total)
    if "rating" not in trials or dispersion >= 1:
        yes = rng.binomial(total.astype(np.int64), p).astype(float)
    else:
        precision = np.maximum(total, 1) / dispersion - 1
        yes = total * rng.beta(p * precision, (1 - p) * precision)
    return model.parameters.assign(recovered=estimate(design, yes, total))


def recovery_summary(recovery: pd.DataFrame) -> pd.DataFrame:
    """For each group of a `recover_numbers` table: size, r, and RMSE with and without answers.

    Every fit starts at the priors' means, so r (from ten parameters up) is between the true and the
    recovered moves from there. The values themselves would correlate even without answers.
    """
    rows = []
    for name, group in recovery.groupby("group", sort=False):
        value, found = (group[k] - groups()[name].mean.ravel() for k in ("value", "recovered"))
        errors = [np.sqrt(np.mean(gap**2)) for gap in (value - found, value)]
        rows.append((name, len(group), value.corr(found) if len(group) >= 10 else np.nan, *errors))
    return pd.DataFrame(rows, columns=["group", "parameters", "r", "rmse", "rmse_without_answers"])
