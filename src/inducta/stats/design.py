"""Turn a formula and a table into the matrices of the linear predictor Xβ + Zb + offset."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from inducta.errors import InputError
from inducta.stats.factors import Coding, Factor, listed
from inducta.stats.formula import Formula, Term, Terms, read_formula
from inducta.stats.functions import FACTORS, uncoded
from inducta.stats.matrix import Columns, Matrix, contrasted, model_matrix, orthogonalize
from inducta.stats.response import Response, read_response
from inducta.stats.syntax import Node
from inducta.stats.variables import Value, Variables, as_table, column_name, is_missing, subset
from inducta.tables import LeftOut, left_out
from inducta.tables.columns import folded

MAX_FIXED = 2_000
"""Columns of X."""
MAX_PER_GROUP = 32
"""Random effects for each level of one grouping factor."""
MAX_CROSSED = 5_000
"""Levels × effects, summed over all grouping factors but the largest."""


@dataclass(frozen=True)
class Grouping:
    """A grouping factor and its effects. Each of `sides` is an independent block of effects."""

    name: str
    codes: np.ndarray
    levels: list[str]
    effects: Columns
    blocks: list[int]
    variables: Term
    sides: list[Terms]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of levels and of effects."""
        return len(self.levels), len(self.effects.names)


@dataclass(frozen=True)
class Design:
    """All of a model but its response.

    `used` marks the table's complete rows. `values` holds the predictors in those rows, and
    `inputs` the whole columns that the fixed effects and offsets are made from.
    """

    formula: Formula
    used: np.ndarray
    left_out: list[LeftOut]
    fixed: Columns
    dropped_columns: tuple[str, ...]
    offset: np.ndarray | float
    groupings: list[Grouping]
    values: dict[Node, Value]
    codings: dict[Node, Coding]
    learned: dict[Node, Any]
    inputs: dict[str, pd.Series]

    @cached_property
    def terms(self) -> pd.Index:
        """The names of the fixed effects."""
        return pd.Index(self.fixed.names, name="term")

    def matrix(self, side: Terms, values: Mapping[Node, Value], n: int) -> Matrix:
        """One side's columns for `n` rows, those that the fit dropped included."""
        return model_matrix(contrasted(side, self.codings), values, self.codings, n)

    def evaluate(self, nodes: Iterable[Node], variables: Variables) -> dict[Node, Value]:
        """Predictors in new rows, with the fit's levels."""
        values: dict[Node, Value] = {}
        for node in nodes:
            if node not in self.codings:
                values[node] = variables.numeric(node)
                continue
            factor, levels = variables.factor(node), self.codings[node].levels
            values[node] = known = factor.with_levels(levels)
            for code in factor.codes[(known.codes < 0) & (factor.codes >= 0)][:1]:
                raise InputError(
                    f"The fit has no level {factor.levels[code]!r} of {node}. "
                    f"It has: {listed(levels)}."
                )
        return values

    def to_basis(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the fixed effects' whole matrix in the fit's basis, and which are estimable.

        A row is estimable if its dropped columns follow from the rest, as they do in the data.
        """
        reduced = rows[:, self.fixed.kept] @ self.fixed.to_units
        if not self.dropped_columns:
            return reduced, np.ones(len(rows), dtype=bool)
        whole = self._whole_in_basis
        size = np.abs(reduced) @ np.abs(whole) + 1e-4 * np.linalg.norm(whole, axis=0)
        return reduced, (np.abs(rows - reduced @ whole) <= 1e-5 * size).all(axis=1)

    @cached_property
    def _whole_in_basis(self) -> np.ndarray:
        n = len(self.fixed.basis)
        return self.fixed.basis.T @ self.matrix(self.formula.fixed, self.values, n).values / n


def build_design(
    text: str,
    data: Any,
    *,
    family: str = "normal",
    weights: Any = None,
    contrasts: Any = None,
    reference: Mapping[str, Any] | None = None,
) -> tuple[Design, Response]:
    """The design and the response, on the rows where no variable is missing."""
    formula, variables = _bind(text, data)
    response = read_response(formula.response, variables, weights, family)
    values, groups, offset, used = _evaluate(formula, variables, response.y)
    if not used.any():
        columns = {formula.response: response.y, **values, **groups}
        empty = [f" {node} is empty." for node, x in columns.items() if is_missing(x).all()]
        raise InputError(f"No row has a value in every column of the formula.{''.join(empty[:3])}")
    values = {node: subset(x, used) for node, x in values.items()}
    groups = {node: x.subset(used) for node, x in groups.items()}
    n = int(used.sum())
    codings = _code_factors(values, contrasts, reference)

    x = model_matrix(contrasted(formula.fixed, codings), values, codings, n, MAX_FIXED)
    fixed = orthogonalize(x.names, x.values)
    if n <= len(fixed.names):
        raise InputError(f"{n} complete rows are too few for {len(x.names)} fixed effects.")

    sides: dict[frozenset[Node], tuple[Term, list[Terms]]] = {}
    for bar in formula.bars:
        sides.setdefault(frozenset(bar.group), (bar.group, []))[1].append(bar.effects)
    # Counts have no free residual variance, so each row of them may have an effect of its own.
    counts = family == "poisson" or (family == "binomial" and response.weights is not None)
    groupings = [
        _grouping(group, parts, groups, values, codings, n + counts)
        for group, parts in sides.values()
    ]
    crossed = sum(sorted(math.prod(grouping.shape) for grouping in groupings)[:-1])
    if crossed > MAX_CROSSED:
        raise InputError(
            f"The grouping factors besides the largest have {crossed:,} random effects (levels × "
            f"effects). The limit is {MAX_CROSSED:,}: drop a random slope or a grouping factor."
        )
    frame, weighted = variables.frame, response.weights is not None
    nodes = [*formula.offsets, *(node for term in formula.fixed.terms for node in term)]
    reason = "a value is missing, or the weight is 0" if weighted else "a value is missing"
    design = Design(
        formula=formula,
        used=used,
        left_out=left_out(frame, ~used, reason),
        fixed=fixed,
        dropped_columns=tuple(name for j, name in enumerate(x.names) if j not in fixed.kept),
        offset=offset[used] if formula.offsets else 0.0,
        groupings=groupings,
        values=values,
        codings=codings,
        learned=variables.learned,
        inputs={
            name: variables.column(Node("name", name))
            for node in dict.fromkeys(nodes)
            for name in node.columns()
        },
    )
    kept_weights = None if response.weights is None else response.weights[used]
    return design, Response(response.y[used], kept_weights, response.success)


def complete_rows(text: str, data: Any) -> np.ndarray:
    """Which rows have a value for every variable on the right of a formula."""
    formula, variables = _bind(text, data)
    return _evaluate(formula, variables, np.zeros(len(variables.frame)))[-1]


def total_offset(formula: Formula, variables: Variables) -> np.ndarray:
    """The sum of a formula's offsets in each row."""
    total = np.zeros(len(variables.frame))
    for node in formula.offsets:
        if node.calls("poly"):
            raise InputError(f"{node} makes several columns, so it cannot be an offset.")
        total += variables.numeric(node)
    return total


def crossed_levels(factors: list[Factor]) -> Factor:
    """The combinations of levels that occur, named as in a:b. No value may be missing."""
    codes, levels, _ = factors[0]
    for inner in factors[1:]:
        pairs, codes = np.unique(codes * len(inner.levels) + inner.codes, return_inverse=True)
        positions = zip(*np.divmod(pairs, len(inner.levels)), strict=True)
        levels = [f"{levels[i]}:{inner.levels[j]}" for i, j in positions]
    return Factor(codes, levels)


def find_variable(name: Any, nodes: Iterable[Node], what: str) -> Node:
    """The variable that a user names, in full or by its column."""
    nodes, wanted = list(nodes), folded(str(name).strip("`"))
    matches = [node for node in nodes if folded(str(node).strip("`")) == wanted] or [
        node for node in nodes if [wanted] == [folded(column) for column in node.columns()]
    ]
    if len(matches) != 1:
        known = ", ".join(map(str, nodes)) or "none"
        raise InputError(f"{name!r} does not name one of the model's {what}. It has: {known}.")
    return matches[0]


def label_columns(formulas: list[Formula]) -> set[str]:
    """The columns that formulas use only as labels, which a reader must keep as written."""
    labels: set[str] = set()
    measures: set[str] = set()
    for formula in formulas:
        groups = formula.groups()
        for i, node in enumerate(
            [*groups, formula.response, *formula.offsets, *formula.predictors()]
        ):
            is_label = uncoded(node).kind == "name" and (i < len(groups) or node.calls(*FACTORS))
            (labels if is_label else measures).update(map(folded, node.columns()))
    return labels - measures


def _bind(text: str, data: Any) -> tuple[Formula, Variables]:
    frame = as_table(data)
    return read_formula(text, partial(column_name, frame)), Variables(frame)


def _evaluate(
    formula: Formula, variables: Variables, y: np.ndarray
) -> tuple[dict[Node, Value], dict[Node, Factor], np.ndarray, np.ndarray]:
    """The predictors, the groups, the offset, and which rows have them all."""
    values = {node: variables.predictor(node) for node in dict.fromkeys(formula.predictors())}
    groups = {node: variables.factor(node, ids=True) for node in dict.fromkeys(formula.groups())}
    offset = total_offset(formula, variables)
    missing = np.isnan(y + offset)
    for x in [*values.values(), *groups.values()]:
        missing |= is_missing(x)
    return values, groups, offset, ~missing


def _code_factors(values: dict[Node, Value], contrasts: Any, reference: Any) -> dict[Node, Coding]:
    """The coding of each factor. One that gets a reference level is reordered in `values`."""
    factors = {node: x for node, x in values.items() if isinstance(x, Factor)}
    if not isinstance(contrasts, str | Mapping | None) or not isinstance(reference, Mapping | None):
        raise InputError('Give contrasts and reference by factor, as in {"dose": "sum"}.')
    for name, level in (reference or {}).items():
        node = find_variable(name, factors, "factors")
        values[node] = factors[node] = factors[node].relevel(level, node)
    if isinstance(contrasts, str):
        wanted = dict.fromkeys(factors, contrasts)
    else:
        wanted = {find_variable(k, factors, "factors"): v for k, v in (contrasts or {}).items()}
    return {node: Coding.of(factor, wanted.get(node), node) for node, factor in factors.items()}


def _grouping(
    group: Term,
    sides: list[Terms],
    groups: dict[Node, Factor],
    values: dict[Node, Value],
    codings: dict[Node, Coding],
    too_many: int,
) -> Grouping:
    name = ":".join(map(str, group))
    codes, levels, _ = crossed_levels([groups[node] for node in group])
    if len(levels) < 2:
        raise InputError(f"{name} has only one level, and a variance needs at least two.")

    blocks: list[Columns] = []
    names: list[str] = []
    for side in sides:
        z = model_matrix(contrasted(side, codings), values, codings, len(codes), MAX_PER_GROUP)
        if len(levels) * len(z.names) >= too_many:
            raise InputError(
                f"{len(codes):,} rows cannot tell {len(levels) * len(z.names):,} random effects of "
                f"{name} from noise. Each of its {len(levels):,} levels needs more rows, or fewer "
                "effects."
            )
        block = orthogonalize(z.names, z.values)
        if repeated := [label for label in z.names if label in names or label not in block.names]:
            raise InputError(
                f"The random effect {repeated[0]} of {name} adds nothing to the others. Remove it; "
                "a bar term has an intercept unless it starts with 0 +."
            )
        blocks.append(block)
        names += z.names
        if len(names) > MAX_PER_GROUP:
            raise InputError(f"{name} has more than {MAX_PER_GROUP} random effects. Use fewer.")
    effects = blocks[0]
    if len(blocks) > 1:
        basis = np.hstack([block.basis for block in blocks])
        to_units = block_diag(*[block.to_units for block in blocks])
        effects = Columns(names, basis, to_units, list(range(len(names))))
    sizes = [len(block.names) for block in blocks]
    return Grouping(name, codes, levels, effects, sizes, group, sides)
