"""Cholesky factors in decimal arithmetic, for noise-free points that floats cannot tell apart.

Close points reveal a smooth function's derivatives, through differences that floats round away.
Here they get as many digits as they need. The results go back to floats, where they are benign.
"""

from __future__ import annotations

import math
from decimal import Decimal, getcontext, localcontext
from functools import cache
from typing import Any

import numpy as np

from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.algebra import Kernel, Product, Sum, columns
from inducta.functions.kernels import (
    Constant,
    Cosine,
    Linear,
    Matern,
    Periodic,
    SpectralMixture,
    SquaredExponential,
)

_DIGITS = (45, 100, 200, 400)
_MOST_SECONDS = 20

_decimals: Any = np.frompyfunc(Decimal, 1, 1)


def rounding_error(remedy: str = "") -> InputError:
    """The refusal of a variance that cannot be had to 10⁻⁶ of the prior variance."""
    return InputError(
        "Without noise, these points lie so close for this kernel that rounding hides what they "
        f"teach. Give a noise variance of at least 1e-10 of the signal's{remedy}."
    )


def same_to_rounding(a: Array, b: Array, resolution: float) -> Array:
    """The distance, in length scales, within which two inputs count as one."""
    return 4.5e-16 * np.maximum(np.abs(a), np.abs(b)) / resolution + 1e-20


def supports(kernel: Any) -> bool:
    """Whether the kernel has a formula here. A subclass, which may differ, has none."""
    if type(kernel) in (Sum, Product):
        return all(map(supports, kernel.parts))
    if type(kernel) is Matern:
        return kernel.nu % 1 == 0.5
    return type(kernel) in (Constant, Cosine, Linear, Periodic, SpectralMixture, SquaredExponential)


def affordable(points: int, new_points: int, digits: int = _DIGITS[0]) -> int:
    """How many calls of `project` with this many points take a bearable time."""
    per_pair = 2e-5 * (digits / 45) ** 1.7 + 1.5e-7 * points * (digits / 45)
    return int(_MOST_SECONDS / (per_pair * max(points * (points / 2 + new_points), 1)))


def project(kernel: Kernel, x: Array, noise: Any, x_new: Array) -> Array:
    """R⁻¹k(x, x_new) for K = RRᵀ. A point that the earlier ones determine has a row of zeros."""
    if not supports(kernel):
        raise rounding_error()
    x, x_new, finite_rank = columns(x), columns(x_new), kernel.resolution == math.inf
    for digits in _DIGITS:
        if not finite_rank and not affordable(len(x), len(x_new), digits):
            break
        with localcontext(prec=digits):
            factor = _factor(kernel, x, np.broadcast_to(noise, len(x)))
            if factor is not None:
                root, kept = factor
                cross = _covariance(kernel, _decimals(x[kept])[:, None], _decimals(x_new)[None])
                projected = np.zeros((len(x), len(x_new)))
                projected[kept] = _whiten(root, cross)
                return projected
    raise rounding_error(", or use fewer points")


def _factor(kernel: Kernel, x: Array, noise: Array) -> tuple[Any, list[int]] | None:
    """The factor of the points that add something, and which they are; None if digits lack."""
    points, digits = _decimals(x), getcontext().prec
    prior = _covariance(kernel, points, points)
    left, sizes = prior + _decimals(noise), np.abs(x).max(axis=1)
    # A kernel of finite rank has pivots that are zero but for the rounding of the inputs.
    zero = Decimal(10) ** (-30 if kernel.resolution == math.inf else 10 - digits)
    repeats = np.zeros(len(x), dtype=bool)
    root, kept, dropped = np.empty((len(x), 0), dtype=object), [], False
    for i in range(len(x)):
        if repeats[i]:
            continue
        if left[i] <= zero * prior[i]:
            dropped = True
            continue
        later = _covariance(kernel, points[i:], points[i])
        if not noise[i]:
            near = _decimals(same_to_rounding(sizes[i:], sizes[i], kernel.resolution))
            repeats[i:] |= later**2 >= (1 - 3 * near**2) * prior[i:] * prior[i]
        column = np.zeros(len(x), dtype=object)
        column[i:] = (later - root[i:] @ root[i]) / left[i].sqrt()
        column[i] = left[i].sqrt()
        left = left - column**2
        root = np.column_stack([root, column])
        kept.append(i)
    signs = np.random.default_rng(0).choice([-1, 1], (len(kept), 2)).astype(object)
    probe = _whiten(root[kept], signs * np.sqrt(prior[kept])[:, None])
    lost = 2 * max((abs(value).adjusted() for value in probe.flat), default=0)
    # A dropped pivot is truly zero only if it lies far below those that were kept.
    return (root[kept], kept) if lost + (70 if dropped else 15) < digits else None


