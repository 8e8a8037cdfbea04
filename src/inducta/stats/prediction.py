"""A fit's linear predictor, in its own rows or in new ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from inducta.errors import InputError
from inducta.stats.design import Design, Grouping, crossed_levels, total_offset
from inducta.stats.effects import RandomEffects
from inducta.stats.formula import Terms
from inducta.stats.variables import Variables, as_table, is_missing
from inducta.tables.columns import folded

if TYPE_CHECKING:
    from inducta.stats.fit import MixedFit


def linear_predictor(
    fit: MixedFit, data: Any, groups: bool | str | Sequence[str], new_levels: bool
) -> np.ndarray:
    """Xβ + offset, plus Zb for the chosen grouping factors."""
    parts, design = _chosen(fit._random, groups), fit._model.design
    if data is None:
        return fit._fixed_part + sum(part.rows(part.modes) for part in parts)
    variables = Variables(as_table(data), design.learned)
    x, missing = _columns(design, design.formula.fixed, variables)
    x, estimable = design.to_basis(x)
    for row in variables.frame.index[~estimable & ~missing][:1]:
        raise InputError(
            f"The fit cannot predict row {row}: no row of its data has that combination of "
            f"predictors, and so it dropped {', '.join(design.dropped_columns)}."
        )
    eta = x @ fit._beta + total_offset(design.formula, variables)
    for part in parts:
        sides = [_columns(design, side, variables) for side in part.grouping.sides]
        z = np.hstack([columns for columns, _ in sides]) @ part.grouping.effects.to_units
        codes, unnamed = _levels(part.grouping, variables, new_levels)
        eta += (z * part.modes[codes]).sum(axis=1) * (codes >= 0)
        missing |= unnamed | np.any([gaps for _, gaps in sides], axis=0)
    return np.where(missing, np.nan, eta)


def _chosen(parts: list[RandomEffects], groups: bool | str | Sequence[str]) -> list[RandomEffects]:
    if not isinstance(groups, str | Sequence):
        return parts if groups else []
    known = {folded(part.grouping.name.strip("`")): part for part in parts}
    chosen = {}
    for name in [groups] if isinstance(groups, str) else groups:
        if (key := folded(str(name).strip("`"))) not in known:
            names = ", ".join(part.grouping.name for part in parts)
            raise InputError(f"There is no grouping factor {name!r}. The model has: {names}.")
        chosen[key] = known[key]
    return list(chosen.values())


def _columns(design: Design, side: Terms, variables: Variables) -> tuple[np.ndarray, np.ndarray]:
    """One side's matrix, and which rows lack a value for it."""
    values = design.evaluate({node: None for term in side.terms for node in term}, variables)
    missing = np.zeros(len(variables.frame), dtype=bool)
    for node, value in values.items():
        missing |= is_missing(value)
        if isinstance(value, np.ndarray):
            values[node] = np.nan_to_num(value)
    return design.matrix(side, values, len(missing)).values, missing


def _levels(
    grouping: Grouping, variables: Variables, new_levels: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's level among the fit's, or −1, and which rows name no level."""
    try:
        factors = [variables.factor(node, ids=True) for node in grouping.variables]
    except InputError as error:
        raise InputError(f"{error} To leave out the groups' effects, give groups=False.") from None
    named = np.all([factor.codes >= 0 for factor in factors], axis=0)
    found = crossed_levels([factor.subset(named) for factor in factors])
    places = {level.casefold(): place for place, level in enumerate(grouping.levels)}
    places |= {level: place for place, level in enumerate(grouping.levels)}
    own = [places.get(level, places.get(level.casefold(), -1)) for level in found.levels]
    if -1 in own and not new_levels:
        raise InputError(
            f"The fit has no level {found.levels[own.index(-1)]!r} of {grouping.name}. To predict "
            "an average group there, give new_levels=True, or --new-levels."
        )
    codes = np.full(len(named), -1)
    codes[named] = np.array(own, dtype=int)[found.codes]
    return codes, ~named
