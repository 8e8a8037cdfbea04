"""The values of a formula's variables in a table."""

from __future__ import annotations

import re
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from inducta.errors import InputError
from inducta.stats import functions
from inducta.stats.factors import Factor, level_names, listed
from inducta.stats.functions import ARITHMETIC, ELEMENTWISE, FACTORS, LOGIC, options
from inducta.stats.syntax import Node
from inducta.tables import as_frame, find_column, numbers

Value = np.ndarray | Factor
"""A column of numbers, several such columns (from `poly`), or categories."""

_FEW_LEVELS = 20
_OPEN_ENDED = re.compile(r"\d+\+")
_LIKE_NUMBER = re.compile(r"\W*\d[\d.,]*(?:[eE][-+]?\d+)?\W*")


def as_table(data: Any) -> pd.DataFrame:
    """A pandas frame whose columns are named by text."""
    frame = as_frame(data)
    if hasattr(data, "to_pandas"):
        # The order in which a Polars Categorical arrives is an accident. An Enum's is meant, and
        # an Enum is Polars' counterpart of R's plain factor.
        frame = frame.astype(
            {
                name: pd.CategoricalDtype(dtype.categories, False) if dtype.ordered else object
                for name, dtype in frame.dtypes.items()
                if isinstance(dtype, pd.CategoricalDtype)
            }
        )
    if not all(isinstance(name, str) for name in frame.columns.tolist()):
        frame = frame.rename(columns=str)
    return frame


def column_name(frame: pd.DataFrame, name: str) -> str:
    """The table's own spelling of a name, which only one column may have."""
    name = find_column(frame, name)
    if not isinstance(frame.columns.get_loc(name), int):
        raise InputError(f"Several columns are called {name!r}. Rename all but one.")
    return name


def is_missing(value: Value) -> np.ndarray:
    """For each row, whether it has no value."""
    if isinstance(value, Factor):
        return value.codes < 0
    return np.isnan(value if value.ndim == 1 else value[:, 0])


def subset(value: Value, rows: np.ndarray) -> Value:
    """The value in some rows, none of them missing."""
    return value.subset(rows) if isinstance(value, Factor) else value[rows]


