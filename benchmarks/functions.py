"""Gaussian-process regression and learning curves, beside celerite2, scikit-learn and NumPy."""

import math
import tracemalloc
from collections.abc import Iterator

from benchmarks.harness import Contest, Scaling, best_time
from inducta import functions

NOISE = 0.1
TEST_POINTS = 100  # The peers' grid for Eq. 6: one test point for each example at n = 100.


def _gp(order=2):
    return functions.GP(functions.Matern(order), noise_variance=NOISE)


def _rich():
    kernel = functions.SquaredExponential(length_scale=3) + functions.Periodic(period=2)
    return functions.GP(kernel, noise_variance=NOISE)


def _seasonal():
    trend = functions.Linear(variance=1e-8) + functions.Matern(3, length_scale=50)
    kernel = trend + functions.Periodic(period=2) + functions.Matern(1)
    return functions.GP(kernel, noise_variance=NOISE)


def _data(n, seed=0):
    """Sorted points, ten to a length scale."""
    import numpy as np

    x = np.sort(np.random.default_rng(seed).uniform(0, n / 10, n))
    return x, _gp().sample(x, rng=seed + 1)


def _agree(ours, theirs, tolerance):
    import numpy as np

    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def _celerite(x):
    from celerite2 import GaussianProcess, terms

    # celerite2 reaches order 2 as a limit in eps; this value makes it agree to six digits.
    peer = GaussianProcess(terms.Matern32Term(sigma=1.0, rho=1.0, eps=1e-4))
    peer.compute(x, diag=NOISE, check_sorted=False)
    return peer


def _likelihood():
    x, y = _data(10**6)
    gp = _gp()
    _agree(gp.log_likelihood(x, y), _celerite(x).log_likelihood(y), 1e-6)
    return Contest(
        "Log-likelihood, order 2, 10⁶ sorted points",
        best_time(lambda: gp.log_likelihood(x, y)),
        {"celerite2": best_time(lambda: _celerite(x).log_likelihood(y))},
        {"celerite2": 3},
    )


def _prediction():
    x, y = _data(10**4)
    x_new = _data(10**3, seed=2)[0] * 10

    def ours():
        return _gp().condition(x, y).predict(x_new)

    def theirs():
        return _celerite(x).predict(y, t=x_new, return_var=True)

    _agree(ours(), theirs(), 1e-5)
    return Contest(
        "Mean and variance at 10³ points given 10⁴",
        best_time(ours),
        {"celerite2": best_time(theirs)},
        {"celerite2": 50},
    )


def _large_prediction():
    (x, y), x_new = _data(10**6), _data(10**6, seed=2)[0]

    def ours():
        return _gp().condition(x, y).predict(x_new)

    seconds = best_time(ours)
    tracemalloc.start()
    mean, _ = ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    _agree(mean, _celerite(x).predict(y, t=x_new), 1e-5)
    note = f"Arrays peak at {peak / 1e6:.0f} MB."
    return Contest("Mean and variance at 10⁶ points given 10⁶", seconds, note=note)


def _sampling():
    import numpy as np

    (x, y), rng = _data(10**6), np.random.default_rng(0)

    def theirs():
        return _celerite(x).dot_tril(rng.standard_normal(len(x)), inplace=True)

    _agree(_celerite(x).log_likelihood(y), _celerite(x).log_likelihood(theirs()), 0.01)
    return Contest(
        "One draw from the prior, order 2, 10⁶ points",
        best_time(lambda: _gp().sample(x, rng=0)),
        {"celerite2": best_time(theirs)},
        {"celerite2": 2},
    )


