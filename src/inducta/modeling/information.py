"""What a response is expected to tell: its mutual information with the unknowns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import entr, gammaln, ndtr, xlog1py, xlogy

from inducta.checks import Array
from inducta.errors import InputError
from inducta.modeling.calling import cut
from inducta.modeling.responses import Bernoulli, Binomial, Categorical, Normal, Rating, Response

_BINS = 24
MOST_CELLS = 10**8
"""Draws × candidates × outcomes in a table, at four bytes each."""


class Outcomes:
    """The probability of each outcome, by draw and candidate, for each of some models.

    A continuous response is cut into bins. Each model's table also holds the entropy of each
    response, so that one product with the draws' weights gives all that the information needs.
    """

    def __init__(self, responses: Sequence[Response]) -> None:
        first = responses[0]
        if len({(type(r), getattr(r, "labels", None)) for r in responses}) > 1:
            raise InputError("The models must all return the same kind of response.")
        edges = _edges(responses) if isinstance(first, Normal) else None
        self.count, self.tables = first.shape[1], []
        for response in responses:
            size = len(edges) + 1 if edges is not None else _outcome_count(response)
            check_size(response.shape[0], self.count, size)
            table = np.zeros((size, response.shape[0], self.count), np.float32)
            step = max(2**18 // self.count, 1)
            for draws in (slice(i, i + step) for i in range(0, response.shape[0], step)):
                some = cut(response, draws, slice(None))
                for outcome in range(size):
                    p = _probability(some, outcome, edges).astype(np.float32).clip(1e-20, 1)
                    table[-1, draws] += entr(p)
                    if outcome < size - 1:
                        table[outcome, draws] = p
            self.tables.append(table)

    def information(self, weights: Sequence[Array], among: slice, *, about_model: bool) -> Array:
        """Bits for each of these candidates, H(response) − E H(response | unknown).

        `weights` holds each model's draws' posterior probabilities, which sum to 1 in all.
        """
        marginal, conditional = 0.0, 0.0
        for table, weight in zip(self.tables, weights, strict=True):
            relative = np.where(weight > 1e-7 * weight.max(), weight / weight.sum(), 0)
            table = table[..., among]
            if len(live := np.flatnonzero(relative)) < len(relative) / 3:
                table, relative = table[:, live], relative[live]
            mean = (relative.astype(np.float32) @ table).astype(float)
            marginal += weight.sum() * mean[:-1]
            conditional += weight.sum() * (_entropy(mean[:-1]) if about_model else mean[-1])
        return np.maximum(_entropy(np.asarray(marginal)) - conditional, 0) / np.log(2)


def check_size(draws: int, candidates: int, outcomes: int) -> None:
    """Refuse a table that would take too much memory."""
    if draws * candidates * outcomes > MOST_CELLS:
        raise InputError(
            f"{draws:,} draws × {candidates:,} candidates × {outcomes:,} outcomes is more than "
            f"{MOST_CELLS:,}. Give fewer candidates or draws."
        )


def _entropy(all_but_last: Array) -> Array:
    return entr(all_but_last).sum(axis=0) + entr((1 - all_but_last.sum(axis=0)).clip(0))


def _edges(responses: Sequence[Response]) -> Array:
    """The boundaries between each candidate's bins, the same for all models."""
    normals = [response for response in responses if isinstance(response, Normal)]
    first = normals[0]
    low = np.min([np.quantile(r.centre - 2 * r.sd, 0.02, axis=0) for r in normals], axis=0)
    high = np.max([np.quantile(r.centre + 2 * r.sd, 0.98, axis=0) for r in normals], axis=0)
    if isinstance(first, Rating):
        if first.step and (first.high - first.low) / first.step <= _BINS:
            return np.arange(first.low + first.step / 2, first.high, first.step)
        low, high = low.clip(first.low, first.high), high.clip(first.low, first.high)
    return np.linspace(low, high, _BINS - 1)


def _outcome_count(response: Response) -> int:
    if isinstance(response, Binomial):
        return max(round(response.total.max()), 1) + 1
    return len(response.labels) if isinstance(response, Categorical) else 2


def _probability(response: Response, k: int, edges: Array | None) -> Array:
    if isinstance(response, Normal) and edges is not None:
        upper = ndtr((edges[k] - response.centre) / response.sd) if k < len(edges) else 1.0
        lower = ndtr((edges[k - 1] - response.centre) / response.sd) if k else 0.0
        return np.asarray(upper - lower)
    if isinstance(response, Binomial):
        n, p = response.total, response.p.clip(0, 1)
        no = np.maximum(n - k, 0)
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(no + 1)
        return np.where(k <= n, np.exp(ways + xlogy(k, p) + xlog1py(no, -p)), 0)
    if isinstance(response, Bernoulli):
        return response.p if k else 1 - response.p
    return response.mean()[..., k]
