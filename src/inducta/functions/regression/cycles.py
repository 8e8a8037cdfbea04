"""Periods worth trying: the likelihood has a narrow peak at each, so a fit must start close."""

import numpy as np

from inducta.checks import Array

_OVERSAMPLING = 8


def candidate_periods(x: Array, y: Array, count: int = 2) -> list[float]:
    """The periodogram's highest peaks, and those that stand highest above their surroundings.

    y is detrended and summed into even cells, so x need not be even.
    """
    span, step = np.ptp(x), _step(x)
    u, cells = (x - x.min()) / span, int(min(4 / step, 2**19))
    series = np.bincount(np.rint(u * cells).astype(int), _detrend(u, y))
    length = 2 ** int(np.ceil(np.log2(_OVERSAMPLING * cells)))
    power = np.abs(np.fft.rfft(series, length)) ** 2
    cycles = np.arange(len(power)) * cells / length
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    peaks = peaks[(cycles[peaks] >= 2) & (cycles[peaks] < 0.5 / step)]

    octave = np.log2(cycles[peaks] / 8).clip(0).astype(int)
    height = power[peaks]
    background = {band: np.median(height[octave == band]) for band in np.unique(octave)}
    contrast = height / np.array([background[band] for band in octave])
    chosen: list[float] = []
    for merit in (height, contrast):
        picks: list[float] = []
        for frequency in cycles[peaks[np.argsort(-merit)[:50]]]:
            if len(picks) < count and all(abs(frequency / other - 1) > 0.1 for other in picks):
                picks.append(frequency)
        chosen += [frequency for frequency in picks if frequency not in chosen]
    return [float(span / frequency) for frequency in chosen]


def _step(x: Array) -> float:
    """The finest spacing that the rows resolve, as a share of their range."""
    steps = np.diff(np.unique(x)) / np.ptp(x)
    return float(max(np.quantile(steps, 0.05), 0.04 / len(steps)))


def _detrend(u: Array, y: Array) -> Array:
    cubic = np.vander(2 * u - 1, 4)
    return y - cubic @ np.linalg.lstsq(cubic, y)[0]


def search_cost(x: Array) -> float:
    """ln of the number of periods that a search tells apart, which a find must outweigh."""
    return float(np.log(1.5 / _step(x)))


def strongest_period(x: Array, y: Array, inverse: Array) -> tuple[float, float]:
    """The period that adds most to a model with the covariance K, and its gain in likelihood.

    Candidates come from y itself, and from K⁻¹y, in which a trend hides no weak cycle. Each is
    refined by generalised least squares on a sine, a cosine and their first harmonics.
    """
    alpha, centred = inverse @ y, x - x.mean()
    periods = [*candidate_periods(x, y), *candidate_periods(x, alpha, 3)]
    if not periods:
        return 0.0, 0.0
    offsets = np.linspace(-0.2, 0.2, 9) / np.ptp(x)
    frequencies = (1 / np.unique(periods)[:, None] + offsets).ravel()
    waves = np.exp(2j * np.pi * frequencies[:, None] * centred)
    pairs = np.stack([waves.real, waves.imag], axis=1)
    solved = (pairs.reshape(-1, len(x)) @ inverse).reshape(pairs.shape)
    gram, fit = solved @ pairs.swapaxes(1, 2) + np.eye(2), pairs @ alpha
    explained = np.einsum("ki,ki->k", fit, np.linalg.solve(gram, fit[:, :, None])[:, :, 0])
    gains = -len(x) / 2 * np.log(np.maximum(1 - explained / (y @ alpha), 1e-12))
    return float(1 / frequencies[gains.argmax()]), float(gains.max())
