"""Deal participants or stimuli into the folds of a cross-validation."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from inducta import checks
from inducta.errors import InputError, quote
from inducta.modeling.data import Groups


def deal(
    frame: pd.DataFrame,
    held: Groups,
    conditions: Groups,
    folds: Any,
    shuffles: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The fold of each group that is held out, by shuffle. With few groups, each is a fold."""
    count, first = len(held.names), np.unique(held.codes, return_index=True)[1]
    if count < 2:
        raise InputError(f"Holding out needs at least two values of {held.column}, not one.")
    shuffles = checks.whole("shuffles", shuffles, 1, 100)
    if isinstance(folds, str) or np.ndim(folds):
        if shuffles > 1:
            raise InputError("Folds that are given cannot be shuffled. Leave out shuffles.")
        dealt = _given(frame, held, first, folds)[None]
    else:
        folds = checks.whole("folds", folds, 2, 1000)
        dealt = np.empty((shuffles, count), int)
        for row in dealt:
            # Dealing in order of condition gives every fold its share of each.
            order = rng.permutation(count)
            order = order[np.argsort(conditions.codes[first][order], kind="stable")]
            row[order] = np.arange(count) % folds
    for level, name in enumerate(conditions.names):
        own = dealt[:, held.codes[conditions.codes == level]]
        if (own.min(axis=1) == own.max(axis=1)).any():
            raise InputError(
                f"The condition {quote(name)} has too few values of {held.column} to hold any out."
            )
    return dealt


def _given(frame: pd.DataFrame, held: Groups, first: np.ndarray, folds: Any) -> np.ndarray:
    if not isinstance(folds, str):
        if np.shape(folds) != (len(frame),):
            raise InputError(f"folds needs one value for each of the {len(frame):,} rows.")
        frame, folds = pd.DataFrame({"fold": np.asarray(folds)}, frame.index), "fold"
    codes = Groups.of(frame, folds).codes
    for group in held.codes[codes != codes[first][held.codes]][:1]:
        raise InputError(
            f"The rows with {held.column} {quote(held.names[group])} are in several folds. "
            "Put them in one."
        )
    if not codes.any():
        raise InputError("There is only one fold. Give at least two.")
    return codes[first]
