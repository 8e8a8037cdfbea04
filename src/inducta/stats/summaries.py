"""What a fit says about itself, in tables and sentences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from inducta.display import Block, Table, show
from inducta.stats.factors import listed
from inducta.stats.matrix import contrasted, nearly_collinear
from inducta.stats.response import USE_FAMILY

if TYPE_CHECKING:
    from inducta.stats.fit import MixedFit

UNITS = {"logit": "log odds", "probit": "probits", "log": "log counts"}
_OVERDISPERSED = 1.2
_EXTREME_SD = 8.0
"""On the scale of a binomial model's link."""


def overview(fit: MixedFit) -> list[Block]:
    """The model, its estimates, and how its factors were coded."""
    method = "REML" if fit.reml else "maximum likelihood"
    fixed = "Fixed effects, with Satterthwaite's degrees of freedom"
    lines = [fit.formula]
    if fit.family != "normal":
        method, fixed = "Laplace's method", f"Fixed effects, in {UNITS[fit.link]}"
        response, success = fit._model.design.formula.response, fit._response.success
        of = "" if success is None else f", for the probability that {response} is {success!r}"
        lines.append(f"{fit.family.capitalize()} family with the {fit.link} link{of}.")
    groups = ", ".join(f"{count:,} levels of {name}" for name, count in fit.n_groups.items())
    rows = "weighted rows" if fit.family == "normal" and (fit._weights != 1).any() else "rows"
    shares = fit.r_squared
    lines += [
        f"Fitted by {method} to {fit.n_obs:,} {rows}, with {groups}.",
        f"{'REML criterion' if fit.reml else 'Deviance'} {fit.criterion:.2f}, "
        f"AIC {fit.aic:.2f}, BIC {fit.bic:.2f}. "
        f"R² {shares['marginal']:.3f} marginal, {shares['conditional']:.3f} conditional.",
    ]
    tables = {
        fixed: fit.coefficients,
        "Variance components": fit.variance_components,
        "Correlations of random effects": fit.correlations,
    }
    blocks: list[Block] = ["\n".join(lines)]
    blocks += [Table.from_frame(t, title=title) for title, t in tables.items() if len(t)]
    design = fit._model.design
    sides = [design.formula.fixed, *(bar.effects for bar in design.formula.bars)]
    coded = {
        node for s in sides for term in contrasted(s, design.codings).values() for node in term
    }
    if coded:
        blocks.append("\n".join(f"{v} has {c}." for v, c in design.codings.items() if v in coded))
    return blocks


def doubts(fit: MixedFit) -> Iterator[str]:
    """Reasons not to take the estimates at face value."""
    y = fit._response.y
    if not fit.converged:
        cause = ""
        if fit.family == "normal" and fit.sigma < 1e-4 * y.std():
            cause = "The random effects predict the response almost exactly. "
        yield f"The fit did not converge, so do not rely on it. {cause}Try fewer random effects."
    if fit.separated:
        yield (
            f"Separation: the fixed effects predict some rows perfectly, so the best values of "
            f"{listed(fit.separated)} are infinite, and their estimates and Wald tests mean "
            "nothing. Test them by comparing models, or merge the categories concerned."
        )
    for part in fit._random if fit.family == "binomial" else ():
        if part.row_variance() > _EXTREME_SD**2:
            yield (
                f"Separation by group: the effects of {part.grouping.name} predict the answers "
                "almost perfectly. Laplace's method is then unreliable, and so is this fit."
            )
    dispersion, df = fit.dispersion, fit.n_obs - fit.n_parameters
    if dispersion and dispersion > _OVERDISPERSED and chdtrc(df, dispersion * df) < 0.05:
        yield (
            f"Overdispersion: the counts vary {show(dispersion, 3)} times as much as the model "
            "allows, so its standard errors are too small. Add (1 | row), for a column that "
            "numbers the rows."
        )
    if not fit.identified:
        yield (
            "The variance components are not identified: other values fit just as well. Look "
            "for a group that is also a fixed effect, two names for one group, or a random "
            "slope that never varies within a group."
        )
    if fit.singular:
        yield (
            "The fit is singular: a random effect, or a combination of them, has no variance. "
            "A model with fewer random effects may fit as well."
        )
    if names := nearly_collinear(fit._model.design.fixed):
        yield (
            f"The earlier fixed effects all but determine {listed(names)}, so the estimates "
            "concerned may rest on rounding. Remove a copy, or centre the predictors."
        )
    if fit.family == "normal" and np.isin(y, (0, 1)).all():
        yield f"The response is always 0 or 1, but this model takes it to be normal. {USE_FAMILY}"


def omissions(fit: MixedFit) -> Iterator[str]:
    """The rows and columns that the fit does not use."""
    yield from map(str, fit.left_out)
    if fit.dropped_columns:
        names = ", ".join(fit.dropped_columns)
        yield f"Dropped, because the earlier fixed effects determine them: {names}."
