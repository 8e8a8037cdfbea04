"""Predict which of two values people choose for a function, from a GP's posterior."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtr

from inducta import checks, functions, tables
from inducta.behavior.columns import (
    Seed,
    deal,
    filled,
    has,
    labels,
    log_likelihood,
    reading,
    refuse,
)
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.threads import one_thread

_PROBLEM = ["condition", "stimulus", "length_scale", "x_target", "y_right", "y_wrong"]


class _Model(NamedTuple):
    """P(correct) from parameters θ and the problems, with θ's start and bounds."""

    accuracy: Callable[[np.ndarray, dict[str, np.ndarray]], np.ndarray]
    start: list[float]
    bounds: list[tuple[float, float]]


def _choose(attention: float, margin: np.ndarray, variance: Any) -> np.ndarray:
    """Guess, or with probability `attention` pick the option nearer to a noisy estimate."""
    return 0.5 + attention * (ndtr(margin / np.sqrt(variance)) - 0.5)


_SHARE, _LOG = (0.0, 0.999), (-8.0, 8.0)
_MODELS = {
    "GP posterior": _Model(
        lambda θ, d: _choose(θ[0], d["margin"], np.exp(θ[1]) + np.exp(θ[2]) * d["spread"]),
        [0.5, -3, 0],
        [_SHARE, _LOG, _LOG],
    ),
    "posterior mean alone": _Model(
        lambda θ, d: _choose(θ[0], d["margin"], np.exp(θ[1])), [0.5, -3], [_SHARE, _LOG]
    ),
    "posterior variance alone": _Model(
        lambda θ, d: ndtr(θ[0] + θ[1] * np.log(d["spread"])), [0, 0], [(-20, 20), (-5, 5)]
    ),
    "nearest point": _Model(
        lambda θ, d: _choose(θ[0], d["nearest"], np.exp(θ[1])), [0.5, -1], [_SHARE, _LOG]
    ),
    "constant rate": _Model(lambda θ, d: np.full_like(d["margin"], θ[0]), [0.5], [(0.001, 0.999)]),
}


@dataclass(frozen=True, repr=False, eq=False)
class ChoiceFit(Result):
    """How well a GP's posterior predicts two-choice accuracy.

    Attributes:
        conditions: By condition, the `correlation` over its cells between accuracy and mean log
            posterior variance, and the fit to everyone: `attention`, `response_sd` (as a share
            of the gap between the options) and `variance_weight`.
        scores: By model, the held-out `log_likelihood` per trial, the `gain` over a constant
            rate, and the gain's standard error `se` over participants.
        participants: Each participant's trials and held-out log-likelihood under each model.
        cells: By condition, n, length_scale and (if given) near: trials, accuracy,
            log_variance and the held-out `predicted` accuracy.
    """

    conditions: pd.DataFrame
    scores: pd.DataFrame
    participants: pd.DataFrame
    cells: pd.DataFrame
    folds: int

    def summary(self) -> list[Block]:
        return [
            f"{self.participants['trials'].sum():,} choices of {len(self.participants):,} "
            "participants. The correlation is between accuracy and mean log posterior variance, "
            "over cells.",
            Table.from_frame(self.conditions.round(3)),
            Table.from_frame(
                self.scores.round(4),
                title=f"Log-likelihood per trial of held-out participants, {self.folds} folds",
            ),
        ]


