"""The functions and operators that a formula may use. Nothing else in a formula is evaluated."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from inducta.errors import InputError
from inducta.stats.syntax import Node

MAX_DEGREE = 20

ELEMENTWISE: dict[str, Callable[..., np.ndarray]] = {
    "I": np.positive,
    "abs": np.abs,
    "exp": np.exp,
    "log": lambda x, base=np.e: np.log(x) / np.log(base),
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
LOGIC = {
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"==": np.equal, "!=": np.not_equal, "&": np.logical_and, "|": np.logical_or},
}
FACTORS = ("factor", "as.factor", "ordered", "relevel")

_OPTIONS: dict[str, dict[str, tuple[type, ...]]] = {
    **{name: {} for name in ELEMENTWISE},
    "log": {"base": (float,)},
    "scale": {"center": (bool, float), "scale": (bool, float)},
    "poly": {"degree": (float,), "raw": (bool,)},
    "factor": {"levels": (list,)},
    "as.factor": {},
    "ordered": {"levels": (list,)},
    "relevel": {"ref": (str,)},
}
_WANTED = {
    bool: "TRUE or FALSE",
    float: "a number",
    str: "a level in quotes",
    list: 'a list such as c("low", "high")',
}
_PLACES = {
    "cbind": "cbind(yes, no) can only be the response.",
    "offset": "Add offset(x) as a term of its own, after a + and outside the bar terms.",
}


def options(call: Node) -> dict[str, Any]:
    """The values of a call's arguments after the first, by name."""
    known, given = _OPTIONS[call.text], {}
    if call.parts[0].kind == "keyword":
        raise InputError(f"In {call}, the column comes first, without {call.parts[0].text} =.")
    for argument in sorted(call.parts[1:], key=lambda part: part.kind != "keyword"):
        if argument.kind == "keyword":
            name, argument = argument.text, argument.parts[0]
        else:
            name = next((name for name in known if name not in given), "")
        if name not in known or name in given:
            raise InputError(f"{call} has a wrong argument. {_usage(call.text)}")
        given[name] = _literal(argument)
        if not isinstance(given[name], known[name]):
            wanted = " or ".join(_WANTED[kind] for kind in known[name])
            raise InputError(f"In {call}, {name} must be {wanted}.")
    return given


def _usage(function: str) -> str:
    return f"Write {function}({', '.join(['x', *(f'{name} = …' for name in _OPTIONS[function])])})."


def _literal(node: Node) -> Any:
    """The value that a node spells out, or None."""
    if node.kind == "string":
        return node.text
    if node.kind == "flag":
        return node.text[0] == "T"
    if node.kind == "number":
        return float(node.text)
    if node.kind == "-" and [part.kind for part in node.parts] == ["number"]:
        return -float(node.parts[0].text)
    if node.calls("c"):
        values = [_literal(part) for part in node.parts]
        return values if all(isinstance(value, str | float) for value in values) else None
    return None


def uncoded(variable: Node) -> Node:
    """What stands inside `factor`, `relevel` and their kin."""
    while variable.calls(*FACTORS):
        variable = variable.parts[0].bare()
    return variable


def check_variable(variable: Node) -> None:
    """Refuse all but columns, constants, the known operators and the known functions."""
    waiting = [(variable.bare(), True)]
    while waiting:
        node, outermost = waiting.pop()
        if node.kind == "call":
            _check_call(node)
            if node.calls("poly", *FACTORS) and not outermost:
                made = "several columns" if node.calls("poly") else "categories"
                raise InputError(f"{node} makes {made}, so it cannot be part of {variable}.")
            inner = node.parts[0].bare()
            waiting.append((inner, node.calls(*FACTORS) and inner.calls(*FACTORS)))
        elif node.kind in ("==", "!=") and node.parts[1].kind == "string":
            waiting.append((node.parts[0], False))
        elif node.kind in ("name", "number", "flag", "(", *ARITHMETIC, *LOGIC):
            waiting += [(part, False) for part in node.parts]
        else:
            sign = node.kind if node.kind not in ("string", "keyword") else node
            raise InputError(f"{sign} has no meaning inside {str(variable)!r}.")
    if not variable.columns():
        raise InputError(f"{str(variable)!r} is a constant. Name a column.")


def _check_call(call: Node) -> None:
    if call.text in _PLACES:
        raise InputError(_PLACES[call.text])
    if call.text not in _OPTIONS:
        known = ", ".join([*_OPTIONS, "offset"])
        raise InputError(f"Unknown function {call.text!r}. A formula can use: {known}.")
    given = options(call)
    if call.text == "relevel" and not given:
        raise InputError(f"{call} needs a level. {_usage('relevel')}")
    if given.get("degree", 1) not in range(1, MAX_DEGREE + 1):
        raise InputError(f"In {call}, the degree must be a whole number from 1 to {MAX_DEGREE}.")


def learn_scale(
    x: np.ndarray, center: bool | float = True, scale: bool | float = True
) -> tuple[float, float]:
    """What R's `scale` subtracts, and what it then divides by."""
    if len(x) < 2:
        return np.nan, np.nan
    shift = x.mean() if center is True else float(center)
    if scale is True:
        return shift, np.sqrt(((x - shift) ** 2).sum() / (len(x) - 1))
    return shift, 1.0 if scale is False else scale


def learn_polynomials(x: np.ndarray, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """The recurrence of the polynomials that are orthonormal over `x`.

    With p₀ = 1/b₀, it is bⱼ₊₁pⱼ₊₁ = (x − aⱼ)pⱼ − bⱼpⱼ₋₁. Returns a and b.
    """
    a, b = np.empty(degree), np.full(degree + 1, np.sqrt(len(x)))
    earlier = np.full((1, len(x)), 1 / b[0])
    for j in range(degree):
        a[j] = x @ earlier[-1] ** 2
        column = (x - a[j]) * earlier[-1]
        column -= earlier @ column @ earlier
        b[j + 1] = np.linalg.norm(column)
        earlier = np.vstack([earlier, column / b[j + 1]])
    return a, b


def polynomials(x: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """p₁, p₂, … at `x`, as columns."""
    columns = [np.zeros(len(x)), np.full(len(x), 1 / b[0])]
    for j in range(len(a)):
        columns.append(((x - a[j]) * columns[-1] - b[j] * columns[-2]) / b[j + 1])
    return np.array(columns[2:]).T
