"""What a fitted mixed model holds, and the figures that are read straight from it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inducta.display import Result
from inducta.stats.effects import RandomEffects
from inducta.stats.products import Model
from inducta.stats.response import Response
from inducta.tables import LeftOut
from inducta.threads import one_thread


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Result, ABC):
    """The fields and properties of `MixedFit`, which documents the fields."""

    formula: str
    family: str
    link: str
    reml: bool
    coefficients: pd.DataFrame
    criterion: float
    sigma: float
    singular: bool
    converged: bool
    iterations: int
    n_obs: int
    n_dropped: int
    dropped_columns: tuple[str, ...]
    _model: Model
    _response: Response
    _beta: np.ndarray
    _covariance: np.ndarray
    _random: list[RandomEffects]

    @property
    @abstractmethod
    def identified(self) -> bool:
        """Whether the design determines every variance and correlation."""

    @property
    def separated(self) -> tuple[str, ...]:
        """The fixed effects whose best value is infinite, as they predict some rows perfectly."""
        return ()

    @property
    def dispersion(self) -> float | None:
        """For counts, Pearson's χ² over its degrees of freedom. Well above 1 is overdispersion."""
        return None

    @property
    def n_groups(self) -> dict[str, int]:
        """The number of levels of each grouping factor."""
        return {part.grouping.name: len(part.modes) for part in self._random}

    @property
    def n_parameters(self) -> int:
        """Fixed effects, variances and covariances, with the residual's if there is one."""
        return self._model.p + len(self._model.rows) + (self.family == "normal")

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return self.criterion + 2 * self.n_parameters

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self.criterion + math.log(self.n_obs) * self.n_parameters

    @property
    def r_squared(self) -> dict[str, float]:
        """Nakagawa's R²: `marginal` for the fixed effects, `conditional` with the groups' too."""
        fixed = float(np.var(self._model.x @ self._beta, ddof=1))
        random = [(part.row_variance(), len(part.modes) < self.n_obs) for part in self._random]
        total = fixed + sum(variance for variance, _ in random) + self._noise_variance()
        groups = sum(variance for variance, shared_by_rows in random if shared_by_rows)
        return {"marginal": fixed / total, "conditional": (fixed + groups) / total}

    @property
    def covariance(self) -> pd.DataFrame:
        """The sampling covariance of the fixed effects."""
        terms, to_units = self.coefficients.index, self._model.design.fixed.to_units
        return pd.DataFrame(to_units @ self._covariance @ to_units.T, terms, terms.rename(None))

    @property
    def contrasts(self) -> dict[str, pd.DataFrame]:
        """For each factor, the numbers that stand for its levels."""
        return {str(node): c.to_frame() for node, c in self._model.design.codings.items()}

    @property
    def variance_components(self) -> pd.DataFrame:
        """`group`, `term`, `variance` and `sd` of each random effect, and last of any residual."""
        rows = [row for part in self._random for row in part.variances()]
        if self.family == "normal":
            rows.append(("Residual", "", self.sigma**2))
        frame = pd.DataFrame(rows, columns=["group", "term", "variance"])
        return frame.assign(sd=np.sqrt(frame["variance"]))

    @property
    def correlations(self) -> pd.DataFrame:
        """`group`, `term`, `other` and `correlation`, which is missing if a variance is zero."""
        rows = [row for part in self._random for row in part.correlations()]
        return pd.DataFrame(rows, columns=["group", "term", "other", "correlation"])

    @property
    def group_effects(self) -> dict[str, pd.DataFrame]:
        """For each grouping factor, how far each level lies from the fixed effects (`ranef`)."""
        return {
            part.grouping.name: part.to_frame(part.modes @ part.grouping.effects.to_units.T)
            for part in self._random
        }

    @property
    def group_effects_se(self) -> dict[str, pd.DataFrame]:
        """The standard errors of `group_effects`, given the fixed effects and the variances."""
        with one_thread(self._model.q):
            covariances = self._conditional_covariances()
        names = [part.grouping.name for part in self._model.parts]
        tables = {}
        for part in self._random:
            blocks = covariances[names.index(part.grouping.name)]
            to_units = part.grouping.effects.to_units
            variances = np.einsum("jk,ikl,jl->ij", to_units, blocks, to_units)
            varies = (to_units @ part.root).any(axis=1)
            tables[part.grouping.name] = part.to_frame(np.sqrt(variances * varies))
        return tables

    @property
    def used(self) -> np.ndarray:
        """For each row of the data, whether it was used."""
        return self._model.design.used.copy()

    @property
    def left_out(self) -> list[LeftOut]:
        """The rows that were not used, by number and with the reason."""
        return list(self._model.design.left_out)

    @abstractmethod
    def _noise_variance(self) -> float: ...

    @abstractmethod
    def _conditional_covariances(self) -> list[np.ndarray]: ...