@one_thread()
def fit_choices(
    points: Any, trials: Any, *, noise_variance: float = 0.01, folds: int = 5, rng: Seed = 0
) -> ChoiceFit:
    """Fit P(correct) = ½ + attention · (Φ(m / √(response_sd² + variance_weight · v)) − ½).

    m is how far the posterior mean at `x_target` lies from the options' midpoint toward the right
    one, and v the posterior variance, both in units of the gap between the options. The GP has a
    squared-exponential kernel of variance 1. Each condition has its own parameters.

    Args:
        points: What was shown: stimulus, x, y.
        trials: participant, stimulus, length_scale, x_target, y_right, y_wrong, correct (0 or 1),
            and optionally condition and near.
        noise_variance: The GP's noise variance.
        folds: Groups of participants to hold out in turn.
    """
    noise_variance = checks.positive("noise_variance", noise_variance)
    with reading("trials"):
        table = _trials(tables.as_frame(trials))
    problem = table.groupby(_PROBLEM, sort=False).ngroup().to_numpy()
    problems = _posteriors(table.drop_duplicates(_PROBLEM), tables.as_frame(points), noise_variance)
    correct, rng = table["correct"].to_numpy(), np.random.default_rng(rng)

    def fit(model: _Model, rows: np.ndarray) -> np.ndarray:
        seen, which = np.unique(problem[rows], return_inverse=True)
        yes, total = np.bincount(which, correct[rows]), np.bincount(which)
        given = {name: values[seen] for name, values in problems.items()}

        def loss(θ: np.ndarray) -> float:
            return -log_likelihood(yes, total, model.accuracy(θ, given)).sum()

        return minimize(loss, model.start, method="L-BFGS-B", bounds=model.bounds).x

    person, people = pd.factorize(table["participant"], sort=True)
    # Dealing in order of condition leaves each condition someone to train on in every fold.
    first = table["condition"].groupby(person).first().to_numpy()
    order = rng.permutation(len(people))
    order = order[np.argsort(first[order], kind="stable")]
    fold = deal(order.argsort(), folds)[person]
    predicted, fits = {name: np.zeros(len(table)) for name in _MODELS}, {}
    for condition in sorted(table["condition"].unique()):
        rows = (table["condition"] == condition).to_numpy()
        if len(np.unique(fold[rows])) < 2:
            raise InputError(f"The condition {condition!r} has too few participants to hold out.")
        attention, *logs = fit(_MODELS["GP posterior"], rows)
        fits[condition] = (attention, np.exp(logs[0] / 2), np.exp(logs[1]))
        for k in np.unique(fold[rows]):
            test = rows & (fold == k)
            for name, model in _MODELS.items():
                θ = fit(model, rows & ~test)
                predicted[name][test] = model.accuracy(θ, problems)[problem[test]]

    table = table.assign(
        n=problems["n"][problem].astype(int),
        log_variance=np.log(problems["variance"])[problem],
        predicted=predicted["GP posterior"],
    )
    cells = _cells(table)
    conditions = pd.DataFrame(
        [
            (name, len(part), _correlation(part), *fits[name])
            for name, part in cells.groupby("condition")
        ],
        columns=[
            "condition",
            "cells",
            "correlation",
            "attention",
            "response_sd",
            "variance_weight",
        ],
    ).set_index("condition")
    count = np.bincount(person)
    each = pd.DataFrame(
        {
            k: np.bincount(person, log_likelihood(correct, 1, p)) / count
            for k, p in predicted.items()
        },
        index=pd.Index(people, name="participant"),
    )
    gains = each.sub(each["constant rate"], axis=0)
    scores = {"log_likelihood": each.mean(), "gain": gains.mean(), "se": gains.sem()}
    each.insert(0, "trials", count)
    return ChoiceFit(
        conditions, pd.DataFrame(scores).rename_axis("model"), each, cells, len(np.unique(fold))
    )


def _trials(frame: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {name: labels(frame, name).array for name in ("participant", "stimulus")}
        | {name: filled(frame, name).array for name in (*_PROBLEM[2:], "correct")}
        | {name: labels(frame, name).array for name in ("condition", "near") if has(frame, name)},
        index=frame.index,
    )
    if table.empty:
        raise InputError("There are no rows.")
    refuse(table["correct"], ~table["correct"].isin([0, 1]), "Write 1 or 0.")
    refuse(table["length_scale"], table["length_scale"] <= 0, "It must be above 0.")
    refuse(table["y_wrong"], table["y_wrong"] == table["y_right"], "It must differ from y_right.")
    return table if "condition" in table else table.assign(condition="all")


def _posteriors(
    problems: pd.DataFrame, points: pd.DataFrame, noise_variance: float
) -> dict[str, np.ndarray]:
    """For each problem, what the GP and the nearest point say about its two options."""
    with reading("points"):
        x, y = filled(points, "x").to_numpy(), filled(points, "y").to_numpy()
        stimulus = labels(points, "stimulus")
    shown = stimulus.groupby(stimulus.to_numpy()).indices
    unknown = ~problems["stimulus"].isin(list(shown))
    refuse(problems["stimulus"], unknown, "The table of points has no such stimulus.")
    if (size := np.sqrt(np.mean(y**2))) > 4 * np.sqrt(1 + noise_variance):
        raise InputError(
            f"The points' y lie about {size:.3g} from 0, but the GP has mean 0 and variance 1. "
            "Convert y, y_right and y_wrong to the units that the functions were generated in."
        )
    target = problems["x_target"].to_numpy()
    mean, variance, nearest, n = np.zeros((4, len(problems)))
    for (name, scale), rows in problems.groupby(["stimulus", "length_scale"]).indices.items():
        seen = shown[name]
        kernel = functions.SquaredExponential(length_scale=scale)
        posterior = functions.GP(kernel, noise_variance=noise_variance).condition(x[seen], y[seen])
        mean[rows], variance[rows] = posterior.predict(target[rows])
        nearest[rows] = y[seen][abs(x[seen] - target[rows, None]).argmin(axis=1)]
        n[rows] = len(seen)
    right, wrong = problems["y_right"].to_numpy(), problems["y_wrong"].to_numpy()
    middle, gap, variance = (right + wrong) / 2, right - wrong, np.maximum(variance, 1e-16)
    return {
        "n": n,
        "variance": variance,
        "spread": variance / gap**2,
        "margin": (mean - middle) / gap,
        "nearest": (nearest - middle) / gap,
    }


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    keys = [name for name in ("condition", "n", "length_scale", "near") if name in table]
    return table.groupby(keys, as_index=False).agg(
        trials=("correct", "size"),
        accuracy=("correct", "mean"),
        log_variance=("log_variance", "mean"),
        predicted=("predicted", "mean"),
    )


def _correlation(cells: pd.DataFrame) -> float | None:
    pair = cells[["accuracy", "log_variance"]]
    return pair.corr().iloc[0, 1] if len(pair) > 2 and pair.nunique().min() > 1 else None