def _sums():
    """Sums of kernels at 5,000 points: the likelihood, and the posterior at 1,000 new points."""
    import numpy as np
    from celerite2 import GaussianProcess, terms

    rough, slow = (terms.Matern32Term(sigma=1.0, rho=scale, eps=1e-4) for scale in (1.0, 20.0))
    cycle = functions.Matern(1, length_scale=20) * functions.Cosine(period=3)
    models = {
        "a sum of two Matérn kernels": (functions.Matern(2, length_scale=20), slow),
        "a Matérn kernel and a drifting cycle": (
            cycle,
            terms.ComplexTerm(a=1.0, b=0.0, c=1 / 20, d=2 * np.pi / 3),
        ),
    }
    x, y = _data(5000)
    x_new = x[::5] + 0.01

    def race(job, ours, theirs):
        _agree(ours(), theirs(), 1e-4)
        seconds = best_time(ours, budget=0.4), best_time(theirs, budget=0.4)
        return Contest(job, seconds[0], {"celerite2": seconds[1]}, {"celerite2": 2})

    def races(name, kernel, term):
        gp = functions.GP(functions.Matern(2) + kernel, noise_variance=NOISE)

        def peer():
            process = GaussianProcess(rough + term)
            process.compute(x, diag=NOISE, check_sorted=False)
            return process

        yield race(
            f"Log-likelihood, {name}, 5,000 points",
            lambda: gp.log_likelihood(x, y),
            lambda: peer().log_likelihood(y),
        )
        yield race(
            f"Mean and variance at 1,000 points given 5,000, {name}",
            lambda: gp.condition(x, y).predict(x_new),
            lambda: peer().predict(y, t=x_new, return_var=True),
        )

    for name, model in models.items():
        yield from races(name, *model)


def _test_grid():
    import numpy as np

    return (np.arange(TEST_POINTS) + 0.5) * 10 / TEST_POINTS


def _numpy_curve(x, sizes):
    """One Cholesky factor and a cumulative sum give the error at every n."""
    import numpy as np
    from scipy.linalg import cholesky, solve_triangular

    def kernel(a, b):
        z = math.sqrt(3) * np.abs(a[:, None] - b)
        return (1 + z) * np.exp(-z)

    matrix = kernel(x, x)
    matrix.flat[:: len(x) + 1] += NOISE
    root = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    white = solve_triangular(root, kernel(_test_grid(), x).T, lower=True, check_finite=False)
    return 1 - np.cumsum(np.mean(white**2, axis=1))[sizes - 1]


def _per_design(curve, designs, sizes):
    """Seconds for one design, with the better of one thread and all threads for the algebra."""
    from threadpoolctl import threadpool_limits

    times = []
    for threads in (1, None):
        with threadpool_limits(threads):
            times.append(best_time(lambda: [curve(x, sizes) for x in designs], budget=0.8))
    return min(times) / len(designs)


