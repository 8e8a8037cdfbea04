"""Model matrices as R builds them, and the orthogonal columns that a fit works with."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from inducta.errors import InputError
from inducta.stats.factors import Coding, Factor
from inducta.stats.formula import Term, Terms
from inducta.stats.syntax import Node
from inducta.stats.variables import Value

INTERCEPT = "(Intercept)"


class Matrix(NamedTuple):
    """Named columns, and the term that each belongs to. The intercept's term is empty."""

    names: list[str]
    terms: list[Term]
    values: np.ndarray


@dataclass(frozen=True)
class Columns:
    """The `kept` columns of a model matrix, held as `basis @ inv(to_units)`.

    Fitting sees only the basis, which is the same in whatever units the predictors come.
    `to_units` takes coefficients of the basis to coefficients of the named columns.
    """

    names: list[str]
    basis: np.ndarray
    to_units: np.ndarray
    kept: list[int]


def contrasted(side: Terms, factors: Mapping[Node, Coding]) -> dict[Term, set[Node]]:
    """For each term, the factors that enter by contrasts, and not by a column for every level.

    A factor has contrasts if the rest of its term lies within an earlier term. Without an
    intercept, the first factor keeps all its levels.
    """
    found: dict[Term, set[Node]] = {(): set()} if side.intercept else {}
    has_constant = side.intercept
    for term in side.terms:
        earlier, found[term] = [set(), *map(set, found)], set()
        for node in term:
            if node in factors:
                if has_constant and any(set(term) - {node} <= other for other in earlier):
                    found[term].add(node)
                has_constant = True
    return found


def model_matrix(
    terms: Mapping[Term, set[Node]],
    values: Mapping[Node, Value],
    codings: Mapping[Node, Coding],
    n: int,
    limit: float = math.inf,
) -> Matrix:
    """The columns of `terms`, as `contrasted` gives them, for `n` rows."""
    names: list[str] = []
    owners: list[Term] = []
    blocks = [np.empty((0, n))]
    for term, with_contrasts in terms.items():
        labels, block = [""], np.ones((1, n))
        for node in term:
            x, coding = values[node], codings[node] if node in with_contrasts else None
            suffixes = coding.suffixes if coding else _suffixes(x)
            if len(names) + len(labels) * len(suffixes) > limit:
                raise InputError(
                    f"{':'.join(map(str, term))} takes the model past {limit:,} columns of "
                    "effects. Use fewer terms or categories; an ID belongs after a bar."
                )
            if not isinstance(x, Factor):
                rows = np.atleast_2d(x.T)
            elif coding:
                rows = coding.matrix.T[:, x.codes]
            else:
                rows = np.arange(len(x.levels))[:, None] == x.codes
            labels = [f"{a}:{node}{b}" if a else f"{node}{b}" for b in suffixes for a in labels]
            with np.errstate(over="ignore", invalid="ignore"):
                block = (rows[:, None] * block).reshape(len(labels), n)
        if len(term) > 1 and not np.abs(block).max(initial=0) < 1e100:
            raise InputError(f"{labels[0]} is too large. Give its columns smaller units.")
        names += labels if term else [INTERCEPT]
        owners += [term] * len(labels)
        blocks.append(block)
    return Matrix(names, owners, np.concatenate(blocks).T)


def _suffixes(x: Value) -> list[str]:
    if isinstance(x, Factor):
        return x.levels
    return [""] if x.size == len(x) else [str(j + 1) for j in range(x.shape[1])]


def orthogonalize(names: list[str], x: np.ndarray) -> Columns:
    """Orthogonal columns of mean square 1, without those that earlier ones determine."""
    n, p = x.shape
    if p == 0:
        return Columns([], x, np.eye(0), [])
    packed, tau, _, _ = lapack.dgeqrf(x, lwork=64 * p)
    r = np.triu(packed[:p])
    kept = _independent(r, names[0] == INTERCEPT)
    if len(kept) < p:
        rest = orthogonalize([names[j] for j in kept], x[:, kept])
        return Columns(rest.names, rest.basis, rest.to_units, [kept[j] for j in rest.kept])
    basis = lapack.dorgqr(packed, tau, lwork=64 * p)[0]
    root = math.sqrt(n) * np.sign(r.diagonal())
    return Columns(names, np.ascontiguousarray(basis * root), lapack.dtrtri(r)[0] * root, kept)


def _independent(r: np.ndarray, intercept: bool) -> list[int]:
    """The columns of a triangular factor that add a direction to those before them.

    As in lme4, a column must add 10⁻⁷ of its length. One that is only far from zero, as clock
    times are, stays all the same.
    """
    squares = r * r
    length = np.sqrt(squares.sum(axis=0))
    about_mean = np.sqrt(squares[1:].sum(axis=0)) if intercept else length
    floor = np.clip(1e-3 * about_mean, 1e-10 * length, 1e-7 * length)
    if len(r) == len(floor) and (np.abs(r.diagonal()) > floor).all():
        return list(range(len(r)))
    kept: list[int] = []
    basis = np.zeros((len(r), len(r)))
    for j, column in enumerate(r.T):
        for _ in range(2):
            column = column - basis[: len(kept)] @ column @ basis[: len(kept)]
        if (added := np.linalg.norm(column)) > floor[j]:
            basis[len(kept)] = column / added
            kept.append(j)
    return kept


def nearly_collinear(columns: Columns) -> list[str]:
    """The columns of which earlier ones leave less than 10⁻⁴ of the standard deviation."""
    if len(columns.names) < 2:
        return []
    r = lapack.dtrtri(columns.to_units)[0]
    about_mean = np.linalg.norm(r[1:] if columns.names[0] == INTERCEPT else r, axis=0)
    return [columns.names[j] for j in np.flatnonzero(r.diagonal() < 1e-4 * about_mean)]
