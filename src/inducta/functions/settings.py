"""Kernels and densities from plain settings or text, as study files and commands give them."""

import ast
import inspect
import re
from collections.abc import Mapping
from typing import Any

from inducta import checks
from inducta.errors import InputError, choose
from inducta.functions.algebra import Kernel, Product, Sum
from inducta.functions.densities import Density, Empirical, Normal, Uniform, UniformUnion
from inducta.functions.kernels import (
    Constant,
    Cosine,
    Linear,
    Matern,
    Periodic,
    SpectralMixture,
    SquaredExponential,
)

_KINDS: list[Any] = [
    Matern, SquaredExponential, Constant, Linear, Periodic, Cosine, SpectralMixture, Sum, Product,
]  # fmt: skip


def _types() -> dict[str, Any]:
    """The built-in kernels by name, and then every other subclass that has been defined."""
    built_in, others = {kind.type_name(): kind for kind in _KINDS}, Kernel.__subclasses__()
    for kind in others:
        others += kind.__subclasses__()
    own = {kind.type_name(): kind for kind in others if not kind.__name__.startswith("_")}
    return built_in | {name: kind for name, kind in own.items() if name not in built_in}


def make_kernel(settings: Mapping[str, Any] | str) -> Kernel:
    """A kernel from settings such as `{"type": "matern", "order": 2}`, or from text.

    Your own subclass of `Kernel` goes by its name too, once it is defined.

    Args:
        settings: A `type` and its arguments; a `sum` or `product` lists its kernels under `parts`.
            Text is written as in Python. It is parsed, and never run.

    Returns:
        The kernel.

    Example:
        >>> from inducta import functions
        >>> functions.make_kernel("matern(order=1) + constant(variance=4)")
        Matern(order=1, length_scale=1.0, variance=1.0) + Constant(variance=4.0)
    """
    if isinstance(settings, str):
        text = re.sub(r"(?i)(?<=[a-z])-(?=[a-z])", "_", settings.strip())
        try:
            settings = _read(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise InputError(
                f"Cannot read the kernel {settings!r}. Name each setting, as in "
                "'matern(order=2) + periodic(period=3)'."
            ) from None
    if not isinstance(settings, Mapping) or "type" not in settings:
        raise InputError(
            f'A kernel\'s settings need a type, as in {{"type": "matern"}}; not {settings!r}.'
        )
    options, types = dict(settings), _types()
    name = str(options.pop("type"))
    spellings = {known.replace("-", ""): known for known in types}
    name = choose("kernel", spellings.get(re.sub("[-_ ]", "", name.lower()), name), types)
    for key in options:
        choose(f"{name} setting", key, inspect.signature(types[name]).parameters)
    if name in ("sum", "product"):
        parts = options.get("parts")
        if not isinstance(parts, list | tuple):
            raise InputError(f"A {name} needs parts, a list of kernels.")
        options["parts"] = tuple(make_kernel(part) for part in parts)
    return types[name](**options)


def make_density(text: str) -> Density:
    """An input density from text such as `uniform(0, 10)`, `normal(0, 1)` or `empirical(1, 2, 4)`.

    Args:
        text: A name and its numbers. `uniform(0, 2, 5, 10)` is uniform over two intervals.

    Returns:
        The density.

    Example:
        >>> from inducta import functions
        >>> functions.make_density("normal(0, 2)")
        Normal(mean=0.0, sd=2.0)
    """
    name, *words = re.findall(r"[^\s,;:()\[\]]+", text.lower()) or [""]
    choose("input density", name, ["uniform", "normal", "empirical"])
    values = checks.finite("The numbers of the input density", words).tolist()
    if name == "empirical":
        return Empirical(values)
    if len(values) in (0, 2):
        return Uniform(*values) if name == "uniform" else Normal(*values)
    if name == "uniform" and len(values) % 2 == 0:
        return UniformUnion(list(zip(values[::2], values[1::2], strict=True)))
    raise InputError(f"Cannot read {text!r}. Write uniform(LOW, HIGH) or normal(MEAN, SD).")


def _read(node: ast.expr) -> dict[str, Any]:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Mult() as operator, right):
            name = "sum" if isinstance(operator, ast.Add) else "product"
            return {"type": name, "parts": [_read(left), _read(right)]}
        case ast.Name(name):
            return {"type": name}
        case ast.Call(ast.Name(name), [], keywords):
            return {**{str(k.arg): ast.literal_eval(k.value) for k in keywords}, "type": name}
    raise SyntaxError
