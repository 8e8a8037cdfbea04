"""Compare two mixed models by their likelihood ratio."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from inducta.display import Block, Result, Table, show
from inducta.errors import InputError
from inducta.stats.design import Design, Grouping
from inducta.stats.fit import MixedFit
from inducta.stats.products import free_entries


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """A likelihood-ratio test.

    Attributes:
        models: The smaller model, then the larger: `formula`, `n_parameters`, `deviance`, `aic`,
            `bic`, `singular` and `converged`, all by maximum likelihood.
        nested: Whether the smaller model is a special case of the larger.
        chi_square: The fall in deviance from the smaller model to the larger.
        df: The number of parameters that the larger model adds.
        p: The χ² tail probability, or None unless the models are nested and differ in size.
    """

    models: pd.DataFrame
    nested: bool
    chi_square: float
    df: int
    p: float | None

    def summary(self) -> list[Block]:
        models = list(enumerate(self.models.itertuples(), start=1))
        rows = [
            (i, m.n_parameters, *(f"{x:.2f}" for x in (m.deviance, m.aic, m.bic)))
            for i, m in models
        ]
        if self.p is not None:
            verdict = f"χ²({self.df}) = {show(self.chi_square)}, p = {show(self.p, 3)}."
        elif self.nested:
            verdict = "The two formulas are the same model, so there is nothing to test."
        else:
            verdict = "Neither model contains the other, so there is no test. Prefer the lower AIC."
        return [
            "\n".join(f"Model {i}: {m.formula}" for i, m in models),
            Table(["model", "parameters", "deviance", "AIC", "BIC"], rows, "By maximum likelihood"),
            verdict,
            *(
                f"Model {i} did not converge: do not rely on this."
                for i, m in models
                if not m.converged
            ),
        ]


def compare(first: MixedFit, second: MixedFit) -> Comparison:
    """Test the smaller of two fits against the larger, as lme4's `anova` does.

    REML fits are first refitted by maximum likelihood. Where the larger model adds a variance,
    whose null value lies on the boundary, p errs on the large side.

    Args:
        first: A fit from `lmm` or `glmm`.
        second: A fit of the same family, to the same response in the same rows.

    Returns:
        The test, which has a p value only if one model contains the other.

    Example:
        >>> from inducta import stats
        >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
        >>> fits = stats.lmm("y ~ (1 | id)", data), stats.lmm("y ~ x + (1 | id)", data)
        >>> stats.compare(*fits).df
        1
    """
    if first.family != second.family:
        raise InputError(
            f"A {first.family} and a {second.family} fit have likelihoods that cannot be compared."
        )
    if not np.array_equal(first._response.y, second._response.y):
        raise InputError(
            f"The fits differ in their response or their rows ({first.n_obs:,} and "
            f"{second.n_obs:,}). Fit both to one response, on the rows that are complete for both."
        )
    if not (first._weights == second._weights).all():
        raise InputError("The fits have different weights. Give both the same.")
    fits = [fit.refit(reml=False) if fit.reml else fit for fit in (first, second)]
    small, large = sorted(fits, key=lambda fit: fit.n_parameters)
    models = pd.DataFrame(
        [
            (f.formula, f.n_parameters, f.criterion, f.aic, f.bic, f.singular, f.converged)
            for f in (small, large)
        ],
        columns=["formula", "n_parameters", "deviance", "aic", "bic", "singular", "converged"],
    )
    nested = small.link == large.link and _contains(large._model.design, small._model.design)
    fall, df = small.criterion - large.criterion, large.n_parameters - small.n_parameters
    fall = max(fall, 0.0) if nested else fall
    return Comparison(models, nested, fall, df, float(chdtrc(df, fall)) if nested and df else None)


def _contains(large: Design, small: Design) -> bool:
    # A span that holds a random combination of some columns holds them all.
    basis, weights = large.fixed.basis, np.random.default_rng(0).uniform(1, 2, len(small.terms))
    column = small.fixed.basis @ weights + small.offset - large.offset
    spans = np.abs(basis @ (column @ basis / len(basis)) - column).max() < 1e-5
    return bool(spans) and _contains_covariance(large.groupings, small.groupings)


def _contains_covariance(large: list[Grouping], small: list[Grouping]) -> bool:
    """Whether the larger model can give the rows any covariance ZΨZ' that the smaller can.

    So it can if it matches one random Ψ, which is tried on a few random vectors.
    """
    rng = np.random.default_rng(0)
    count = 1 + max(2 * k // m for m, k in (grouping.shape for grouping in large))
    probes = rng.standard_normal((count, len(large[0].codes)))
    products = _covariance_products(small, probes)
    wanted = rng.uniform(1, 2, len(products)) @ products
    products = _covariance_products(large, probes)
    missed = wanted - np.linalg.lstsq(products @ products.T, products @ wanted)[0] @ products
    return bool(missed @ missed < 1e-12 * (wanted @ wanted))


def _covariance_products(groupings: list[Grouping], probes: np.ndarray) -> np.ndarray:
    """Z (∂Ψ/∂a) Z' times the probes, laid end to end, with a row for each free entry a of Ψ."""
    rows = []
    for grouping in groupings:
        z, codes = grouping.effects.basis.T, grouping.codes
        totals = [np.array([np.bincount(codes, c * probe)[codes] for probe in probes]) for c in z]
        pairs = free_entries(tuple(grouping.blocks))[1]
        rows += [(z[i] * totals[j] + z[j] * totals[i]).ravel() for i, j in pairs]
    return np.array(rows)