def _curve(sizes, trials, peer_designs):
    """Our time, and the NumPy method's for as many designs, once their means agree."""
    import numpy as np

    def ours():
        return functions.learning_curve(_gp(), sizes, trials=trials, rng=0)

    designs = np.random.default_rng(1).uniform(0, 10, (peer_designs, sizes[-1]))
    curve, theirs = ours(), np.array([_numpy_curve(x, sizes) for x in designs])
    spread = curve["se"] * math.sqrt(1 + trials / peer_designs)
    np.testing.assert_array_less(np.abs(curve["error"] - theirs.mean(axis=0)), 5 * spread)
    if peer_designs >= 1000:  # Enough to see that our standard errors are no worse.
        np.testing.assert_allclose(curve["se"] * math.sqrt(trials), theirs.std(axis=0), rtol=0.12)
    timed = designs[: max(1, peer_designs // 4)]
    return best_time(ours), trials * _per_design(_numpy_curve, timed, sizes)


def _every_n():
    import numpy as np

    sizes = np.arange(1, 101)
    seconds, numpy_seconds = _curve(sizes, 10_000, 2000)
    return Contest(
        "Curve for every n ≤ 100, order 2, 10,000 random designs",
        seconds,
        {"NumPy": numpy_seconds},
        {"NumPy": 5},
        f"NumPy is scaled from 500 designs, with {TEST_POINTS} test points. "
        "Inducta spreads the designs over the cores; NumPy does not.",
    )


def _large_n():
    import numpy as np

    seconds, numpy_seconds = _curve(np.arange(100, 3001, 100), 1000, 4)
    return Contest(
        "Curve at 30 sizes up to n = 3,000, order 2, 1,000 random designs",
        seconds,
        {"NumPy": numpy_seconds},
        {"NumPy": 100},
        "NumPy is scaled from one design.",
    )


def _dense():
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    x, y = _data(2000)
    gp = functions.GP(functions.SquaredExponential(length_scale=20), noise_variance=NOISE)
    model = GaussianProcessRegressor(kernels.RBF(20), alpha=NOISE, optimizer=None)

    def theirs():
        return model.fit(x[:, None], y).log_marginal_likelihood_value_

    _agree(gp.log_likelihood(x, y), theirs(), 1e-9)
    return Contest(
        "Log-likelihood, squared-exponential, 2,000 points (dense)",
        best_time(lambda: gp.log_likelihood(x, y)),
        {"scikit-learn": best_time(theirs)},
    )


def contests() -> Iterator[Contest]:
    jobs = (_likelihood, _prediction, _large_prediction, _sampling, _dense, _every_n, _large_n)
    for job in jobs:
        yield job()
    yield from _sums()


def _on_data(call, model=_gp):
    def prepare(n):
        gp, (x, y) = model(), _data(n)
        return lambda: call(gp, x, y)

    return prepare


def _afresh(call):
    """The call, without the spectra that earlier calls have left behind."""
    from inducta.functions.spectrum import spectrum

    return lambda: (spectrum.cache_clear(), call())


def _curves(model=_gp, **options):
    def prepare(n):
        sizes = range(n // 10, n + 1, n // 10)
        return _afresh(lambda: functions.learning_curve(model(), sizes, rng=0, **options))

    return prepare


def _over(x):
    return functions.Uniform(x[0], x[-1])


_LONG, _DENSE = (1000, 10**5, 10**6), (40, 400, 4000)
_LINEAR_TIME = {
    "GP.log_likelihood": lambda gp, x, y: gp.log_likelihood(x, y),
    "GP.sample": lambda gp, x, y: gp.sample(x, rng=0),
    "Posterior.predict": lambda gp, x, y: gp.condition(x, y).predict(x + 0.01),
    "Posterior.sample": lambda gp, x, y: gp.condition(x, y).sample(x + 0.01, rng=0),
    "Posterior.leave_one_out": lambda gp, x, y: gp.condition(x, y).leave_one_out(),
    "generalization_error": lambda gp, x, y: functions.generalization_error(gp, x, inputs=_over(x)),
    "next_inputs, 5 of them": lambda gp, x, y: functions.next_inputs(gp, x, 5, inputs=_over(x)),
}
_CURVES = {
    "10,000 trials": ((10, 100, 1000), _curves()),
    "equidistant": ((10, 1000, 10_000), _curves(design="equidistant")),
    "directed": ((10, 100, 1000), _curves(design="directed")),
    "sollich-lc": ((10, 1000, 10**6), _curves(method="sollich-lc")),
    "dense, 20 trials": ((10, 100, 1000), _curves(_rich, trials=20)),
    "wrong learner, 20 trials": ((10, 50, 500), _curves(learner=_gp(1), trials=20)),
}
SCALING: list[Scaling] = [
    *(Scaling(name, "points", _LONG, _on_data(call)) for name, call in _LINEAR_TIME.items()),
    Scaling(
        "Posterior.predict, dense",
        "points",
        _DENSE,
        _on_data(_LINEAR_TIME["Posterior.predict"], _rich),
    ),
    Scaling(
        "Posterior.predict, trend + cycle + Matérn",
        "points",
        (1000, 10**4, 10**5),
        _on_data(_LINEAR_TIME["Posterior.predict"], _seasonal),
    ),
    *(Scaling(f"learning_curve, {name}", "largest n", *job) for name, job in _CURVES.items()),
    Scaling(
        "eigenvalues",
        "eigenvalues",
        (5, 50, 500),
        lambda count: _afresh(lambda: functions.eigenvalues(functions.Matern(2), count)),
    ),
    Scaling("inducta curve", "largest n", (10, 100, 1000), lambda n: ["curve", "--n", f"1,5,{n}"]),
]
