"""What to set beside the score: each input's part in it, a straight line, and logarithms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from inducta.functions.evaluation.score import Errors, Interval
from inducta.functions.regression.features import Features
from inducta.functions.regression.predictor import Predictor


@dataclass(frozen=True)
class Score:
    """A held-out score with its 90% interval, and the root mean square error."""

    score: float
    interval: Interval
    error: float

    @classmethod
    def of(cls, errors: Errors) -> Score:
        return cls(errors.score, errors.interval, errors.error)


def importance(predictor: Predictor, rng: np.random.Generator) -> pd.DataFrame:
    """How far the predictions move when one input is shuffled, as shares of the sum, most first."""
    data, count = predictor.data, len(predictor.data.columns)
    changes = np.ones(1)
    if count > 1:
        size = int(np.clip(4000 // count, 40, 400))
        x = data.x[np.resize(rng.permutation(len(data)), size)]
        shuffled, others = np.tile(x, (count + 1, 1, 1)), x[rng.permutation(size)]
        for j in range(count):
            shuffled[j, :, j] = others[:, j]
        means = predictor.rough_mean(shuffled.reshape(-1, count)).reshape(count + 1, size)
        changes = np.mean(((means[:-1] - means[-1]) / data.y.std()) ** 2, axis=1) + 1e-30
    table = pd.DataFrame({"input": data.names, "share": changes / changes.sum()})
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def straight_line(predictor: Predictor) -> Score:
    """Least squares on the inputs as they are, held out by row or in ten folds of groups.

    Where there are over half as many coefficients as rows, a ridge holds them in.
    """
    data = predictor.data
    x, y = Features(data, []).coordinates(data.x), data.y - data.y.mean()
    design = np.column_stack([x, np.ones(len(x))])
    ridge = np.append(np.full(x.shape[1], 1.0 if 2 * x.shape[1] > len(x) else 1e-4), 0)
    gram = design.T @ design + np.diag(ridge)
    if data.groups is None:
        solved = design @ np.linalg.inv(gram)
        leverage = np.einsum("ij,ij->i", solved, design)
        residuals = (y - solved @ (y @ design)) / (1 - leverage)
    else:
        residuals, fold = np.empty(len(y)), data.groups % 10
        for held in fold == np.unique(fold)[:, None]:
            own = design[held]
            weights = np.linalg.solve(gram - own.T @ own, (y * ~held) @ design)
            residuals[held] = y[held] - own @ weights
    reducible = min(design.shape[1] / len(y), 1)
    return Score.of(Errors(y, residuals, data.units, np.mean(residuals**2), reducible))


def on_logarithms(predictor: Predictor) -> Score | None:
    """The score for ln y, if a twentieth of the rows hold over half of y's variance."""
    data = predictor.data
    squares, top = (data.y - data.y.mean()) ** 2, -max(len(data) // 20, 1)
    large = np.argpartition(data.y, top)[top:]
    if data.y.min() <= 0 or squares[large].sum() < 0.55 * squares.sum():
        return None
    options = [m for m in predictor.members if m.link.log]
    if not options:
        data = predictor.sample
        fitted = [m for m in predictor.candidates if m.link.log]
        options = [max(fitted, key=lambda m: m.evidence).refitted()] if fitted else []
    if not options:
        return None
    mean, variance, noise = np.mean([member.held_out_latent for member in options], axis=0)
    scale, total = options[0].link.scale, np.mean(variance + noise)
    y = scale(data.y) * scale.sd
    expected, reducible = total * scale.sd**2, variance.mean() / total
    return Score.of(Errors(y, y - mean * scale.sd, data.units, expected, reducible))
