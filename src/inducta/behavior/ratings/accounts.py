"""Four accounts of how unpredictable a display looks.

Each gives every trial a positive score that a rating should fall with. An account with a free
setting gives one score for each value of it.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from inducta import functions
from inducta.behavior.displays import Displays
from inducta.errors import InputError, choose
from inducta.functions import GP, Matern
from inducta.functions.densities import gauss_legendre
from inducta.functions.evaluation.entropy import MIN_LENGTH
from inducta.functions.solvers import solver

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
_MOST_TESTS = 377


def known_kernel(displays: Displays) -> Scores:
    """The paper's account: Eq. 6 under the kernel and the noise that made the points."""
    return {"": displays.eq6}


def learned_kernel(displays: Displays) -> Scores:
    """Σ p(θ | points) E(θ): Eq. 6 averaged over what the points say of the kernel.

    θ is a Matérn order, a length scale and a noise variance, all equally likely beforehand. The
    axes are the same on every trial, so the mean and the variance of the signal count as known.
    """
    assert displays.y is not None
    variance, scores = displays.signal_variance, np.empty(len(displays))
    scales, noises = np.array([*product(LEARNED_SCALES * displays.inputs.length, LEARNED_NOISES)]).T
    learners = [
        solver(Matern(order, length_scale=scale), noise, displays.x[0])
        for order in _ORDERS
        for scale, noise in zip(scales, noises, strict=True)
    ]

    def deviances(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        terms = [functions.likelihood_terms(order, x, y, scales, noises) for order in _ORDERS]
        return np.concatenate([term.log_det + term.yy / variance for term in terms])

    for x, rows in displays.by_inputs():
        misfit = np.array([deviances(x, displays.y[i]) for i in rows])
        belief = np.exp((misfit.min(axis=1, keepdims=True) - misfit) / 2)
        belief[belief < _NEGLIGIBLE] = 0
        nodes, weights = _test_inputs(displays, x)
        errors = np.zeros(len(learners))
        for k in np.flatnonzero(belief.any(axis=0)):
            errors[k] = learners[k].errors(x[None], nodes[None], weights, [len(x)])[0, 0]
        scores[rows] = variance * belief @ errors / belief.sum(axis=1)
    return {"": scores}


def fixed_learners(displays: Displays) -> dict[str, GP]:
    """The kernels, one of which `fixed_kernel` brings to every trial."""
    variance, learners = displays.signal_variance, {}
    for order, share in product(_ORDERS, FIXED_SCALES):
        kernel = Matern(order, length_scale=share * displays.inputs.length, variance=variance)
        name = f"order {order}, length scale {kernel.length_scale:.3g}"
        learners[name] = GP(kernel, noise_variance=FIXED_NOISE * variance)
    return learners


def fixed_kernel(displays: Displays) -> Scores:
    """The true error of a learner who brings one kernel to every function (Sollich 2005).

    The learner predicts wᵀy. Its error is k(x′, x′) − 2 wᵀk(x, x′) + wᵀ(K + σ²I)w under the true
    kernel, averaged over x′. Each learner's weights w serve all functions at the same inputs.
    """
    learners = fixed_learners(displays)
    scores = np.empty((len(learners), len(displays)))
    for x, rows in displays.by_inputs():
        nodes, weights = _test_inputs(displays, x)
        n, both = len(x), np.concatenate([x, nodes])
        believed = np.array([gp.kernel(x, both) for gp in learners.values()])
        noise = np.multiply.outer([gp.noise_variance for gp in learners.values()], np.eye(n))
        w = np.linalg.inv(believed[..., :n] + noise) @ believed[..., n:]
        weighted = w * weights
        pairs = weighted @ w.mT
        for gp, same in displays.by_gp(rows).items():
            true = gp.kernel(x, both)
            error = (
                gp.kernel.diagonal(nodes) @ weights
                - 2 * np.tensordot(weighted, true[:, n:])
                + np.tensordot(pairs, true[:, :n] + gp.noise_variance * np.eye(n))
            )
            scores[:, same] = error.clip(0)[:, None]
    return dict(zip(learners, scores, strict=True))


def spectral_entropy(displays: Displays) -> Scores:
    """1 − Ω, the entropy of the points' spectrum (Goerg 2013), on an even grid of inputs."""
    assert displays.y is not None
    scores = np.zeros(len(displays))
    for x, rows in displays.by_inputs():
        grid = np.linspace(x[0], x[-1], len(x))
        for i in rows:
            y = np.interp(grid, x, displays.y[i])
            scores[i] = 1 - functions.forecastability(y) if np.ptp(y) else 0.0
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
    if account == "fixed-kernel" and sum(len(x) ** 3 for x, _ in displays.by_inputs()) > _MOST_WORK:
        return "would take too long on so many large sets of random inputs"
    return ""


def scores(account: str, displays: Displays) -> Scores:
    """What `account` makes of each trial."""
    if cause := obstacle(choose("account", account, ACCOUNTS), displays):
        raise InputError(f"The account {account} {cause}.")
    return _ACCOUNTS[account](displays)


def _test_inputs(displays: Displays, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights that average an error over the input density, to about one per cent."""
    inputs = displays.inputs
    if 3 * len(x) <= _MOST_TESTS:
        return inputs.quadrature(x, inputs.length / 20, gauss_legendre(3))
    # Steps of the golden ratio fall in step with no grid of inputs.
    shares = (np.arange(_MOST_TESTS) + 0.5) * (np.sqrt(5) - 1) / 2 % 1
    return inputs.quantile(np.sort(shares)), np.full(_MOST_TESTS, 1 / _MOST_TESTS)
