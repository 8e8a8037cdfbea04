"""Posteriors for more rows than a kernel is fitted to, in time linear in the rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from inducta.checks import Array
from inducta.functions.cholesky import blocks
from inducta.functions.regression.covariance import LEVEL_VARIANCE
from inducta.functions.regression.exact import Exact, Moments
from inducta.functions.regression.features import Encoded
from inducta.functions.regression.members import Member
from inducta.functions.regression.observations import Observations

EXACT_ROWS = 1000
_FOLDS = 10
_WORK = 3e10  # rows × inducing points²


def some_rows(data: Observations, most: int, *, clusters: bool = False) -> np.ndarray:
    """At most `most` rows, at random or in whole groups.

    With `clusters`, a third are near neighbours of a few rows, which shows the fine detail.
    """
    if len(data) <= most:
        return np.arange(len(data))
    rng = np.random.default_rng(0)
    priority = rng.random(len(data))
    if data.groups is not None:
        # Large groups are thinned, so that there is room for at least 20.
        thinned = priority * np.bincount(data.groups)[data.groups] > most / 20
        priority = rng.random(len(data))[data.groups] + thinned
    elif clusters and len(data.columns) <= 3:
        z = data.x / np.maximum(data.x.std(axis=0), 1e-300)
        for centre in z[rng.choice(len(data), 4)]:
            distances = np.square(z - centre).sum(axis=1)
            priority[np.argpartition(distances, most // 12)[: most // 12]] = -1
    rows = np.argpartition(priority, most)[: most - 4]
    for values in (data.y, data.x[:, 0]):  # A rare event may have been missed, and a fit needs it.
        if not np.ptp(values[rows]):
            priority[[values.argmin(), values.argmax()]] = -2
    return np.sort(np.argpartition(priority, most)[:most])


def extended(member: Member, data: Observations) -> Member:
    """A member that was fitted to some of these rows, given them all."""
    y, small = member.link.scale(data.y), member.fit
    # What fitting the parameters adds to the held-out errors falls in proportion to the rows.
    errors = [np.mean((small.y - h.mean) ** 2) for h in (member.held_out_latent, small.held_out)]
    optimism = max(errors[0] / errors[1] - 1, 0) * len(small.y) / len(data)
    if len(data) > EXACT_ROWS and along_one_axis(data) and small.kernel.order:
        posterior: Series | Inducing | Exact = Series(small, data, y)
    else:
        sample = data.take(some_rows(data, EXACT_ROWS, clusters=True))
        fit = Member.of(sample, member.form, member.features, member.link, start=small.parameters)
        posterior = fit.fit if len(data) <= EXACT_ROWS else Inducing(fit.fit, data, y)
    mean, variance, noise = posterior.held_out
    latent = Moments(y - (y - mean) * np.sqrt(1 + optimism), variance + optimism * noise, noise)
    added, link = optimism * float(noise.mean()), member.link.given(data.y, latent)
    return replace(
        member,
        link=link,
        posterior=posterior,
        held_out_latent=latent,
        y=data.y,
        parameter_variance=added,
    )


def along_one_axis(data: Observations) -> bool:
    """Whether the state-space solver applies."""
    return data.one_axis and data.groups is None


class Series:
    """One input: the cycles by least squares, and the rest as a Matérn process."""

    def __init__(self, fit: Exact, data: Observations, y: Array) -> None:
        from inducta.functions import Matern, fit_gp

        kernel = fit.kernel
        self._cyclic = np.isin(kernel.families[kernel.term_of], ["cycle", "detail"])
        parts = (kernel.encode(data.x[block]) for block in blocks(len(data), 100))
        pairs = [(rows.coordinates[:, 0], rows.basis[:, self._cyclic]) for rows in parts]
        z, waves = (np.concatenate(part) for part in zip(*pairs, strict=True))
        gram = waves.T @ waves + np.eye(waves.shape[1])
        self._amplitudes = np.linalg.solve(gram, y @ waves)
        rest = y - waves @ self._amplitudes

        few = some_rows(data, 30_000, clusters=True)
        fits = {order: fit_gp(z[few], rest[few], Matern(order)) for order in (1, 2, 3)}
        self.order = max(fits, key=lambda order: fits[order].log_likelihood(z[few], rest[few]))
        gp = fits[self.order]
        self.length_scale = gp.kernel.parameters["length_scale"]
        self.gp = replace(gp, noise_variance=gp.noise_variance + 1e-8)
        self._posterior = self.gp.condition(z, rest)
        residual, total = self._posterior.leave_one_out()
        noise = np.full(len(y), self.gp.noise_variance)
        residual /= 1 - waves.shape[1] / len(y)
        self.held_out = Moments(y - residual, np.maximum(total - noise, 0), noise)

    def mean(self, rows: Encoded) -> Array:
        return self.predict(rows).mean

    def predict(self, rows: Encoded) -> Moments:
        mean, variance = self._posterior.predict(rows.coordinates[:, 0])
        mean += rows.basis[:, self._cyclic] @ self._amplitudes
        return Moments(mean, variance, np.full(len(mean), self.gp.noise_variance))


class Inducing:
    """Several inputs: ridge regression on the basis functions, and on the Matérn term at some
    rows (the subset of regressors). Rows, or groups, are held out in ten folds."""

    def __init__(self, fit: Exact, data: Observations, y: Array) -> None:
        self._fit, kernel = fit, fit.kernel
        count = int(np.sqrt(_WORK / len(data))) if kernel.order else 0
        chosen = np.random.default_rng(0).permutation(len(fit.y))[:count]
        self._points = Encoded(*(part[chosen] for part in fit.rows))
        # A group's rows err together, so each of them counts for less.
        per_group = len(data) / (data.units.max() + 1)
        shared = kernel.group_variance(fit.parameters, fit.rows).mean()
        ridge = kernel.noise(fit.parameters) + per_group * shared + 1e-12 * len(data)
        values, vectors = np.linalg.eigh(kernel.matern(fit.parameters, self._points, self._points))
        kept = values > max(0.01 * ridge * count / len(data), 1e-9 * values.max(initial=0))
        self._whiten = vectors[:, kept] / np.sqrt(values[kept])

        width = self._design(self._points).shape[1]
        fold = np.random.default_rng(0).permutation(data.units.max() + 1)[data.units] % _FOLDS
        pieces = [
            (k, rows[block])
            for k in range(_FOLDS)
            for rows in [np.flatnonzero(fold == k)]
            for block in blocks(len(rows), max(width, count))
        ]
        grams, moments = np.zeros((_FOLDS, width, width)), np.zeros((_FOLDS, width))
        for k, rows in pieces:
            design = self._design(kernel.encode(data.x[rows]))
            grams[k] += design.T @ design
            moments[k] += y[rows] @ design
        gram, moment = grams.sum(axis=0) + ridge * np.eye(width), moments.sum(axis=0)
        self._weights, self._covariance = np.linalg.solve(gram, moment), ridge * np.linalg.inv(gram)

        without = [np.linalg.solve(gram - grams[k], moment - moments[k]) for k in range(_FOLDS)]
        mean, noise = np.empty((2, len(y)))
        for k, rows in pieces:
            encoded = kernel.encode(data.x[rows])
            mean[rows], noise[rows] = self._mean(encoded, without[k]), fit.noise(encoded)
        variance = self.predict(kernel.encode(data.x[:: len(data) // 500 + 1])).variance.mean()
        self.held_out = Moments(mean, np.full(len(y), variance), noise)

    def _parts(self, rows: Encoded) -> tuple[Array, Array]:
        kernel, parameters = self._fit.kernel, self._fit.parameters
        level = np.full((len(rows.basis), 1), np.sqrt(LEVEL_VARIANCE))
        effects = np.hstack([rows.basis * np.exp(parameters[kernel.term_of] / 2), level])
        return effects, kernel.matern(parameters, rows, self._points)

    def _design(self, rows: Encoded) -> Array:
        effects, cross = self._parts(rows)
        return np.hstack([effects, cross @ self._whiten])

    def _mean(self, rows: Encoded, weights: Array) -> Array:
        effects, cross = self._parts(rows)
        first, second = np.split(weights, [effects.shape[1]])
        return effects @ first + cross @ (self._whiten @ second)

    def mean(self, rows: Encoded) -> Array:
        return self._mean(rows, self._weights)

    def predict(self, rows: Encoded) -> Moments:
        design, fit = self._design(rows), self._fit
        missed = fit.kernel.diagonal(fit.parameters, rows) - np.square(design).sum(axis=1)
        variance = np.einsum("ij,ij->i", design @ self._covariance, design) + missed.clip(0)
        return Moments(design @ self._weights, variance, fit.noise(rows))
