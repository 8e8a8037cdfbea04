"""Four accounts of how unpredictable a display looks.

Each gives every trial a positive score that a rating should fall with. An account with a free
setting gives one score for each value of it.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from inducta.behavior.displays import Displays
from inducta.errors import InputError, choose
from inducta.functions import GP, Matern, batch
from inducta.functions.components import markov_order
from inducta.functions.evaluation.entropy import MIN_LENGTH, spectral_forecastability

Scores = dict[str, np.ndarray]
"""A score for each trial, by the account's setting."""

_ORDERS = (1, 2, 3)
# Length scales are shares of the input range, and noise variances shares of the signal's.
LEARNED_SCALES = np.geomspace(0.025, 0.4, 9)
LEARNED_NOISES = np.array([0.001, 0.01, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8])
FIXED_SCALES = (0.05, 0.1, 0.2, 0.4)
FIXED_NOISE = 0.1
_NEGLIGIBLE = 1e-3
_MOST_WORK = 3e10


def known_kernel(displays: Displays) -> Scores:
    """The paper's account: Eq. 6 under the kernel and the noise that made the points."""
    return {"": displays.eq6}


def learned_kernel(displays: Displays) -> Scores:
    """Σ p(θ | points) E(θ): Eq. 6 averaged over what the points say of the kernel.

    θ is a Matérn order, a length scale and a noise variance, all equally likely beforehand. The
    axes are the same on every trial, so the mean and the variance of the signal count as known.
    """
    assert displays.y is not None
    variance, (designs, design) = displays.signal_variance, displays.designs
    scales, noises = np.array([*product(LEARNED_SCALES * displays.inputs.length, LEARNED_NOISES)]).T
    learners = [
        GP(Matern(order, length_scale=scale), noise_variance=noise)
        for order in _ORDERS
        for scale, noise in zip(scales, noises, strict=True)
    ]
    deviance = np.hstack(
        [batch.deviances(displays.x, displays.y, k, scales, noises, variance) for k in _ORDERS]
    )
    belief = np.exp((deviance.min(axis=1, keepdims=True) - deviance) / 2)
    belief[belief < _NEGLIGIBLE] = 0

    trial, learner = np.nonzero(belief)
    errors = np.zeros((len(designs), len(learners)))
    errors[design[trial], learner] = 1
    jobs = np.nonzero(errors)
    errors[jobs] = batch.generalization_errors(
        designs, learners, *jobs, inputs=displays.inputs, rough=True
    )
    return {"": variance * np.vecdot(belief, errors[design]) / belief.sum(axis=1)}


def fixed_learners(displays: Displays) -> dict[str, GP]:
    """The kernels, one of which `fixed_kernel` brings to every trial."""
    variance, learners = displays.signal_variance, {}
    for order, share in product(_ORDERS, FIXED_SCALES):
        kernel = Matern(order, length_scale=share * displays.inputs.length, variance=variance)
        name = f"order {order}, length scale {kernel.length_scale:.3g}"
        learners[name] = GP(kernel, noise_variance=FIXED_NOISE * variance)
    return learners


def fixed_kernel(displays: Displays) -> Scores:
    """The true error of a learner who brings one kernel to every function (Sollich 2005)."""
    learners, (jobs, job) = fixed_learners(displays), displays.jobs
    scores = batch.mismatched_errors(
        *jobs, list(learners.values()), inputs=displays.inputs, rough=True
    )
    return dict(zip(learners, scores[:, job], strict=True))


def spectral_entropy(displays: Displays) -> Scores:
    """1 − Ω, the entropy of the points' spectrum (Goerg 2013), on an even grid of inputs."""
    assert displays.y is not None
    scores, sizes = np.zeros(len(displays)), np.array([len(x) for x in displays.x])
    for n in np.unique(sizes):
        rows, shares = np.flatnonzero(sizes == n), np.linspace(0, 1, n)
        points = ((displays.x[i], displays.y[i]) for i in rows.tolist())
        series = np.array([np.interp(x[0] + (x[-1] - x[0]) * shares, x, y) for x, y in points])
        varies = np.ptp(series, axis=1) > 0
        scores[rows[varies]] = 1 - spectral_forecastability(series[varies])
    return {"": scores.clip(0)}


_ACCOUNTS: dict[str, Callable[[Displays], Scores]] = {
    "known-kernel": known_kernel,
    "learned-kernel": learned_kernel,
    "fixed-kernel": fixed_kernel,
    "spectral-entropy": spectral_entropy,
}
ACCOUNTS: Sequence[str] = tuple(_ACCOUNTS)


def obstacle(account: str, displays: Displays) -> str:
    """Why an account cannot score these trials, or nothing if it can."""
    if account in ("learned-kernel", "spectral-entropy") and displays.y is None:
        return "needs the points shown"
    if account == "spectral-entropy" and min(map(len, displays.x)) < MIN_LENGTH:
        return f"needs at least {MIN_LENGTH} points on every trial"
    if account == "fixed-kernel":
        (designs, gps, rows, models), _ = displays.jobs
        dense = np.array([markov_order(gp.kernel) is None for gp in gps])
        if sum(len(designs[row]) ** 3 for row in np.unique(rows[dense[models]])) > _MOST_WORK:
            return "would take too long on so many large sets of random inputs"
    return ""


def scores(account: str, displays: Displays) -> Scores:
    """What `account` makes of each trial."""
    if cause := obstacle(choose("account", account, ACCOUNTS), displays):
        raise InputError(f"The account {account} {cause}.")
    return _ACCOUNTS[account](displays)
