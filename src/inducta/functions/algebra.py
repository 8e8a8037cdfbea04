"""What all kernels share, and their sums and products."""

from __future__ import annotations

import inspect
import math
import re
from dataclasses import dataclass
from functools import cache, reduce
from itertools import accumulate
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions import probing
from inducta.functions.frames import column_names, named_points


def columns(x: Array) -> Array:
    """Points with their inputs along the last axis."""
    return x[:, None] if x.ndim == 1 else x


def _is_float(setting: inspect.Parameter, value: Any) -> bool:
    """Whether a setting is a real number or several, rather than a count or anything else."""
    kind = (
        np.asarray(value).dtype.kind if isinstance(value, Real | tuple | list | np.ndarray) else ""
    )
    declared = "float" in str(setting.annotation) or isinstance(setting.default, float)
    return kind == "f" or (kind == "i" and declared)


class Kernel:
    """A covariance function (Eq. 2). Kernels are immutable, and combine with `+` and `*`.

    For a kernel of your own, subclass it, best as a frozen dataclass, and define `between`. Each
    setting that is a float is a positive parameter, which `fit_gp` fits. Test it with
    `check_kernel`.

    Attributes:
        fixed: The names of float settings that a fit must leave alone. They may have any sign.
        stationary: Whether the covariance depends on x − x′ alone. Saying so keeps more digits
            for inputs far from zero.

    Example:
        >>> from dataclasses import dataclass
        >>> from inducta import functions
        >>> @dataclass(frozen=True)
        ... class Cauchy(functions.Kernel):
        ...     length_scale: float = 1.0
        ...     def between(self, a, b):
        ...         return 1 / (1 + (((a - b) / self.length_scale) ** 2).sum(axis=-1))
        >>> print(Cauchy()([0], [0, 1, 2]))
        [[1.  0.5 0.2]]
    """

    fixed: ClassVar[tuple[str, ...]] = ()
    _lists: ClassVar[tuple[str, ...] | None] = None  # the parameters that may hold several values

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("inducta."):
            return
        if vars(cls).get("__hash__") is None:  # A dataclass that is not frozen would drop it.
            cls.__hash__ = Kernel.__hash__  # type: ignore[method-assign]
        if "between" in vars(cls):
            # What a built-in base class knows of its own formula does not hold for a new one.
            for name in ("_free", "_derivatives", "resolution", "roughness", "stationary"):
                owner = next(base for base in cls.__mro__ if name in vars(base))
                if owner.__module__.startswith("inducta."):
                    setattr(cls, name, vars(Kernel)[name])

    def __post_init__(self) -> None:
        for name in self._free:
            given = getattr(self, name)
            listed = np.iterable(given) and not isinstance(given, str)
            several = listed and len(given) and (self._lists is None or name in self._lists)
            values = [
                checks.positive(name, value, or_zero=name == "frequencies")
                for value in (given if several else [given])
            ]
            object.__setattr__(self, name, values[0] if len(values) == 1 else tuple(values))

    @property
    def _free(self) -> Any:
        """The names of the positive settings that a fit may change."""
        settings, arguments = self._settings(), self._arguments()
        names = [
            n for n, v in settings.items() if n not in self.fixed and _is_float(arguments[n], v)
        ]
        for name in names:
            if not np.all(np.greater(settings[name], 0)):
                raise InputError(
                    f"{name} must be above 0, not {settings[name]}. If it may be, and need not be "
                    f'fitted, give {type(self).__name__} the line: fixed = ("{name}",)'
                )
        return tuple(names)

    def __call__(self, x: ArrayLike, other: ArrayLike | None = None) -> Array:
        """The matrix of covariances between the points of `x` and of `other` (default: `x`)."""
        a = checks.points("x", x)
        b = a if other is None else named_points("other", other, column_names(x))
        checks.same_inputs("x", a, "other", b)
        return self.matrices(columns(a)[None], None if other is None else columns(b)[None])[0]

    def matrices(self, a: Array, other: Array | None = None) -> Array:
        """A matrix for each of several sets of points, of shape (sets, n, inputs); unchecked."""
        b = a if other is None else other
        out = np.empty((len(a), a.shape[1], b.shape[1]))
        rows = max(1, 2**15 // max(len(b) * b.shape[1], 1))  # so that temporaries stay in the cache
        for i in range(0, a.shape[1], rows):
            done = i if other is None else 0  # A symmetric matrix is mirrored, not computed twice.
            block = self.between(a[:, i : i + rows, None], b[:, None, done:])
            out[:, i : i + rows, done:] = block
            if other is None:
                out[:, i + rows :, i : i + rows] = block[:, :, rows:].swapaxes(1, 2)
        return out

    def diagonal(self, x: ArrayLike) -> Array:
        """The prior variance k(x, x) at each point."""
        a = columns(checks.points("x", x))
        return self.between(a, a)

    def between(self, a: Array, b: Array) -> Array:
        """k(a, b), unchecked, for arrays that broadcast and have the inputs on their last axis."""
        raise InputError(f"{type(self).__name__} must define between(self, a, b), the covariance.")

    @property
    def resolution(self) -> float:
        """The shortest distance over which the covariance changes much."""
        return probing.resolution(self.between)

    @property
    def stationary(self) -> bool:
        """Whether the covariance is known to depend on x − x′ alone."""
        return False

    def smallest_variance(self, x: Array) -> float:
        """The variance of the smallest stationary term, with the kernel written out as a sum."""
        return float(self.diagonal(x).max(initial=0)) if self.stationary else math.inf

    def roughness(self, x: Array) -> tuple[float, Array]:
        """r and ln C at each x, where the spectral density falls as C·ω⁻ʳ; r = ∞ if faster."""
        return probing.roughness(self.between, x, self.resolution)

    @property
    def parameters(self) -> dict[str, float]:
        """The positive numbers that a fit may change, by name."""
        named = {}
        for name in self._free:
            value = getattr(self, name)
            if np.ndim(value):
                named.update({f"{name}[{i}]": item for i, item in enumerate(value)})
            else:
                named[name] = value
        return named

    def with_parameters(self, values: ArrayLike) -> Self:
        """A kernel of this form with other values, in the order of `parameters`."""
        parts = self._split(values, [np.size(getattr(self, name)) for name in self._free])
        return type(self)(**self._settings() | dict(zip(self._free, parts, strict=True)))

    def gradients(self, x: ArrayLike) -> list[Array]:
        """The derivative of `self(x)` by the logarithm of each of `parameters`."""
        a = columns(checks.points("x", x))
        return self._derivatives(a[:, None], a[None])

    def to_settings(self) -> dict[str, Any]:
        """Plain settings, from which `make_kernel` builds this kernel again."""
        return {"type": self.type_name(), **self._settings()}

    @classmethod
    def type_name(cls) -> str:
        """The kernel's name in settings."""
        return re.sub(r"\B([A-Z])", r"-\1", cls.__name__).lower()

    def _derivatives(self, a: Array, b: Array) -> list[Array]:
        """By central differences, unless a kernel has a formula."""
        values, step = np.array(list(self.parameters.values())), 1e-6
        return [
            (
                self.with_parameters(values * np.exp(change)).between(a, b)
                - self.with_parameters(values * np.exp(-change)).between(a, b)
            )
            / (2 * step)
            for change in step * np.eye(len(values))
        ]

    @classmethod
    @cache
    def _arguments(cls) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(cls).parameters)

    def _settings(self) -> dict[str, Any]:
        """The arguments that build this kernel again."""
        settings = {}
        for name, argument in self._arguments().items():
            if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
                continue
            if not hasattr(self, name):
                raise InputError(f"{type(self).__name__} must keep its {name} as self.{name}.")
            value = getattr(self, name)
            numeric = isinstance(value, tuple | np.ndarray | np.generic)
            settings[name] = np.asarray(value).tolist() if numeric else value
        return settings

    @staticmethod
    def _split(values: ArrayLike, counts: list[int]) -> list[Any]:
        flat = np.ravel(values)
        if len(flat) != sum(counts):
            raise InputError(f"The kernel has {sum(counts)} parameters, not {len(flat)}.")
        parts = [
            flat[end - count : end] for count, end in zip(counts, accumulate(counts), strict=True)
        ]
        return [float(part[0]) if len(part) == 1 else part for part in parts]

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self._settings() == other._settings()

    def __hash__(self) -> int:
        return hash((type(self), *[v for v in vars(self).values() if isinstance(v, Real)]))

    def __add__(self, other: Kernel) -> Kernel:
        return Sum((self, other))

    def __mul__(self, other: Kernel) -> Kernel:
        return Product((self, other))

    __radd__, __rmul__ = __add__, __mul__  # reached only with something that is not a kernel

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._settings().items())
        return f"{type(self).__name__}({settings})"


