"""A hypothesis space written in TOML. The text is data: nothing in it is run."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from inducta.checks import whole
from inducta.concepts.domain import Domain, fold
from inducta.concepts.expressions import Expression, Language
from inducta.concepts.families import Family, Ranges, Rules, Sets, check_cells, masks_of
from inducta.concepts.formulas import Formulas
from inducta.concepts.grammar import Grammar
from inducta.concepts.objects import Objects
from inducta.concepts.space import Space
from inducta.errors import InputError, choose, quote

_ASSUMPTIONS = ("sampling", "replacement", "outlier_rate")
_KEYS = {
    "sets": ["concepts", "weights"],
    "ranges": ["size_scale"],
    "rules": ["endings"],
    "grammar": ["primitives", "depth", "stop", "operations", "shifts", "multiples"],
    "formulas": ["primitives", "simplicity", "max_length"],
}
_MAX_GRAMMARS = 4
# The time that tomllib takes grows as the square of the parts of a dotted key.
_ENDLESS_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}"""
)


def parse_space(text: str, *, name: str = "custom") -> Space:
    """The space that the text of a concept file describes.

    Args:
        text: The file's text, such as `Path("animals.toml").read_text(encoding="utf-8")`.
        name: What results call this model, unless the file gives a `name`.

    Returns:
        The hypothesis space.

    Example:
        >>> from inducta import concepts
        >>> text = '''
        ... features = ["fur", "flies", "swims"]
        ... families.logic.kind = "formulas"
        ... '''
        >>> len(concepts.parse_space(text))
        255
    """
    if not isinstance(text, str) or re.fullmatch(r"[^\n=]*\.toml", text):
        raise InputError("parse_space takes the text of a concept file, not its path.")
    try:
        if _ENDLESS_KEY.search(text):
            raise RecursionError
        table = tomllib.loads(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError("This nests too deeply to be a concept file.") from None
    _known(table, ["version", "name", "domain", "features", "objects", *_ASSUMPTIONS, "families"])
    if table.get("version", 1) != 1:
        raise InputError(f"This release reads version 1, not {quote(table['version'])}.")
    domain = _domain(table)
    reader = _Families(domain)
    tables = table.get("families")
    if not isinstance(tables, dict) or not tables:
        raise InputError("There are no families. Add a table such as [families.kinds.concepts].")
    families = []
    for title, settings in tables.items():
        try:
            families.append(reader.read(title, settings))
        except InputError as error:
            raise InputError(f"In the family {quote(title)}: {error}") from None
    assumed = {key: table[key] for key in _ASSUMPTIONS if key in table}
    return Space(domain, families, name=_typed("name", table.get("name", name), str), **assumed)


def _known(table: dict[str, Any], keys: Iterable[str]) -> None:
    for key in table:
        choose("setting", key, keys)


def _typed(key: str, value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        words = {str: "text in quotes", bool: "true or false", dict: "a table", list: "a list"}
        raise InputError(f"{key} must be {words[kind]}, not {quote(value)}.")
    return value


def _domain(table: dict[str, Any]) -> Domain:
    if "features" in table or "objects" in table:
        if "domain" in table or "features" not in table:
            raise InputError("Objects need their features, and take the place of the domain.")
        return Objects(table["features"], named=table.get("objects"))
    value = table.get("domain")
    if isinstance(value, dict) and set(value) == {"from", "to"}:
        low, high = (whole(f"domain.{k}", value[k], -(10**15), 10**15) for k in ("from", "to"))
        return Domain(range(low, high + 1))
    if isinstance(value, list):
        return Domain(value)
    raise InputError(
        'The file must begin with its domain: domain = ["dog", "cat"], '
        'domain = { from = 1, to = 100 } or features = ["fur", "flies"].'
    )


class _Families:
    """Reads the families in order, so that each can use the concepts named before it."""

    def __init__(self, domain: Domain) -> None:
        self.domain, self.language = domain, Language(domain)
        self.named: dict[str, Expression] = {}
        self.grammars = 0

    def read(self, name: str, table: Any) -> Family:
        settings = dict(_typed("A family", table, dict))
        kind = choose("kind", _typed("kind", settings.pop("kind", "sets"), str), _KEYS)
        if kind == "sets" and "concepts" not in settings:
            raise InputError(f"List its concepts under [families.{name}.concepts], or give a kind.")
        _known(settings, ["kind", "weight", *_KEYS[kind]])
        if kind == "ranges":
            return Ranges(name, **settings)
        if kind == "rules":
            _typed("endings", settings.get("endings", True), bool)
            return Rules(name, **settings)
        if kind == "sets":
            concepts = _typed("concepts", settings.pop("concepts"), dict)
            check_cells(len(self.named) + len(concepts), self.domain.size)
            return Sets(name, {k: self._concept(k, v) for k, v in concepts.items()}, **settings)
        self.grammars += 1
        if self.grammars > _MAX_GRAMMARS:
            raise InputError(f"A file has at most {_MAX_GRAMMARS} grammars.")
        has_default = isinstance(self.domain, Objects) or (
            kind == "grammar" and self.domain.numeric
        )
        if "primitives" in settings:
            texts = [
                _typed("A primitive", t, str)
                for t in _typed("primitives", settings["primitives"], list)
            ]
            settings["primitives"] = {t: self.named.get(t) or self.language.parse(t) for t in texts}
        elif self.named and not has_default:
            settings["primitives"] = dict(self.named)
        return Grammar(name, **settings) if kind == "grammar" else Formulas(name, **settings)

    def _concept(self, name: str, value: Any) -> Expression:
        try:
            if isinstance(value, str):
                value = self.language.parse(value)
            elif not isinstance(value, list):
                raise InputError(f"Give a list of members or a rule in quotes, not {quote(value)}.")
        except InputError as error:
            raise InputError(f"In the concept {quote(name)}: {error}") from None
        if self.language.knows(name):
            raise InputError(f"Two concepts are called {quote(fold(name))}. Rename one.")
        mask = masks_of({name: value}, self.domain, name)[name]
        self.named[name] = self.language.define(name, mask)
        return self.named[name]