def _whiten(root: Any, right: Any) -> Any:
    for i in range(len(root)):
        right[i] = (right[i] - root[i, :i] @ right[:i]) / root[i, i]
    return right


def _covariance(kernel: Any, a: Any, b: Any) -> Any:
    """`kernel.between` on arrays of decimals."""
    kind = type(kernel)
    shape: Any
    if kind in (Sum, Product):
        parts = [_covariance(part, a, b) for part in kernel.parts]
        return sum(parts) if kind is Sum else math.prod(parts)
    if kind is SpectralMixture:
        components = np.column_stack([kernel.frequencies, kernel.length_scales, kernel.variances])
        return sum(
            variance * np.exp(-_squares(a, b, scale) / 2) * _cosine(a * frequency, b * frequency)
            for frequency, scale, variance in _decimals(components)
        )
    if kind is Constant:
        shape = np.full(np.broadcast_shapes(a.shape, b.shape)[:-1], 1, dtype=object)
    elif kind is Linear:
        center = _decimals(kernel.center)
        shape = ((a - center) * (b - center)).sum(axis=-1)
    elif kind in (Cosine, Periodic):
        shape = _cosine(a / Decimal(kernel.period), b / Decimal(kernel.period))
        if kind is Periodic:
            shape = np.exp((shape - 1) / Decimal(kernel.length_scale) ** 2)
    elif kind is SquaredExponential:
        shape = np.exp(-_squares(a, b, kernel.length_scale) / 2)
    else:
        p = kernel.order - 1
        z, shape = np.sqrt((2 * p + 1) * _squares(a, b, kernel.length_scale)), 0
        for k in range(p, -1, -1):
            shape = shape * z + Decimal(2**k * math.comb(p, k)) / math.perm(2 * p, k)
        shape = shape * np.exp(-z)
    return Decimal(kernel.variance) * shape


def _squares(a: Any, b: Any, length_scale: Any) -> Any:
    return (((a - b) / _decimals(length_scale)) ** 2).sum(axis=-1)


def _cosine(a: Any, b: Any) -> Any:
    """cos 2π(a − b)."""
    (cos_a, sin_a), (cos_b, sin_b) = _cos_and_sin(a[..., 0]), _cos_and_sin(b[..., 0])
    return cos_a * cos_b + sin_a * sin_b


def _cos_and_sin(turns: Any) -> tuple[Any, Any]:
    """Both by their Taylor series."""
    digits = getcontext().prec
    angle, term, sums = 2 * _pi(digits) * (turns % 1), turns * 0 + 1, [0, 0]
    for k in range(digits + 30):
        sums[k % 2] = sums[k % 2] + (-1) ** (k // 2) * term
        term = term * angle / (k + 1)
    return sums[0], sums[1]


@cache
def _pi(digits: int) -> Decimal:
    """By Machin's formula, 16 arctan(1/5) − 4 arctan(1/239)."""
    terms = (
        (-1) ** (k // 2) * (16 / Decimal(5) ** k - 4 / Decimal(239) ** k) / k
        for k in range(1, 2 * digits, 2)
    )
    return sum(terms, Decimal(0))