class Variables:
    """Evaluates variables in a table.

    `learned` collects what `scale` and `poly` take from the data. Given that of a fit, the table
    holds new rows, which are transformed as the fit's were.
    """

    def __init__(self, frame: pd.DataFrame, learned: dict[Node, Any] | None = None) -> None:
        self.frame = frame
        self._columns: dict[str, pd.Series] = {}
        self.new_rows = learned is not None
        self.learned = {} if learned is None else learned

    def column(self, node: Node) -> pd.Series:
        """The column that a name stands for."""
        if node.text not in self._columns:
            self._columns[node.text] = self.frame[column_name(self.frame, node.text)]
        return self._columns[node.text]

    def predictor(self, node: Node) -> Value:
        """Numbers, or categories if the column holds text or the formula asks for them."""
        if node.calls(*FACTORS) or _is_logical(node):
            return self.factor(node)
        if node.kind != "name":
            return self.numeric(node)
        column = self.column(node)
        if column.dtype.kind in "iuf":
            return self.numeric(node)
        if column.dtype.kind in "mM":
            raise InputError(
                f"{node} holds dates or times. Turn them into numbers, or write factor({node})."
            )
        categories = self.factor(node)
        if column.dtype.kind == "b" or isinstance(column.dtype, pd.CategoricalDtype):
            return categories
        _refuse_near_twins(node, categories.levels)

        # Numbers that are mistyped, or written in a strange way, must not pass for categories.
        levels, remedy = categories.levels, f"If these are categories, write factor({node})."
        many = len(levels) > _FEW_LEVELS
        if not many and any(map(_OPEN_ENDED.fullmatch, levels)):
            return categories
        like_number = _LIKE_NUMBER.match if many else _LIKE_NUMBER.fullmatch
        if 2 * sum(bool(like_number(level)) for level in levels) <= min(len(levels), _FEW_LEVELS):
            return categories
        try:
            values = self.numeric(node)
        except InputError as error:
            raise InputError(f"{error} {remedy}") from None
        if pd.api.types.infer_dtype(column) != "string":
            return values
        if many:
            raise InputError(
                f"{node} holds numbers as text. For a slope, write I({node}). {remedy}"
            )
        return categories

    def factor(self, node: Node, *, ids: bool = False) -> Factor:
        """Categories. With `ids`, labels that differ only in letter case are one."""
        if node.kind == "name":
            return Factor.of(self.column(node), ids=ids)
        if _is_logical(node):
            codes = np.nan_to_num(self.numeric(node), nan=-1).astype(np.intp)
            return Factor(codes, ["FALSE", "TRUE"])
        if node.calls("poly"):
            raise InputError(f"{node} makes several columns, so it cannot name groups.")
        if not node.calls(*FACTORS):
            return Factor.of(pd.Series(self.numeric(node)))
        inner, given = node.parts[0].bare(), options(node)
        factor = self.factor(inner)
        if self.new_rows:
            return factor
        if "ref" in given:
            return factor.relevel(given["ref"], inner)
        if "levels" in given:
            levels = list(dict.fromkeys(level_names(given["levels"])))
            if unlisted := [level for level in factor.levels if level not in levels]:
                raise InputError(f"{node} leaves out {listed(unlisted)}. List every level.")
            factor = factor.with_levels(levels)
        return factor._replace(ordered=True) if node.calls("ordered") else factor

    def numeric(self, node: Node) -> np.ndarray:
        """Floats, with NaN only where a column's value is missing."""
        if node.kind in ("number", "flag"):
            constant = float(node.text) if node.kind == "number" else float(node.text[0] == "T")
            return np.full(len(self.frame), constant)
        if node.kind == "(":
            return self.numeric(node.parts[0])
        if node.calls(*FACTORS):
            raise InputError(f"{node} makes categories, where numbers are needed.")
        if node.kind in ("==", "!=") and node.parts[1].kind == "string":
            return self._equals_text(node)
        if node.kind == "name":
            values = self._numbers(node)
            missing = np.isnan(values)
        else:
            operands = node.parts[:1] if node.kind == "call" else node.parts
            inputs = list(map(self.numeric, operands))
            missing = np.isnan(inputs).any(axis=0)
            with np.errstate(all="ignore"):
                values = self._apply(node, inputs, ~missing)
            values[missing] = np.nan
        sizes = np.abs(values) if values.ndim == 1 else np.abs(values).max(axis=1)
        faults = ~(sizes < 1e100) & ~missing
        if faults.any() and node.calls("scale"):
            raise InputError(f"{node} is undefined, because {node.parts[0]} never varies.")
        if faults.any():
            raise InputError(
                f"{node} is infinite, too large or undefined in row "
                f"{self.frame.index[faults.argmax()]}. Correct or remove that row, or change the "
                "formula."
            )
        return values

    def _numbers(self, node: Node) -> np.ndarray:
        column = self.column(node)
        # Only text, or what the reader noted about a file, needs `numbers`, which is slower.
        if column.dtype.kind not in "biuf" or column.attrs:
            column = numbers(self.frame, column.name)
        return column.to_numpy(dtype=float, na_value=np.nan)

    def _apply(self, node: Node, inputs: list[np.ndarray], known: Any) -> np.ndarray:
        if node.kind in LOGIC:
            return LOGIC[node.kind](*inputs).astype(float)
        if node.kind in ARITHMETIC:
            return ARITHMETIC[node.kind](inputs[0] if len(inputs) == 2 else 0.0, inputs[-1])
        x, given = inputs[0], options(node)
        if node.text in ELEMENTWISE:
            return ELEMENTWISE[node.text](x, **given)
        if node.text == "scale":
            if not self.new_rows:
                self.learned[node] = functions.learn_scale(x[known], **given)
            shift, divisor = self.learned[node]
            return (x - shift) / divisor
        degree = int(given.get("degree", 1))
        if given.get("raw"):
            return x[:, None] ** np.arange(1, degree + 1)
        if not self.new_rows:
            if len(np.unique(x[known])) <= degree:
                raise InputError(f"{node} needs over {degree} different values. Lower the degree.")
            self.learned[node] = functions.learn_polynomials(x[known], degree)
        return functions.polynomials(x, *self.learned[node])

    def _equals_text(self, node: Node) -> np.ndarray:
        left, text = node.parts[0].bare(), node.parts[1].text
        factor = self.factor(left)
        level = level_names([text])[0] if self.new_rows else factor.level(text, left)
        equal = factor.with_levels([level]).codes == 0
        return np.where(factor.codes < 0, np.nan, equal == (node.kind == "=="))


def _is_logical(node: Node) -> bool:
    while node.kind == "(" or node.calls("I"):
        node = node.parts[0]
    return node.kind in LOGIC


def _refuse_near_twins(node: Node, levels: list[str]) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        twin = seen.setdefault(normalize("NFKC", level).casefold().rstrip("."), level)
        if twin is not level:
            raise InputError(
                f"{node} holds both {twin!r} and {level!r}. Spell them alike if they are the "
                f"same, or write factor({node}) to keep them apart."
            )
