"""The fitted random effects of one grouping factor."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from inducta.stats.design import Grouping
from inducta.stats.elimination import Elimination
from inducta.stats.search import SINGULAR


class RandomEffects(NamedTuple):
    """A factor's effects in its own basis: a root of their covariance, and their modes."""

    grouping: Grouping
    root: np.ndarray
    modes: np.ndarray

    def rows(self, effects: np.ndarray) -> np.ndarray:
        """Zb, for effects given by level."""
        by_row = effects.take(self.grouping.codes, axis=0)
        return np.einsum("ij,ij->i", self.grouping.effects.basis, by_row)

    def _covariance(self) -> np.ndarray:
        root = self.grouping.effects.to_units @ self.root
        return root @ root.T

    def variances(self) -> list[tuple[str, str, float]]:
        """Group, term and variance, in the predictors' own units."""
        pairs = zip(self.grouping.effects.names, self._covariance().diagonal(), strict=True)
        return [(self.grouping.name, term, variance) for term, variance in pairs]

    def correlations(self) -> list[tuple[str, str, str, float]]:
        """Group, two terms and their correlation, for each pair that the model lets correlate."""
        names, covariance = self.grouping.effects.names, self._covariance()
        sd = np.sqrt(covariance.diagonal())
        block = np.repeat(range(len(self.grouping.blocks)), self.grouping.blocks)
        rows = []
        for i, j in np.argwhere(np.triu(block[:, None] == block, 1)):
            r = covariance[i, j] / sd[i] / sd[j] if sd[i] and sd[j] else math.nan
            rows.append((self.grouping.name, names[i], names[j], float(np.clip(r, -1, 1))))
        return rows

    def to_frame(self, values: np.ndarray) -> pd.DataFrame:
        """Values by level and term."""
        index = pd.Index(self.grouping.levels, name=self.grouping.name)
        return pd.DataFrame(values, index, self.grouping.effects.names)

    def row_variance(self) -> float:
        """Var(z'b), on average over the rows."""
        return float(((self.grouping.effects.basis @ self.root) ** 2).sum(axis=1).mean())


def random_effects(
    point: Elimination, u: list[np.ndarray], sigma: float = 1.0
) -> tuple[list[RandomEffects], bool]:
    """Each factor's effects Λu, in the formula's order, and whether the fit is singular."""
    varies, found = point.sd > SINGULAR, {}
    for part, root, own in zip(point.model.parts, point.roots, u, strict=True):
        root = root * varies[part.effects]
        modes = own.reshape(part.grouping.shape) @ root.T
        found[part.grouping.name] = RandomEffects(part.grouping, sigma * root, modes)
    return [found[grouping.name] for grouping in point.model.design.groupings], not varies.all()
