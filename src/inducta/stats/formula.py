"""Expand a formula into its terms, with the meanings and the order of R and lme4."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_

from inducta.errors import InputError
from inducta.stats.functions import check_variable
from inducta.stats.syntax import Node, parse

MAX_TERMS = 500
_EXAMPLE = "y ~ x + (1 + x | participant)"

Term = tuple[Node, ...]
"""The variables of a main effect or an interaction."""


@dataclass(frozen=True)
class Terms:
    """One side of a linear model: main effects first, then interactions by their order."""

    intercept: bool
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Bar:
    """`(effects | group)`: effects that vary by group, with a full covariance matrix."""

    effects: Terms
    group: Term


@dataclass(frozen=True)
class Formula:
    """A mixed model: `response ~ fixed + offsets + bars`."""

    text: str
    response: Node
    fixed: Terms
    offsets: tuple[Node, ...]
    bars: tuple[Bar, ...]

    def predictors(self) -> list[Node]:
        """The variables of the fixed and the random effects."""
        sides = [self.fixed, *(bar.effects for bar in self.bars)]
        return [variable for side in sides for term in side.terms for variable in term]

    def groups(self) -> list[Node]:
        """The variables that name groups."""
        return [variable for bar in self.bars for variable in bar.group]


def read_formula(text: str, column: Callable[[str], str] = str) -> Formula:
    """Read lme4's formula language. `column` gives the table's own spelling of a name."""
    if not isinstance(text, str):
        raise InputError(f"The formula comes first, as text such as {_EXAMPLE!r}.")
    if "~" not in text or text.lstrip().startswith("~"):
        raise InputError(f"A formula needs a response, then ~, then terms, as in {_EXAMPLE!r}.")
    tree = _respell(parse(text), column)
    if tree.kind != "~":
        raise InputError(f"The ~ must stand outside all brackets, as in {_EXAMPLE!r}.")
    response, right = tree.parts
    response = response.bare()
    if response.calls("cbind") and len(response.parts) != 2:
        raise InputError(f"{response} must have two columns of counts, as in cbind(yes, no).")
    for part in response.parts if response.calls("cbind") else [response]:
        check_variable(part)
    if right.kind in ("|", "||"):
        raise InputError(f"Put each random-effects term in brackets, as in {_EXAMPLE!r}.")
    expansion = _Expansion(bars=[])
    fixed = expansion.side(right)
    if not expansion.bars:
        raise InputError("The formula has no random effects. Add a term such as (1 | participant).")
    formula = Formula(str(tree), response, fixed, tuple(expansion.offsets), tuple(expansion.bars))
    if formula.response in formula.predictors() + formula.groups():
        raise InputError(f"{response} is on both sides of the formula. Remove it from the right.")
    return formula


def _respell(node: Node, column: Callable[[str], str]) -> Node:
    if node.kind != "name":
        parts = tuple([_respell(part, column) for part in node.parts])
        return Node(node.kind, node.text, parts, node.depth)
    if node.text == ".":
        raise InputError("A dot for all other columns is not supported. Name the predictors.")
    return Node("name", column(node.text))


class _Expansion:
    """The algebra of terms. A term is a set of variables, held as the bits of an integer."""

    def __init__(self, bars: list[Bar] | None = None) -> None:
        self.bars = bars
        self.variables: dict[Node, int] = {}
        self.offsets: list[Node] = []
        self.intercept = True

    def side(self, node: Node) -> Terms:
        masks = sorted(self.sum(node), key=int.bit_count)
        terms = (tuple(v for v, bit in self.variables.items() if mask & bit) for mask in masks)
        return Terms(self.intercept, tuple(terms))

    def sum(self, node: Node, adding: bool = True) -> list[int]:
        """Expand a place where 0, 1, offsets and bar terms may stand."""
        node = node.bare()
        if node.kind in ("+", "-"):
            left = self.sum(node.parts[0], adding) if len(node.parts) == 2 else []
            right = self.sum(node.parts[-1], adding == (node.kind == "+"))
            return _unique(left + right if node.kind == "+" else _without(left, right))
        if node.kind == "number" and float(node.text) in (0, 1):
            self.intercept = adding == bool(float(node.text))
            return []
        if node.kind in ("|", "||") and adding and self.bars is not None:
            self.bars.extend(bar for bar in _bars(node) if bar not in self.bars)
            _check_count(len(self.bars))
            return []
        if node.calls("offset") and len(node.parts) == 1 and adding and self.bars is not None:
            check_variable(node.parts[0])
            if node.parts[0] not in self.offsets:
                self.offsets.append(node.parts[0])
            return []
        return self.expand(node)

    def expand(self, node: Node) -> list[int]:
        node = node.bare()
        if node.kind in ("name", "call"):
            check_variable(node)
            return [self.variables.setdefault(node, 1 << len(self.variables))]
        if node.kind in ("|", "||"):
            raise InputError(f"Add ({node}) as a term of its own: in brackets, after a +.")
        if len(node.parts) < 2 or node.kind not in ("+", "-", "*", "/", ":", "^", "%in%"):
            raise InputError(
                f"{str(node)!r} is not a term. Write arithmetic and comparisons inside I(...)."
            )
        left = self.expand(node.parts[0])
        if node.kind == "^":
            return _power(left, node)
        right = self.expand(node.parts[1])
        match node.kind:
            case "+":
                return _unique(left + right)
            case "-":
                return _without(left, right)
            case ":":
                return _cross(left, right)
            case "*":
                return _unique(left + right + _cross(left, right))
            case "/":
                return _unique(left + _cross([reduce(or_, left, 0)], right))
        return _cross(left, [reduce(or_, right, 0)])


def _unique(terms: Iterable[int]) -> list[int]:
    unique = list(dict.fromkeys(terms))
    _check_count(len(unique))
    return unique


def _check_count(count: int) -> None:
    if count > MAX_TERMS:
        raise InputError(f"The formula expands to more than {MAX_TERMS} terms. Use fewer.")


def _without(left: list[int], right: list[int]) -> list[int]:
    return [term for term in left if term not in right]


def _cross(left: list[int], right: list[int]) -> list[int]:
    return _unique(a | b for a in left for b in right)


def _power(base: list[int], node: Node) -> list[int]:
    exponent = node.parts[1].bare()
    order = float(exponent.text) if exponent.kind == "number" else 0.0
    if order < 1 or not order.is_integer():
        raise InputError(f"In {node}, ^ needs a whole number. Write arithmetic inside I(...).")
    if len(base) == 1 and order > 1:
        raise InputError(f"{node} would only repeat {node.parts[0]}. For a power, write I({node}).")
    terms = base
    while order > 1:
        before, terms, order = terms, _cross(base, terms), order - 1
        if len(terms) == len(before):
            break
    return terms


def _bars(node: Node) -> list[Bar]:
    effects = _Expansion().side(node.parts[0])
    if not effects.intercept and not effects.terms:
        raise InputError(f"({node}) has no effects. For an intercept, write 1 before the bar.")
    parts = [effects]
    if node.kind == "||":
        parts = [Terms(False, (term,)) for term in effects.terms]
        if effects.intercept:
            parts.insert(0, Terms(True, ()))
    groups = _groups(node.parts[1])
    if any(group in effects.terms for group in groups):
        raise InputError(f"In ({node}), an effect varies by itself. Remove it before the bar.")
    return [Bar(part, group) for group in groups for part in parts]


def _groups(node: Node) -> list[Term]:
    """`a:b` is each pair of levels, and `a/b` is `a` and `b:a`."""
    node = node.bare()
    if node.kind in ("name", "call"):
        check_variable(node)
        return [(node,)]
    if node.kind not in (":", "/"):
        raise InputError(f"{str(node)!r} cannot follow a bar. Name a column, or write a:b or a/b.")
    outer, inner = _groups(node.parts[0]), _groups(node.parts[1])
    _check_count(len(outer) * len(inner))
    if node.kind == ":":
        return [a + b for a in outer for b in inner]
    return outer + [b + outer[-1] for b in inner]
