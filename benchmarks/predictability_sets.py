"""Seeded data sets whose true function is known. Nothing here uses Inducta.

Two thirds come from a Matérn GP. The rest are steps, chirps, and Matérn functions under uneven
noise. A function is tabulated on a fine grid, and every input is a point of that grid, so the
true error of any predictor is a plain mean.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

GRID = np.linspace(0.0, 1.0, 8192)
SIZES = (20, 50, 100, 200)
KINDS = ("matern", "matern", "steps", "matern", "matern", "chirp", "matern", "matern", "uneven")


@dataclass(frozen=True)
class DataSet:
    """Observations, with the function and the noise behind them, all in the data's units."""

    kind: str
    even: bool
    x: np.ndarray
    y: np.ndarray
    grid: np.ndarray
    f: np.ndarray
    noise_sd: np.ndarray

    def truth(self, predict) -> tuple[float, float]:
        """The score and the mean squared error of `predict`, for new rows from the same source.

        Between evenly spaced inputs, that is their range.
        """
        inside = np.flatnonzero((self.grid <= self.x.max()) | (not self.even))[::8]
        f, noise = self.f[inside], np.mean(self.noise_sd[inside] ** 2)
        error = np.mean((f - predict(self.grid[inside])) ** 2) + noise
        return 1 - error / (f.var() + noise), error


def data_sets(seed: int, count: int = 360) -> Iterator[DataSet]:
    """Sets that vary in kind, smoothness, noise, size, scale and offset."""
    for index in range(count):
        key = (seed, 0, index)
        rng = np.random.default_rng(key)
        kind = KINDS[index % len(KINDS)]
        f = {"steps": _steps, "chirp": _chirp}.get(kind, _matern)(rng)
        noise_sd = np.full(len(GRID), np.sqrt(_log_uniform(rng, 0.01, 2.0)))
        if kind == "uneven":
            tilt = _log_uniform(rng, 3.0, 10.0) ** (GRID * rng.choice([-1, 1]))
            noise_sd *= tilt / np.sqrt(np.mean(tilt**2))
        size = SIZES[index % len(SIZES)]
        yield _observe(kind, f, noise_sd, size, rng.random() < 1 / 3, rng)


def noise_sets(seed: int, count: int = 300) -> Iterator[DataSet]:
    """Sets with no signal at all, half of them evenly spaced."""
    for index in range(count):
        key = (seed, 1, index)
        size, even = (50, 100, 200)[index % 3], index % 2 == 0
        flat = np.zeros(len(GRID))
        yield _observe("noise", flat, flat + 1, size, even, np.random.default_rng(key))


def _observe(kind, f, noise_sd, n, even, rng) -> DataSet:
    steps = np.arange(n) * ((len(GRID) - 1) // (n - 1))
    at = steps if even else rng.choice(len(GRID), n, replace=False)
    x_unit, y_unit = 10 ** rng.uniform(-4, 6, size=2)
    x_zero, y_zero = rng.normal(size=2) * 10 ** rng.uniform(0, 3, size=2)
    grid, f, noise_sd = (GRID + x_zero) * x_unit, (f + y_zero) * y_unit, noise_sd * y_unit
    y = f[at] + noise_sd[at] * rng.standard_normal(n)
    return DataSet(kind, even, grid[at], y, grid, f, noise_sd)


def _log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _matern(rng):
    """A draw of unit variance by circulant embedding, with ν from 1/2 to 9/2."""
    nu, length_scale = rng.choice([0.5, 1.0, 1.5, 2.5, 4.5]), _log_uniform(rng, 0.03, 0.5)
    r = np.sqrt(2 * nu) * np.arange(1, 8 * len(GRID) + 1) * GRID[1] / length_scale
    k = np.append(1.0, 2 ** (1 - nu) / special.gamma(nu) * r**nu * special.kv(nu, r))
    power = np.fft.rfft(np.append(k, k[-2:0:-1])).real.clip(0)
    white = np.fft.rfft(rng.standard_normal(2 * len(r)))
    return np.fft.irfft(np.sqrt(power) * white)[: len(GRID)]


def _steps(rng):
    edges = np.sort(rng.uniform(0.05, 0.95, rng.integers(1, 7)))
    f = rng.standard_normal(len(edges) + 1)[np.searchsorted(edges, GRID)]
    return f / f.std()


def _chirp(rng):
    """A sine whose frequency rises steadily, through 2 to 10 cycles."""
    cycles, start = rng.uniform(2, 10), rng.uniform(0, 0.3)
    phase = cycles * (start * GRID + (1 - start) * GRID**2) + rng.random()
    return np.sqrt(2) * np.sin(2 * np.pi * phase)
