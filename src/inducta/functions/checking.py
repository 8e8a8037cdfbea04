"""The laws that every kernel obeys, as one call."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from inducta import checks
from inducta.checks import Array
from inducta.errors import InputError
from inducta.functions.algebra import Kernel, columns
from inducta.functions.gp import GP


def check_kernel(kernel: Kernel, x: ArrayLike | None = None) -> None:
    """Test a kernel against the laws that Inducta relies on. The built-in kernels all pass.

    Its values must be finite, symmetric and positive semi-definite, and the same one by one as in
    a matrix. Its settings and parameters must rebuild it, and its gradients match differences. It
    must be stationary if it says so. A GP with it must give the posterior of Eq. 4 and 5.

    Args:
        kernel: An instance of a subclass of `Kernel`.
        x: Points to try, of shape (n,) or (n, inputs). By default, 40 on one input, from 0 to a
            few length scales.

    Raises:
        InputError: It names the first law that fails.

    Example:
        >>> from inducta import functions
        >>> functions.check_kernel(functions.Matern(order=2) + functions.Periodic(period=3))
    """
    if not isinstance(kernel, Kernel):
        raise InputError(f"check_kernel needs an instance of a subclass of Kernel, not {kernel!r}.")
    if x is None:
        span = 10 * kernel.resolution if np.isfinite(kernel.resolution) else 10.0
        x = span * np.random.default_rng(0).random(40)
    points = checks.points("x", x)
    if len(points) < 4:
        raise InputError(f"check_kernel needs at least 4 points, not {len(points)}.")
    for law, holds in _LAWS:
        try:
            passed, cause = holds(kernel, points), None
        except Exception as error:
            passed, cause = False, error
        if not passed:
            detail = f" It raised {type(cause).__name__}: {cause}" if cause else ""
            raise InputError(f"{type(kernel).__name__} fails a check: {law}.{detail}") from cause


def _close(a: ArrayLike, b: Array, tolerance: float = 1e-9) -> bool:
    same_shape = np.shape(a) == b.shape
    return same_shape and np.allclose(a, b, rtol=0, atol=tolerance * np.abs(b).max())


def _pairs(kernel: Kernel, x: Array) -> Array:
    a = columns(x)
    return kernel.between(a[:, None], a[None])


def _finite(kernel: Kernel, x: Array) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.isfinite(_pairs(kernel, x)).all())


def _broadcasts(kernel: Kernel, x: Array) -> bool:
    a = columns(x)[:4]
    one_by_one = np.array([[kernel.between(p[None], q[None])[0] for q in a] for p in a])
    stacked = kernel.between(np.stack([a, a])[:, :, None], np.stack([a, a])[:, None, :3])
    return (
        _close(_pairs(kernel, x)[:4, :4], one_by_one)
        and _close(stacked, np.stack([one_by_one[:, :3]] * 2))
        and _close(kernel.diagonal(a), one_by_one.diagonal())
    )


def _symmetric(kernel: Kernel, x: Array) -> bool:
    return _close(_pairs(kernel, x).T, _pairs(kernel, x))


def _positive(kernel: Kernel, x: Array) -> bool:
    values = np.linalg.eigvalsh(kernel(x))
    return values[0] >= -1e-10 * values[-1] and values[-1] > 0


def _rebuilds(kernel: Kernel, x: Array) -> bool:
    values = np.array(list(kernel.parameters.values()))
    doubled = kernel.with_parameters(2 * values)
    return (
        np.allclose(list(doubled.parameters.values()), 2 * values, atol=0)
        and _close(doubled.with_parameters(values)(x), kernel(x))
        and hash(kernel.with_parameters(values)) == hash(kernel)
    )


def _gradients(kernel: Kernel, x: Array) -> bool:
    a, size = columns(x), np.abs(kernel(x)).max()
    expected, given = Kernel._derivatives(kernel, a[:, None], a[None]), kernel.gradients(x)
    return len(given) == len(expected) and all(
        np.allclose(one, other, rtol=1e-4, atol=1e-5 * size)
        for one, other in zip(given, expected, strict=True)
    )


def _stationary(kernel: Kernel, x: Array) -> bool:
    return not kernel.stationary or _close(kernel(x + 0.37 * np.ptp(x, axis=0)), kernel(x), 1e-7)


def _posterior(kernel: Kernel, x: Array) -> bool:
    matrix, half = kernel(x), len(x) // 2
    gp = GP(kernel, noise_variance=0.1 * matrix.diagonal().max())
    y, cross = gp.sample(x[:half], rng=0), matrix[half:, :half]
    weights = cross @ np.linalg.inv(matrix[:half, :half] + gp.noise_variance * np.eye(half))
    covariance, posterior = matrix[half:, half:] - weights @ cross.T, gp.condition(x[:half], y)
    mean, variance = posterior.predict(x[half:])
    return (
        np.allclose(mean, weights @ y, atol=1e-7 * np.abs(y).max())
        and _close(variance, covariance.diagonal(), 1e-7)
        and _close(posterior.covariance(x[half:]), covariance, 1e-7)
    )


_LAWS: list[tuple[str, Callable[[Kernel, Array], bool]]] = [
    ("between(a, b) must give finite numbers, also where a equals b", _finite),
    ("between(a, b) must drop the last axis, the inputs, and broadcast over the rest", _broadcasts),
    ("k(a, b) must equal k(b, a)", _symmetric),
    ("its matrix must be positive semi-definite, or some variance would be negative", _positive),
    (
        "it must keep each argument under the argument's name, so that a fit can rebuild it",
        _rebuilds,
    ),
    ("gradients(x) must be the derivatives by the logarithms of the parameters", _gradients),
    ("it says that it is stationary, so it must not change when all points move", _stationary),
    ("a GP with it must give the posterior of Eq. 4 and 5", _posterior),
]
