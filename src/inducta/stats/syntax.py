"""Read a formula into a tree, by R's rules of precedence. Nothing here evaluates anything."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from inducta.errors import InputError

MAX_LENGTH = 20_000
MAX_DEPTH = 250

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
      | (?P<name>[\w.]+(?:\ +[\w.]+)*)
      | (?P<quoted>`[^`]+`|"[^"]+"|'[^']+')
      | (?P<sign>\|\||\*\*|%in%|[<>=!]=|[-+*/^:|&~()<>=,])
      | (?P<other>\S)
    )""",
    re.VERBOSE,
)
_PLAIN_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_PRECEDENCE = ["~", "| ||", "&", "< <= > >= == !=", "+ -", "* /", "%in%", ":", "unary", "^"]
_BINDING = {sign: rank for rank, signs in enumerate(_PRECEDENCE, 1) for sign in signs.split()}
_FLAGS = ("TRUE", "FALSE", "T", "F", "True", "False")


@dataclass(frozen=True)
class Node:
    """A piece of a formula.

    The kinds `name`, `number`, `string`, `flag` (TRUE or FALSE), `call` and `keyword` (a named
    argument) have a `text`. Any other kind is an operator, or `(` for brackets.
    """

    kind: str
    text: str = ""
    parts: tuple[Node, ...] = ()
    depth: int = 0

    def __str__(self) -> str:
        """The expression as R prints it."""
        parts = list(map(Node.__str__, self.parts))
        if self.kind == "name":
            return self.text if _PLAIN_NAME.fullmatch(self.text) else f"`{self.text}`"
        if self.kind == "number":
            return f"{float(self.text):.15g}"
        if self.kind == "string":
            return f"'{self.text}'" if '"' in self.text else f'"{self.text}"'
        if self.kind == "flag":
            return self.text
        if self.kind == "keyword":
            return f"{self.text} = {parts[0]}"
        if self.kind in ("call", "("):
            return f"{self.text}({', '.join(parts)})"
        if len(parts) == 1:
            return self.kind + parts[0]
        return (self.kind if self.kind in "/^:" else f" {self.kind} ").join(parts)

    def bare(self) -> Node:
        """The expression inside any brackets."""
        return self.parts[0].bare() if self.kind == "(" else self

    def calls(self, *functions: str) -> bool:
        """Whether this is a call of one of these functions."""
        return self.kind == "call" and self.text in functions

    def columns(self) -> list[str]:
        """The columns that the expression names."""
        return [node.text for node in self.walk() if node.kind == "name"]

    def walk(self) -> list[Node]:
        """This node and all below it, from left to right."""
        nodes, waiting = [], [self]
        while waiting:
            nodes.append(waiting.pop())
            waiting.extend(reversed(nodes[-1].parts))
        return nodes


@lru_cache(maxsize=16)
def parse(text: str) -> Node:
    """The tree of `text`. Words with only spaces between them are one name."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has {len(text):,} characters. The limit is {MAX_LENGTH:,}.")
    parser = _Parser(text.strip())
    tree = parser.expression(0, 0)
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.advance()

    def advance(self) -> None:
        match = _TOKEN.match(self.text, self.position)
        self.start = self.position
        self.kind, self.token = "", ""
        if match and match.lastgroup:
            self.position = match.end()
            self.kind, self.token = match.lastgroup, match[match.lastgroup]
        if self.kind == "sign":
            self.kind = "^" if self.token == "**" else self.token

    def expect(self, kind: str) -> None:
        if self.kind != kind:
            raise self.error("a closing bracket" if kind else "an operator such as +")
        self.advance()

    def error(self, wanted: str) -> InputError:
        before = self.text[: self.start][-30:]
        place = f"after {before!r}" if before else "at its start"
        found = f"has {self.token[:30]!r}" if self.token else "ends"
        hint = " Put a name with such signs in `backticks`." if self.kind in ("other", ",") else ""
        if self.kind == "=":
            hint = " To compare two values, write ==."
        return InputError(f"The formula needs {wanted} {place}, but {found}.{hint}")

    def expression(self, binding: int, depth: int, *, value: bool = False) -> Node:
        """Where a `value` is due, quotes hold text. Elsewhere they hold a column's name."""
        _check_depth(depth)
        left = self.operand(depth + 1, value)
        while _BINDING.get(self.kind, 0) > binding:
            sign = self.kind
            self.advance()
            # Only ^ groups from the right.
            tighter = _BINDING[sign] - (sign == "^")
            right = self.expression(tighter, depth + 1, value=sign in ("==", "!="))
            left = _branch(sign, "", left, right)
        return left

    def operand(self, depth: int, value: bool) -> Node:
        kind, token = self.kind, self.token
        if kind not in ("name", "quoted", "number", "+", "-", "("):
            raise self.error("a column's name")
        self.advance()
        if kind in ("+", "-"):
            return _branch(kind, "", self.expression(_BINDING["unary"], depth))
        if kind == "(":
            inside = self.expression(0, depth)
            self.expect(")")
            return _branch(kind, "", inside)
        if kind == "quoted":
            return Node("string" if value and token[0] != "`" else "name", token[1:-1])
        if kind == "name" and self.kind == "(":
            arguments: list[Node] = []
            while not arguments or self.kind == ",":
                self.advance()
                value = token == "c" or (bool(arguments) and token != "cbind")
                argument = self.expression(0, depth, value=value)
                if argument.kind == "name" and self.kind == "=":
                    self.advance()
                    given = self.expression(0, depth + 1, value=True)
                    argument = _branch("keyword", argument.text, given)
                arguments.append(argument)
            self.expect(")")
            return _branch("call", token, *arguments)
        return Node("flag" if value and token in _FLAGS else kind, token)


def _branch(kind: str, text: str, *parts: Node) -> Node:
    depth = 1 + max(part.depth for part in parts)
    _check_depth(depth)
    return Node(kind, text, parts, depth)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"The formula chains or nests more than {MAX_DEPTH} operations.")
