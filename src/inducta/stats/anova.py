"""Type III tests of a model's terms.

The hypotheses are SAS's. With a column for every level, each term has estimable functions, which
treatment contrasts give. Those of a term are made orthogonal to those of the terms that contain it.
Where no cell is empty, they compare unweighted marginal means, with numeric predictors at 0.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from inducta.display import show
from inducta.stats.design import Design
from inducta.stats.factors import Coding
from inducta.stats.formula import Term
from inducta.stats.matrix import contrasted, model_matrix, orthogonalize

if TYPE_CHECKING:
    from inducta.stats.fit import MixedFit


def anova(fit: MixedFit) -> pd.DataFrame:
    """F tests with Satterthwaite's degrees of freedom, or for a generalised model Wald's χ²."""
    hypotheses = _hypotheses(fit._model.design)
    # Each hypothesis becomes uncorrelated contrasts, whose t² add up.
    contrasts = [
        np.linalg.eigh(rows @ fit._covariance @ rows.T)[1].T @ rows for rows in hypotheses.values()
    ]
    df = np.array([len(rows) for rows in contrasts], dtype=int)
    chi_squared = np.array([_wald(fit, rows) for rows in contrasts])
    index = pd.Index([":".join(map(str, term)) for term in hypotheses], name="term")
    if fit.family != "normal":
        columns = {"chi_squared": chi_squared, "df": df, "p": chdtrc(df, chi_squared)}
    else:
        each = np.split(fit._df(np.vstack(contrasts)), df.cumsum()[:-1]) if contrasts else []
        f, denominator = chi_squared / df, np.array([_denominator(own) for own in each])
        columns = {"F": f, "df": df, "denominator_df": denominator, "p": fdtrc(df, denominator, f)}
    table = pd.DataFrame(columns, index)
    table.attrs["notes"] = _tested_at_zero(fit._model.design)
    return table


def _tested_at_zero(design: Design) -> list[str]:
    """A sentence for each number that is not centred, and interacts with a term that is tested."""
    terms, notes = design.formula.fixed.terms, []
    for node in dict.fromkeys(node for term in terms for node in term):
        x = design.values[node]
        if not isinstance(x, np.ndarray) or x.size != len(x) or abs(x.mean()) <= 0.1 * x.std():
            continue
        wider = [set(term) - {node} for term in terms if node in term]
        if tested := [":".join(map(str, term)) for term in terms if term and set(term) in wider]:
            notes.append(
                f"{', '.join(tested)} {'is' if len(tested) == 1 else 'are'} tested at {node} = 0. "
                f"For a test at its mean, {show(x.mean())}, write scale({node}, scale=FALSE)."
            )
    return notes


def _wald(fit: MixedFit, rows: np.ndarray) -> float:
    basis = np.linalg.qr(rows.T)[0]
    estimate = fit._beta @ basis
    return float(estimate @ np.linalg.solve(basis.T @ fit._covariance @ basis, estimate))


def _denominator(df: np.ndarray) -> float:
    """Fai and Cornelius: the F whose mean is that of the contrasts' mean t²."""
    if np.ptp(df) < 1e-4:
        return float(df.mean())
    if df.min() <= 2:
        return 2.0
    mean = float((df / (df - 2)).mean())
    return 2 * mean / (mean - 1)


def _hypotheses(design: Design) -> dict[Term, np.ndarray]:
    """The rows L of each term's hypothesis Lβ = 0. A term that is dropped whole has none."""
    n, terms = len(design.fixed.basis), contrasted(design.formula.fixed, design.codings)
    codings = {
        # Fewer contrasts than a factor could have are tested as they are.
        node: coding if len(coding.suffixes) < len(coding.levels) - 1 else Coding(coding.levels)
        for node, coding in design.codings.items()
    }
    x = model_matrix(terms, design.values, codings, n)
    treatment = orthogonalize(x.names, x.values)
    owners = [x.terms[j] for j in treatment.kept]
    from_fit = treatment.to_units @ (treatment.basis.T @ design.fixed.basis / n)
    places = {term: [j for j, owner in enumerate(owners) if owner == term] for term in terms}

    partial = {node for node, coding in codings.items() if coding.scheme == "own"}
    every_level = {term: partial & own for term, own in terms.items()}
    whole = model_matrix(every_level, design.values, codings, n).values
    functions = whole.T @ treatment.basis / n @ treatment.to_units.T
    # In units of each column's size, so that rounding is alike in all.
    sizes = np.linalg.norm(x.values[:, treatment.kept], axis=0)
    functions[np.abs(functions) * sizes <= 1e-9 * np.linalg.norm(whole, axis=0)[:, None]] = 0

    hypotheses = {}
    for term in design.formula.fixed.terms:
        if not places[term]:
            continue
        wider = [
            j
            for other in terms
            if set(term) < set(other) and set(other) - set(term) <= codings.keys()
            for j in places[other]
        ]
        overlap = np.linalg.lstsq(functions[:, wider], functions[:, places[term]])[0]
        hypotheses[term] = from_fit[places[term]] - overlap.T @ from_fit[wider]
    return hypotheses
