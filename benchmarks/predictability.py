"""Fitting a kernel, and the whole predictability answer."""

import warnings
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Contest, Scaling, best_time


def _series(n: int, columns: int = 0):
    """Two cycles under noise; with `columns`, the second input adds a slope."""
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 30, n))
    y = np.sin(x) + 0.5 * np.sin(2.7 * x) + 0.3 * rng.standard_normal(n)
    if columns < 2:
        return x, y
    others = rng.random((n, columns - 1))
    return np.column_stack([x, others]), y + others[:, 0]


def _scikit_learn(x, y) -> float:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    kernel = kernels.ConstantKernel() * kernels.Matern(nu=1.5) + kernels.WhiteKernel(0.1)
    with warnings.catch_warnings(action="ignore"):
        fit = GaussianProcessRegressor(kernel, alpha=0).fit(x[:, None], y)
    return fit.log_marginal_likelihood_value_


def _celerite(x, y) -> float:
    from celerite2 import GaussianProcess, terms
    from scipy.optimize import minimize

    gp = GaussianProcess(terms.Matern32Term(sigma=1.0, rho=1.0))

    def loss(logs):
        sigma, rho, noise = np.exp(logs)
        gp.kernel = terms.Matern32Term(sigma=sigma, rho=rho, eps=1e-4)
        gp.compute(x, diag=noise, check_sorted=False, quiet=True)
        return -gp.log_likelihood(y)

    return -minimize(loss, np.log([1.0, 1.0, 0.1]), method="L-BFGS-B").fun


def contests() -> Iterator[Contest]:
    from inducta import functions

    x, y = _series(2000)

    def fit():
        return functions.fit_gp(x, y, functions.Matern(order=2), mean=0.0)

    reached, theirs = fit().log_likelihood(x, y), []
    peers = {
        "scikit-learn": best_time(lambda: theirs.append(_scikit_learn(x, y)), warm_up=False),
        "celerite2": best_time(lambda: theirs.append(_celerite(x, y))),
    }
    assert max(theirs) - 1e-4 <= reached <= min(theirs) + 0.1, (reached, theirs)
    yield Contest(
        "Fit a Matérn kernel of order 2 and the noise to 2,000 points",
        best_time(fit),
        peers,
        {"scikit-learn": 50, "celerite2": 2},
        "Zero mean, to the same likelihood. The peers climb once by L-BFGS-B from unit scales, "
        "with differences for celerite2; Inducta's time includes a scan of all length scales.",
    )
    for n, inputs in ((50, 1), (100, 5), (200, 100), (10**6, 1), (10**6, 5)):
        seconds = best_time(_call("predictability", n, inputs), warm_up=n < 200)
        yield Contest(f"The whole predictability answer for {n:,} rows × {inputs}", seconds)


def _call(name: str, n: int, columns: int = 0):
    from inducta import functions

    x, y = _series(n, columns)
    return lambda: getattr(functions, name)(x, y)


def _forecastability(n: int):
    from inducta import functions

    y = _series(n)[1]
    return lambda: functions.forecastability(y)


def _ranking(count: int):
    from inducta import functions

    x, y = _series(200)
    table = y[:, None] + np.random.default_rng(1).standard_normal((200, count))
    return lambda: functions.rank_predictability(x, table)


def _command(n: int, *flags: str) -> list[str]:
    import pandas as pd

    pd.DataFrame(dict(zip("xy", _series(n), strict=True))).to_csv("data.csv", index=False)
    return ["predictability", "data.csv", *flags]


SCALING = [
    Scaling("functions.fit_gp", "rows", (20, 2000, 200_000), lambda n: _call("fit_gp", n)),
    Scaling("functions.forecastability", "rows", (100, 10**5, 10**6), _forecastability),
    Scaling(
        "functions.fit_predictor", "rows", (50, 10**4, 10**5), lambda n: _call("fit_predictor", n)
    ),
    Scaling(
        "functions.predictability", "rows", (50, 10**4, 10**5), lambda n: _call("predictability", n)
    ),
    Scaling(
        "functions.predictability, 3 inputs",
        "rows",
        (50, 200, 2000),
        lambda n: _call("predictability", n, 3),
    ),
    Scaling("functions.rank_predictability", "columns", (2, 5, 50), _ranking),
    Scaling("inducta predictability", "rows", (100, 10**5, 10**6), _command),
    Scaling(
        "inducta predictability --search",
        "rows",
        (100, 2000, 20_000),
        lambda n: _command(n, "--search"),
    ),
]
