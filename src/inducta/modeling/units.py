"""The log-likelihoods of a fit's units: its participants, or in a pooled fit its conditions."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from inducta.checks import Array
from inducta.modeling.calling import trial_values
from inducta.modeling.data import Trials
from inducta.modeling.likelihood import BATCH, Block, Likelihood


class Units:
    """For each unit, a function from latent values (draws, d) to log-likelihoods.

    Attributes:
        cheap: Whether a few draws for many units cost no more than as many for one.
    """

    def __init__(self, each: Sequence[Callable[[Array], Array]]) -> None:
        self.each = each

    def __len__(self) -> int:
        return len(self.each)

    @property
    def cheap(self) -> bool:
        return False

    def __call__(self, which: np.ndarray, latent: Array) -> Array:
        """The log-likelihoods of some units, each at its own draws (units, draws, d)."""
        return np.array([self.each[i](own) for i, own in zip(which.tolist(), latent, strict=True)])

    def roughly(self, which: np.ndarray, latent: Array) -> Array:
        """The same, for a search: a wrong answer may cost time, but cannot change a result."""
        return self(which, latent)


class BlockUnits(Units):
    """Units made of blocks of rows. If the model allows, a search scores many in one call.

    Each parameter then has a column for each trial, in place of a single one.
    """

    def __init__(self, likelihood: Likelihood, blocks: list[list[Block]]) -> None:
        super().__init__([partial(likelihood.total, own) for own in blocks])
        self.likelihood, self.blocks = likelihood, blocks

    @cached_property
    def cheap(self) -> bool:
        likelihood, d = self.likelihood, len(self.likelihood.model.parameters)
        if len(self) < 8 or max(map(len, self.blocks)) > 1 or not likelihood.caller.vectorized:
            return False
        which, latent = np.array([len(self) - 1, 0]), trial_values(d, 4).reshape(2, 2, d)
        if not likelihood.learns:
            with contextlib.suppress(Exception):
                return np.allclose(self._together(which, latent), self(which, latent))
        return False

    def roughly(self, which: np.ndarray, latent: Array) -> Array:
        if self.cheap:
            rows = sum(len(self.blocks[i][0].codes) for i in which.tolist())
            calls = min(rows * latent.shape[1] // BATCH + 1, len(which))
            parts = zip(np.array_split(which, calls), np.array_split(latent, calls), strict=True)
            with contextlib.suppress(Exception):  # Person by person, the error says more.
                if np.isfinite(logs := np.vstack([self._together(*part) for part in parts])).all():
                    return logs
        return self(which, latent)

    def _together(self, which: np.ndarray, latent: Array) -> Array:
        model, blocks = self.likelihood.model, [self.blocks[i][0] for i in which.tolist()]
        counts = np.array([len(block.codes) for block in blocks])
        rows = np.concatenate([block.trials.rows for block in blocks])
        values = dict(zip(model.parameters, model.natural(latent).T.repeat(counts, 2), strict=True))
        with np.errstate(all="ignore"):
            response = model(Trials(self.likelihood.columns, rows), **values)
            scores = response.score(self.likelihood.codes[rows])
        scores *= np.concatenate([block.weights for block in blocks])
        return np.add.reduceat(scores, counts.cumsum() - counts, axis=1).T