@dataclass(frozen=True, repr=False)
class _Combination(Kernel):
    parts: tuple[Kernel, ...]

    def __post_init__(self) -> None:
        flat: list[Kernel] = []
        for part in self.parts:
            if not isinstance(part, Kernel):
                raise InputError(
                    f"Only kernels add and multiply, not {part!r}. To scale one, set its variance."
                )
            flat += part.parts if isinstance(part, type(self)) else [part]
        if not flat:
            raise InputError(f"A {self.type_name()} needs at least one kernel in its parts.")
        object.__setattr__(self, "parts", tuple(flat))

    @property
    def parameters(self) -> dict[str, float]:
        return {
            f"{i}.{name}": value
            for i, part in enumerate(self.parts)
            for name, value in part.parameters.items()
        }

    def with_parameters(self, values: ArrayLike) -> Self:
        shares = self._split(values, [len(part.parameters) for part in self.parts])
        pairs = zip(self.parts, shares, strict=True)
        return type(self)(tuple(part.with_parameters(share) for part, share in pairs))

    def _settings(self) -> dict[str, Any]:
        return {"parts": [part.to_settings() for part in self.parts]}

    @property
    def stationary(self) -> bool:
        return all(part.stationary for part in self.parts)

    def _cofactors(self, a: Array, b: Array) -> list[Any]:
        """The derivative of the whole by each part."""
        raise NotImplementedError

    def gradients(self, x: ArrayLike) -> list[Array]:
        a = columns(checks.points("x", x))
        pairs = zip(self.parts, self._cofactors(a[:, None], a[None]), strict=True)
        return [slope * rest for part, rest in pairs for slope in part.gradients(a)]

    def roughness(self, x: Array) -> tuple[float, Array]:
        tails = [part.roughness(x) for part in self.parts]
        r = min(decay for decay, _ in tails)
        pairs = zip(tails, self._cofactors(columns(x), columns(x)), strict=True)
        with np.errstate(divide="ignore"):
            levels = [level + np.log(rest) for (decay, level), rest in pairs if decay == r]
        return r, np.logaddexp.reduce(levels)


