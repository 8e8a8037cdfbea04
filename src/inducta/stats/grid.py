"""The reference grid: the values of the predictors over which marginal means are taken."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from inducta.checks import finite
from inducta.display import show
from inducta.errors import InputError
from inducta.stats.design import Design, find_variable, total_offset
from inducta.stats.factors import Factor, level_names
from inducta.stats.formula import Term
from inducta.stats.functions import FACTORS, uncoded
from inducta.stats.matrix import contrasted, model_matrix
from inducta.stats.syntax import Node
from inducta.stats.variables import Variables
from inducta.tables.columns import folded

_MOST_CELLS = 2_000_000


class Grid:
    """Some values for each column of the fixed effects: all levels of a factor, a number's mean."""

    def __init__(self, design: Design, at: Mapping[str, Any]) -> None:
        self.design = design
        self._nodes = list(dict.fromkeys(n for term in design.formula.fixed.terms for n in term))
        frame = pd.DataFrame({name: x[design.used].array for name, x in design.inputs.items()})
        for column in design.inputs.values():
            frame.attrs["decimal"] = column.attrs.get("decimal", ".")
        data = Variables(frame)
        self.values: dict[str, np.ndarray] = {}
        self._sd: dict[str, float] = {}
        for name, column in data.frame.items():
            if (factor := self._as_factor(name, data)) is not None:
                self.values[name] = np.array(factor.levels, dtype=object)
                if column.dtype.kind in "biuf":
                    first_rows = np.unique(factor.codes, return_index=True)[1]
                    self.values[name] = column.to_numpy()[first_rows]
                continue
            x = data.numeric(Node("name", name))
            self._sd[name], self.values[name] = float(x.std()), np.array([x.mean()])
            if np.isin(x, (x.min(), x.max())).all():
                self.values[name] = np.unique(x)
        self._chosen = {self.column(name) for name in at}
        for name, chosen in at.items():
            self._choose(self.column(name), chosen)

    def _as_factor(self, name: str, data: Variables) -> Factor | None:
        """A column's categories, in the model's order, unless it is numeric."""
        column = Node("name", name)
        for node in self._nodes:
            if uncoded(node) == column and isinstance(value := self.design.values[node], Factor):
                return value
        compared = any(
            part.kind in ("==", "!=") and part.parts[1].kind == "string" and name in part.columns()
            for node in self._nodes
            for part in node.walk()
        )
        made = any(node.calls(*FACTORS) and name in node.columns() for node in self._nodes)
        return data.factor(column) if compared or made else None

    def _choose(self, name: str, chosen: Any) -> None:
        given = np.atleast_1d(np.array(chosen, dtype=object)).tolist()
        if not given:
            raise InputError(f"at gives no value for {name}.")
        if name in self._sd:
            self.values[name] = finite(f"at: {name}", given)
            return
        known = Factor(np.empty(0), level_names(self.values[name].tolist()))
        places = [known.levels.index(known.level(value, name)) for value in given]
        self.values[name] = self.values[name][places]

    def has(self, name: str) -> bool:
        """Whether a name is that of a column."""
        return folded(name) in map(folded, self.values)

    def column(self, name: str) -> str:
        """The column that a user names, by itself or by its variable in the formula."""
        name = str(name).strip()
        for node in self._nodes:
            if name == str(node) and len(node.columns()) == 1:
                return node.columns()[0]
        columns = [Node("name", column) for column in self.values]
        return find_variable(name, columns, "fixed predictors").text

    def numeric_column(self, name: str) -> str:
        """The same, for a column that has a slope."""
        name = self.column(name)
        steps = any(name in node.columns() for node in self._nodes if node in self.design.codings)
        if name not in self._sd or steps:
            raise InputError(f"{name} enters the model as categories, so it has no slope.")
        if not self._sd[name]:
            raise InputError(f"{name} never varies, so it has no slope.")
        return name

    def size(self, names: list[str]) -> int:
        """The number of combinations of these columns' values."""
        return math.prod(len(self.values[name]) for name in names)

    def cells(self, names: list[str]) -> pd.DataFrame:
        """Those combinations, with the first column varying fastest."""
        places = self._places(names)
        columns = {name: self.values[name][places[name]] for name in names}
        return pd.DataFrame(columns, range(self.size(names)))

    def _places(self, names: list[str]) -> dict[str, np.ndarray]:
        if self.size(names) > _MOST_CELLS:
            raise InputError(f"{', '.join(names)} have too many combinations. Give fewer in at.")
        cell = np.arange(self.size(names))
        return {
            name: cell // self.size(names[:i]) % len(self.values[name])
            for i, name in enumerate(names)
        }

    def rows(self, names: list[str], slope: str | None) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the mean row of the model matrix and the mean offset, or their slopes.

        Each term is averaged over its own columns alone, so the whole grid is never built.
        """
        design, wanted = self.design, self._places(names)
        terms = contrasted(design.formula.fixed, design.codings)
        blocks = []
        for term in [*terms, None]:
            if term is None and self._at_mean_offset(names, slope):
                blocks.append(
                    np.full((self.size(names), 1), 0 if slope else np.mean(design.offset))
                )
                continue
            nodes = design.formula.offsets if term is None else term
            used = list(dict.fromkeys(name for node in nodes for name in node.columns()))
            kept = [name for name in used if name in names]
            cells = self.cells(kept + [name for name in used if name not in names])
            if slope is None:
                x = self._evaluate(term, terms, cells)
            elif slope in used:
                step = 1e-5 * self._sd[slope]
                up, down = cells[slope] + step, cells[slope] - step
                above, below = (cells.assign(**{slope: values}) for values in (up, down))
                change = self._evaluate(term, terms, above) - self._evaluate(term, terms, below)
                x = change / (up - down).to_numpy()[:, None]
            else:
                x = 0 * self._evaluate(term, terms, cells)
            means = x.reshape(-1, self.size(kept), x.shape[1]).mean(axis=0)
            place = np.zeros(self.size(names), dtype=int)
            for i, name in enumerate(kept):
                place += wanted[name] * self.size(kept[:i])
            blocks.append(means[place])
        whole = np.hstack(blocks)
        return whole[:, :-1], whole[:, -1]

    def _at_mean_offset(self, names: list[str], slope: str | None) -> bool:
        """Whether the offset is held at its mean, as in emmeans, since no one asks about it."""
        columns = {name for node in self.design.formula.offsets for name in node.columns()}
        return not columns & {*names, slope, *self._chosen}

    def _evaluate(self, term: Term | None, terms: dict, cells: pd.DataFrame) -> np.ndarray:
        """A term's columns in some cells, or for None the offset."""
        design = self.design
        variables = Variables(cells, design.learned)
        if term is None:
            return total_offset(design.formula, variables)[:, None]
        values = design.evaluate(term, variables)
        return model_matrix({term: terms[term]}, values, design.codings, len(cells)).values

    def notes(self, names: list[str], slope: str | None) -> list[str]:
        """What became of the other columns, in sentences."""
        design, shown = self.design, set(self.values)
        if mean_offset := self._at_mean_offset(names, slope):
            shown = {name for node in self._nodes for name in node.columns()}
        others = [name for name in self.values if name in shown and name not in names]
        averaged = [name for name in others if len(self.values[name]) > 1]
        held = [f"{name} = {show(self.values[name][0])}" for name in others if name not in averaged]
        if mean_offset and design.formula.offsets:
            held.append(f"the mean offset, {show(np.mean(design.offset))}")
        sentences = []
        if averaged:
            sentences.append(f"Averaged with equal weights over {', '.join(averaged)}.")
        if held:
            sentences.append(f"Taken at {', '.join(held)}.")
        for name in names:
            if name in self._sd and len(self.values[name]) == 1 and name not in self._chosen:
                sentences.append(
                    f"{name} is a number, so it is held at its mean. To compare values of it, give "
                    f"them in at (--at {name}=A,B), or fit factor({name})."
                )
        wanted = {*names, *([slope] if slope else [])}
        for term in design.formula.fixed.terms:
            columns = {name for node in term for name in node.columns()}
            if wanted and wanted < columns:
                sentences.append(
                    f"The model has the interaction {':'.join(map(str, term))}, so these depend "
                    f"on {', '.join(sorted(columns - wanted))}."
                )
                break
        return [" ".join(sentences)] if sentences else []
