"""The four accounts as models of the ratings."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from inducta import modeling
from inducta.behavior.displays import Displays, per_trial
from inducta.behavior.ratings import accounts

_TYPICAL_SCORE = 0.4
_SMOOTHER_THAN_TRUE = -2  # The fixed kernel of order 3, with twice the paper's length scale.


def with_scores(account: str, trials: pd.DataFrame) -> pd.DataFrame:
    """Add an account's score under each of its settings, as `account: setting`.

    The column `account` holds the root of the usual setting's, in units of the signal.
    """
    if account in trials:
        return trials

    def compute(displays: Displays) -> accounts.Scores:
        scores = accounts.scores(account, displays)
        usual = list(scores.values())[_SMOOTHER_THAN_TRUE if len(scores) > 1 else 0]
        unit = 1.0 if account == "spectral-entropy" else displays.signal_variance
        return {account: np.sqrt(usual / unit)} | {f"{account}: {k}": v for k, v in scores.items()}

    return trials.assign(**per_trial(trials, compute))


def _rate(account: str, trials: dict, level: float, slope: float, noise: float) -> modeling.Rating:
    """rating = level + slope · (√score − 0.4) + noise, cut off at 0 and 100."""
    return modeling.Rating(level + slope * (trials[account] - _TYPICAL_SCORE), noise)


MODELS = {
    account: modeling.Model(
        partial(_rate, account),
        response="rating",
        name=account,
        prepare=partial(with_scores, account),
        independent=True,
        parameters={
            "level": modeling.Real(typical=42, spread=12),
            "slope": modeling.Real(typical=-60, spread=30),
            "noise": modeling.Positive(typical=18, spread=5),
        },
    )
    for account in accounts.ACCOUNTS
}


def usable_models(trials: pd.DataFrame | None) -> dict[str, modeling.Model]:
    """The accounts that can score these trials."""
    if trials is None:
        return MODELS
    displays = Displays.of(trials)
    return {name: model for name, model in MODELS.items() if not accounts.obstacle(name, displays)}