class Sum(_Combination):
    """The sum of independent functions, as `a + b` builds it.

    Args:
        parts: The kernel of each function.

    Example:
        >>> from inducta import functions
        >>> len((functions.Linear() + functions.Matern() + functions.Periodic()).parts)
        3
    """

    def between(self, a: Array, b: Array) -> Array:
        return reduce(np.add, (part.between(a, b) for part in self.parts))

    def _cofactors(self, a: Array, b: Array) -> list[Any]:
        return [1.0] * len(self.parts)

    def smallest_variance(self, x: Array) -> float:
        return min(part.smallest_variance(x) for part in self.parts)

    @property
    def resolution(self) -> float:
        return min(part.resolution for part in self.parts)

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.parts))


class Product(_Combination):
    """The product of covariances, as `a * b` builds it: each one modulates the others.

    Args:
        parts: The kernels to multiply.

    Example:
        >>> from inducta import functions
        >>> print((functions.Constant(variance=3) * functions.Linear())([1], [2]))
        [[6.]]
    """

    def between(self, a: Array, b: Array) -> Array:
        return reduce(np.multiply, (part.between(a, b) for part in self.parts))

    def _cofactors(self, a: Array, b: Array) -> list[Any]:
        values = [part.between(a, b) for part in self.parts]
        return [math.prod(values[:i] + values[i + 1 :]) for i in range(len(values))]

    def smallest_variance(self, x: Array) -> float:
        return math.prod(part.smallest_variance(x) for part in self.parts)

    @property
    def resolution(self) -> float:
        rate = sum(1 / part.resolution for part in self.parts)
        return 1 / rate if rate else math.inf

    def __repr__(self) -> str:
        return " * ".join(f"({p})" if isinstance(p, Sum) else repr(p) for p in self.parts)
