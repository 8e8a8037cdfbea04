"""Covariance functions: the priors that a learner can hold."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.algebra import Kernel
from inducta.functions.bessel import matern

Scales = float | Sequence[float]


def _turn(kernel: Kernel, a: Array, b: Array, period: float) -> Any:
    """exp(2πi(a − b)/period), which takes one sine and cosine for each point, not each pair."""
    first, second = (
        np.exp(2j * np.pi * (np.fmod(_one_input(kernel, x), period) / period)) for x in (a, b)
    )
    return first * second.conj()


def _one_input(kernel: Kernel, x: Array) -> Array:
    if x.shape[-1] != 1:
        raise InputError(f"{type(kernel).__name__} takes one input, and x has {x.shape[-1]}.")
    return x[..., 0]


def _per_input(name: str, values: Any, x: Array) -> Array:
    if np.ndim(values) and len(values) != x.shape[-1]:
        raise InputError(
            f"The kernel has {len(values)} values of {name} and x has {x.shape[-1]} input "
            "column(s). Give one value, or one for each input."
        )
    return np.broadcast_to(values, x.shape[-1])


class _BuiltIn(Kernel):
    """Stationary, smooth and without a length scale, unless a kernel says otherwise."""

    _lists: ClassVar[tuple[str, ...]] = ()

    @property
    def stationary(self) -> bool:
        return True

    @property
    def resolution(self) -> float:
        return math.inf

    def roughness(self, x: Array) -> tuple[float, Array]:
        return math.inf, np.zeros(len(x))


class _Radial(_BuiltIn):
    """variance × a function of r, the distance in length scales."""

    length_scale: Scales
    variance: float
    _free = ("length_scale", "variance")
    _lists = ("length_scale",)

    def _correlation(self, r: Array) -> Array:
        raise NotImplementedError

    def _slope(self, r: Array) -> Array:
        """−r × the derivative of the correlation."""
        raise NotImplementedError

    def _squares(self, a: Array, b: Array) -> list[Array]:
        scales = _per_input("length_scale", self.length_scale, a)
        with np.errstate(over="ignore"):
            squares = [np.square((a[..., i] - b[..., i]) / s) for i, s in enumerate(scales)]
        return [np.minimum(square, 1e30, out=square) for square in squares]

    def between(self, a: Array, b: Array) -> Array:
        first, *others = self._squares(a, b)
        return self.variance * self._correlation(np.sqrt(sum(others, first)))

    def _derivatives(self, a: Array, b: Array) -> list[Array]:
        squares = self._squares(a, b)
        total = np.sum(squares, axis=0)
        r = np.sqrt(total)
        slope = self.variance * self._slope(r)
        slopes = [slope]
        if np.ndim(self.length_scale):
            slope /= np.maximum(total, 1e-300)
            slopes = [slope * square for square in squares]
        return [*slopes, self.variance * self._correlation(r)]

    @property
    def resolution(self) -> float:
        return float(np.min(self.length_scale))


@dataclass(frozen=True, repr=False)
class Matern(_Radial):
    """k = variance · 2^(1−ν)/Γ(ν) · zᵛ Kᵥ(z), with z = √(2ν)·|x − x′|/length_scale (Eq. 10).

    Args:
        order: s, which means ν = s − ½: functions have s − 1 derivatives. The default is 2.
        nu: Any ν above 0, in place of `order`.
        length_scale: One value, or one for each input.
        variance: That of the function at a point.

    Example:
        >>> from inducta import functions
        >>> print(functions.Matern(order=1)([0], [0, 1]).round(3))
        [[1.    0.368]]
    """

    order: InitVar[int | None] = None
    _: KW_ONLY
    nu: float = None  # type: ignore[assignment]
    length_scale: Scales = 1.0
    variance: float = 1.0
    fixed = ("nu",)

    def __post_init__(self, order: int | None) -> None:
        if self.nu is None:
            nu = checks.whole("order", 2 if order is None else order, least=1) - 0.5
        else:
            nu = checks.positive("nu", self.nu)
            if order is not None and order != nu + 0.5:
                raise InputError(f"order={order} and nu={nu:g} disagree. Give one of them.")
        object.__setattr__(self, "nu", nu)
        object.__setattr__(self, "order", int(nu + 0.5) if nu % 1 == 0.5 else None)
        super().__post_init__()

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        if self.nu % 1 == 0.5:
            settings.pop("nu", None)
        else:
            settings.pop("order", None)
        return settings

    def _correlation(self, r: Array) -> Array:
        return matern(self.nu, math.sqrt(2 * self.nu) * r)

    def _slope(self, r: Array) -> Array:
        nu, z = self.nu, math.sqrt(2 * self.nu) * r
        if nu > 1:
            return z * z / (2 * nu - 2) * matern(nu - 1, z)
        return 2 * nu * (matern(nu + 1, z) - matern(nu, z))

    def roughness(self, x: Array) -> tuple[float, Array]:
        nu = self.nu
        rate = math.sqrt(2 * nu) / self.resolution
        ratio = math.lgamma(nu + 0.5) - math.lgamma(nu)
        level = math.log(2 * math.sqrt(math.pi) * self.variance) + ratio + 2 * nu * math.log(rate)
        return 2 * nu + 1, np.full(len(x), level)


@dataclass(frozen=True, repr=False, kw_only=True)
class SquaredExponential(_Radial):
    """k = variance · exp(−|x − x′|² / (2·length_scale²)), the Matérn kernel's limit as ν → ∞.

    Args:
        length_scale: One value, or one for each input.
        variance: That of the function at a point.

    Example:
        >>> from inducta import functions
        >>> print(functions.SquaredExponential()([0], [0, 1]).round(3))
        [[1.    0.607]]
    """

    length_scale: Scales = 1.0
    variance: float = 1.0

    def _correlation(self, r: Array) -> Array:
        return np.exp(np.maximum(-0.5 * r * r, -600.0))

    def _slope(self, r: Array) -> Array:
        return r * r * self._correlation(r)


@dataclass(frozen=True, repr=False, kw_only=True)
class Constant(_BuiltIn):
    """k = variance: an unknown level.

    Args:
        variance: That of the level.

    Example:
        >>> from inducta import functions
        >>> print(functions.Constant(variance=4)([0], [0, 9]))
        [[4. 4.]]
    """

    variance: float = 1.0
    _free = ("variance",)

    def between(self, a: Array, b: Array) -> Array:
        return np.full(np.broadcast_shapes(a.shape, b.shape)[:-1], self.variance)

    def _derivatives(self, a: Array, b: Array) -> list[Array]:
        return [self.between(a, b)]


@dataclass(frozen=True, repr=False, kw_only=True)
class Linear(_BuiltIn):
    """k = variance · (x − center)·(x′ − center): lines through (center, 0).

    Add a `Constant` to free the intercept.

    Args:
        variance: That of the slope.
        center: One value, or one for each input. A fit leaves it as it is.

    Example:
        >>> from inducta import functions
        >>> print(functions.Linear(center=1)([3], [1, 4]))
        [[0. 6.]]
    """

    variance: float = 1.0
    center: Scales = 0.0
    _free = ("variance",)
    fixed = ("center",)

    def __post_init__(self) -> None:
        center = checks.finite("center", self.center).ravel().tolist()
        object.__setattr__(self, "center", center[0] if len(center) == 1 else tuple(center))
        super().__post_init__()

    @property
    def stationary(self) -> bool:
        return False

    def between(self, a: Array, b: Array) -> Array:
        center = _per_input("center", self.center, a)
        return self.variance * np.einsum("...i,...i->...", a - center, b - center)

    def _derivatives(self, a: Array, b: Array) -> list[Array]:
        return [self.between(a, b)]


@dataclass(frozen=True, repr=False, kw_only=True)
class Periodic(_BuiltIn):
    """k = variance · exp(−2 sin²(π|x − x′|/period) / length_scale²), on one input.

    Args:
        period: The length of a cycle, in the units of x.
        length_scale: It has no unit: the smaller it is, the more detail each cycle has.
        variance: That of the function at a point.

    Example:
        >>> from inducta import functions
        >>> print(functions.Periodic(period=12)([0], [6, 12]).round(3))
        [[0.135 1.   ]]
    """

    period: float = 1.0
    length_scale: float = 1.0
    variance: float = 1.0
    _free = ("period", "length_scale", "variance")

    def between(self, a: Array, b: Array) -> Array:
        sine = _turn(self, a, b, 2 * self.period).imag
        return self.variance * np.exp(-2 / self.length_scale**2 * sine * sine)

    def _derivatives(self, a: Array, b: Array) -> list[Array]:
        angle, k = np.pi / self.period * _one_input(self, a - b), self.between(a, b)
        scaled = 2 / self.length_scale**2 * k
        turn = _turn(self, a, b, 2 * self.period)
        shared = 2 * scaled * turn.imag
        return [shared * angle * turn.real, shared * turn.imag, k]

    @property
    def resolution(self) -> float:
        return self.period * min(self.length_scale, 1.0) / (2 * math.pi)


@dataclass(frozen=True, repr=False, kw_only=True)
class Cosine(_BuiltIn):
    """k = variance · cos(2π(x − x′)/period): a sine wave of unknown height and phase, on one input.

    Times a Matérn kernel, it is a cycle whose height and phase drift.

    Args:
        period: The length of a cycle, in the units of x.
        variance: That of the function at a point.

    Example:
        >>> from inducta import functions
        >>> print(functions.Cosine(period=12)([0], [6, 12]).round(3))
        [[-1.  1.]]
    """

    period: float = 1.0
    variance: float = 1.0
    _free = ("period", "variance")

    def between(self, a: Array, b: Array) -> Array:
        return self.variance * _turn(self, a, b, self.period).real

    def _derivatives(self, a: Array, b: Array) -> list[Array]:
        wave = self.variance * _turn(self, a, b, self.period)
        return [2 * np.pi / self.period * _one_input(self, a - b) * wave.imag, wave.real]

    @property
    def resolution(self) -> float:
        return self.period / (2 * math.pi)


@dataclass(frozen=True, repr=False, kw_only=True)
class SpectralMixture(_BuiltIn):
    """k = Σ variance · exp(−τ² / (2·length_scale²)) · cos(2π·frequency·τ), with τ = x − x′.

    Wilson and Adams (2013), on one input.

    Args:
        frequencies: One for each component, in cycles per unit of x.
        length_scales: For each, the distance over which its cycle keeps its phase.
        variances: That of each.

    Example:
        >>> from inducta import functions
        >>> print(functions.SpectralMixture(frequencies=0.5, length_scales=2)([0], [1]).round(3))
        [[-0.882]]
    """

    frequencies: Scales = 1.0
    length_scales: Scales = 1.0
    variances: Scales = 1.0
    _free = _lists = ("frequencies", "length_scales", "variances")

    def __post_init__(self) -> None:
        super().__post_init__()
        counts = {np.size(getattr(self, name)) for name in self._free}
        if len(counts) > 1:
            raise InputError(
                "frequencies, length_scales and variances need one value each for every component."
            )

    def _components(self, a: Array, b: Array) -> Iterator[tuple[float, Array, Array]]:
        """Each one's frequency, (τ/length_scale)², and complex wave, whose real part is k."""
        tau = _one_input(self, a - b)
        columns: list[ArrayLike] = [self.frequencies, self.length_scales, self.variances]
        for frequency, scale, size in np.column_stack(columns):
            square = (tau / scale) ** 2
            yield frequency, square, size * np.exp(-square / 2) * _turn(self, a, b, 1 / frequency)

    def between(self, a: Array, b: Array) -> Array:
        return np.sum([wave.real for _, _, wave in self._components(a, b)], axis=0)

    def _derivatives(self, a: Array, b: Array) -> list[Array]:
        components, tau = list(self._components(a, b)), _one_input(self, a - b)
        return [
            *(-2 * np.pi * frequency * tau * wave.imag for frequency, _, wave in components),
            *(square * wave.real for _, square, wave in components),
            *(wave.real for _, _, wave in components),
        ]

    @property
    def resolution(self) -> float:
        rates = 2 * np.pi * np.asarray(self.frequencies) + 1 / np.asarray(self.length_scales)
        return float(1 / np.max(rates))
