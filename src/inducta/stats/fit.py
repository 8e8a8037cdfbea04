"""The result of fitting a mixed model, linear or generalised."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from inducta.checks import Seed
from inducta.display import Block, plain
from inducta.errors import InputError, choose
from inducta.stats import summaries
from inducta.stats.estimates import Estimates
from inducta.stats.tails import half_width
from inducta.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.stats.means import Means
    from inducta.stats.profile import Likelihood

_IN_DICT = (
    *("variance_components", "correlations", "group_effects", "aic", "bic", "r_squared"),
    *("dispersion", "identified", "separated", "n_groups", "n_parameters", "left_out"),
)


@dataclass(frozen=True, repr=False, eq=False)
class MixedFit(Estimates):
    """A fitted mixed model, from `lmm` or `glmm`.

    Attributes:
        formula: The model, with the columns spelled as in the data.
        family: "normal", "binomial" or "poisson".
        link: "identity", "logit", "probit" or "log". Effects and variances are on its scale.
        reml: Whether the criterion is the restricted likelihood.
        coefficients: By term: `estimate`, `se`, Satterthwaite's `df`, `t` and two-sided `p`.
            From `glmm`: `estimate`, `se`, `z` and `p`.
        criterion: −2 × the (restricted) log-likelihood, as lme4 prints it.
        sigma: The standard deviation of the residual in a row of weight 1. From `glmm`, 1.
        singular: Whether some combination of random effects has no variance.
        converged: Whether the search ended at a minimum.
        iterations: The steps that the search took.
        n_obs: The rows used.
        n_dropped: The rows left out for a missing value or a weight of 0.
        dropped_columns: Fixed effects left out because earlier ones determine them.
    """

    @property
    def fitted(self) -> np.ndarray:
        """The mean of the response in the rows used, with the groups' effects."""
        return self.predict()

    @property
    def residuals(self) -> np.ndarray:
        """The response less `fitted`. Counts of successes are taken as shares of their trials."""
        return self._response.y - self.fitted

    def intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Confidence limits of the fixed effects, from Satterthwaite's t or, for `glmm`, from z.

        Args:
            level: The confidence level.

        Returns:
            `lower` and `upper`, by term.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> fit = stats.lmm("y ~ x + (1 | id)", data)
            >>> fit.intervals(0.9).round(2).loc["x"].tolist()
            [0.77, 3.73]
        """
        table = self.coefficients
        half = half_width(level, np.asarray(table.get("df", np.inf))) * table["se"]
        return pd.DataFrame({"lower": table["estimate"] - half, "upper": table["estimate"] + half})

    def variance_intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Profile-likelihood limits of the random effects' standard deviations and correlations.

        As in lme4, the profile is that of the likelihood, also after a fit by REML.

        Args:
            level: The confidence level.

        Returns:
            `group`, `term`, `other`, `estimate`, `lower` and `upper`. Where `other` is empty, the
            row is a standard deviation; elsewhere it is the correlation of `term` and `other`.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> fit = stats.lmm("y ~ x + (1 | id)", data)
            >>> fit.variance_intervals()["group"].tolist()
            ['id', 'Residual']
        """
        from inducta.stats.profile import variance_intervals

        with one_thread(self._model.q):
            return variance_intervals(self, level)

    def anova(self) -> pd.DataFrame:
        """Type III tests of the fixed effects' terms, which are the same under any contrasts.

        Returns:
            By term: `F`, `df`, Satterthwaite's `denominator_df` and `p`, as lmerTest gives them.
            From `glmm`, Wald's `chi_squared`, `df` and `p`. Its `attrs["notes"]` names the terms
            that are tested where a number that is not centred is 0.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> fit = stats.lmm("y ~ x + (1 | id)", data)
            >>> fit.anova().round(2).loc["x"].tolist()
            [12.79, 1.0, 3.0, 0.04]
        """
        from inducta.stats.anova import anova

        with one_thread(self._model.q):
            return anova(self)

    def means(
        self,
        terms: str | Sequence[str] = (),
        *,
        by: str | Sequence[str] = (),
        slope: str | None = None,
        at: Mapping[str, Any] | None = None,
        adjust: str = "tukey",
        level: float = 0.95,
    ) -> Means:
        """Estimated marginal means or slopes, and their pairwise contrasts, as emmeans gives them.

        Other factors are averaged with equal weights. Numbers are held at their means, but one
        that has only two values is treated as a factor.

        Args:
            terms: The columns whose levels to compare, such as "dose" or ["dose", "sex"].
            by: Columns within whose levels to compare and correct separately.
            slope: A numeric column, to give its slopes in place of the means.
            at: Values to use for some columns, such as `{"age": [20, 60]}`.
            adjust: The correction of the contrasts' p values: "tukey", "holm" or "none".
            level: The confidence level.

        Returns:
            The `estimates` and their `contrasts`.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> fit = stats.lmm("y ~ x + (1 | id)", data)
            >>> fit.means("x").estimates["estimate"].round(2).tolist()
            [3.75, 6.0]
        """
        from inducta.stats.means import marginal_means

        with one_thread(self._model.q):
            return marginal_means(self, terms, by, slope, at or {}, adjust, level)

    def predict(
        self,
        data: Any = None,
        *,
        groups: bool | str | Sequence[str] = True,
        new_levels: bool = False,
        scale: str = "response",
    ) -> np.ndarray:
        """The mean of the response in new rows.

        Args:
            data: A table with the predictors. By default, the rows used.
            groups: Whether to add the groups' effects, or those of which grouping factors.
            new_levels: Whether a group that the fit has not seen gets effects of 0, or is an error.
            scale: "response" for probabilities and counts, or "link" for the linear predictor.

        Returns:
            A value for each row, which is NaN only where one of the row's values is missing.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> fit = stats.lmm("y ~ x + (1 | id)", data)
            >>> fit.predict({"x": [0, 2]}, groups=False).round(2).tolist()
            [3.75, 8.25]
        """
        from inducta.stats.prediction import linear_predictor

        choose("scale", scale, ["response", "link"])
        eta = linear_predictor(self, data, groups, new_levels)
        return self._mean(eta) if scale == "response" else eta

    def simulate(self, *, rng: Seed = None) -> np.ndarray:
        """A new response for the rows used, with new random effects and new noise.

        Args:
            rng: A seed or a NumPy generator.

        Returns:
            Values as `refit` takes them. After `cbind(yes, no) ~`, there are two columns.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> stats.lmm("y ~ x + (1 | id)", data).simulate(rng=1).shape
            (8,)
        """
        return self._simulate(np.random.default_rng(rng))

    def refit(self, y: ArrayLike | None = None, *, reml: bool | None = None) -> MixedFit:
        """Fit the same design to another response, or by the other criterion.

        Args:
            y: A value for each row used, or for each row of the data. It is on the scale of the
                formula's left side: after `log(rt) ~`, it holds logarithms. Yes and no are 1 and 0.
            reml: The criterion of a linear model. By default, that of this fit.

        Returns:
            The fit that a fresh call would give.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> stats.lmm("y ~ x + (1 | id)", data).refit(reml=False).reml
            False
        """
        return self._refit(None if y is None else self._new_response(y), reml)

    def plot(self) -> Figure:
        """Draw the fixed effects, two checks of the fit, and each group's effects.

        Returns:
            A Matplotlib figure.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> figure = stats.lmm("y ~ x + (1 | id)", data).plot()
        """
        from inducta.stats.figures import mixed_model

        return mixed_model(self)

    def summary(self) -> list[Block]:
        return summaries.overview(self) + self.notes()

    def notes(self) -> list[Block]:
        """What a reader must know before trusting the numbers, in sentences.

        Returns:
            Doubts about the fit, and what it left out. The list is empty if there is nothing.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, None], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> stats.lmm("y ~ x + (1 | id)", data).notes()
            ['Left out row 7: a value is missing.']
        """
        return [*summaries.doubts(self), *summaries.omissions(self)]

    def to_dict(self) -> dict[str, Any]:
        coding = {str(node): str(coding) for node, coding in self._model.design.codings.items()}
        more = {name: getattr(self, name) for name in _IN_DICT}
        return super().to_dict() | plain(more) | {"coding": coding}

    def _new_response(self, y: ArrayLike) -> np.ndarray:
        try:
            values = np.array(y, dtype=float)
        except (TypeError, ValueError):
            raise InputError("The new response must be a list of numbers.") from None
        design = self._model.design
        if self.n_dropped and values.shape[:1] == design.used.shape:
            values = values[design.used]
        pairs = design.formula.response.calls("cbind")
        if values.shape != ((self.n_obs, 2) if pairs else (self.n_obs,)):
            what = "pairs of counts" if pairs else "values"
            raise InputError(f"The new response needs {self.n_obs:,} {what}, not {values.shape}.")
        if not np.abs(values).max() < 1e100:
            raise InputError("The new response has missing or infinite values. Fit it afresh.")
        return values

    @property
    def _weights(self) -> np.ndarray:
        return np.ones(self.n_obs) if self._response.weights is None else self._response.weights

    @cached_property
    def _fixed_part(self) -> np.ndarray:
        return self._model.x @ self._beta + self._model.design.offset

    def _add_new_effects(self, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        for part in self._random:
            eta = eta + part.rows(rng.standard_normal(part.modes.shape) @ part.root.T)
        return eta

    # What differs between linear and generalised models. β and contrasts are in the fit's basis.

    @abstractmethod
    def _mean(self, eta: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _df(self, contrasts: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _likelihood(self) -> Likelihood: ...

    @abstractmethod
    def _simulate(self, rng: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def _refit(self, y: np.ndarray | None, reml: bool | None) -> MixedFit: ...
