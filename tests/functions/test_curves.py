import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import norm

from inducta import InputError
from inducta.functions import (
    GP,
    Constant,
    Empirical,
    Linear,
    Matern,
    Normal,
    Periodic,
    SquaredExponential,
    Uniform,
    UniformUnion,
    design_inputs,
    generalization_error,
    learning_curve,
    make_density,
    next_inputs,
)
from tests.functions import plain, reference

SMOOTH = GP(Matern(2), noise_variance=0.1)
X = [6.2, 0.5, 3, 3, -1, 9.9]


@pytest.mark.parametrize(("order", "noise"), reference.EQUIDISTANT_ERROR)
def test_the_75_conditions(order, noise):
    for kernel in (Matern(order), Matern(order) * Constant()):
        gp = GP(kernel, noise_variance=noise)
        curve = learning_curve(gp, [10, 20, 30, 40, 50], design="equidistant")
        floor = 0 if isinstance(kernel, Matern) else 1e-12
        expected = reference.EQUIDISTANT_ERROR[order, noise]
        assert_allclose(curve["error"], expected, rtol=1e-9, atol=floor)
        assert not curve["se"].any()


@pytest.mark.parametrize(("order", "noise", "n", "error", "se"), reference.RANDOM_ERROR)
def test_reference_random_designs(order, noise, n, error, se):
    row = learning_curve(GP(Matern(order), noise_variance=noise), n, trials=20_000, rng=0).iloc[0]
    assert row["error"] == pytest.approx(error, abs=4 * np.hypot(se, row["se"]))
    assert row["se"] == pytest.approx(se, rel=0.08)


def test_standard_errors_are_the_spread_between_runs():
    runs = [learning_curve(SMOOTH, [3, 90], trials=50, rng=seed) for seed in range(200)]
    spread = np.std([run["error"] for run in runs], axis=0)
    assert_allclose(np.mean([run["se"] for run in runs], axis=0), spread, rtol=0.15)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_both_paths_simulate_the_same_curve(order):
    """Few enough trials to be one batch on either path, so that the designs are the same."""
    kernel, n = Matern(order, length_scale=0.6, variance=3), range(0, 38, 2)
    fast, dense = (
        learning_curve(GP(k, noise_variance=0.01), n, inputs=Normal(1, 2), trials=20, rng=1)
        for k in (kernel, kernel * Constant())
    )
    assert_allclose(fast, dense, atol=1e-10)


def test_no_noise_at_order_1_has_a_closed_form():
    """Between exact points a gap h apart, the mean variance is coth h − 1/h."""
    h = 10 / 4999
    error = generalization_error(GP(Matern(1)), np.linspace(0, 10, 5000))
    assert error == pytest.approx(h / 3 - h**3 / 45, rel=1e-9)


def test_no_noise_and_tiny_gaps():
    x, tests = [1, 1 + 1e-5, 1 + 2e-5, 2.5, 2.5 + 1e-8], np.linspace(0, 4, 12)
    expected = plain.exact(3, 0, x, np.zeros(5), tests)[1].mean()
    error = generalization_error(GP(Matern(3)), [*x, 1], inputs=Empirical(tests))
    assert error == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("kernel", "high", "gain"), [(Matern(3), 1e-3, 10), (Matern(nu=1.2), 2e-2, 2)]
)
def test_curves_without_noise_fall_and_stay_positive(kernel, high, gain):
    errors = learning_curve(GP(kernel), range(1, 81), trials=100, rng=0)["error"]
    assert (np.diff(errors) < 0).all()
    assert 0 < errors.iloc[-1] < high
    assert learning_curve(GP(kernel), 80, design="directed")["error"][0] < errors.iloc[-1] / gain
    assert 0 <= generalization_error(GP(kernel), np.linspace(0, 10, 50)) < high / gain


@pytest.mark.parametrize(
    "kernel", [Matern(2), Matern(nu=0.8), Linear() + Periodic(period=3)], ids=repr
)
@pytest.mark.parametrize(
    ("inputs", "tests"),
    [
        (Uniform(-2, 8), plain.middles(-2, 8)),
        (Normal(4, 2), norm(4, 2).ppf(plain.middles(0, 1, 200_000))),
        (
            UniformUnion([(5, 8), (0, 1)]),
            [*plain.middles(0, 1, 5000), *plain.middles(5, 8, 15_000)],
        ),
        (Empirical([1, 2, 2, 7]), [1, 2, 2, 7]),
    ],
    ids=["uniform", "normal", "union", "empirical"],
)
def test_equation_6_for_every_density(kernel, inputs, tests):
    gp = GP(kernel, noise_variance=0.1)
    error = generalization_error(gp, X, inputs=inputs, include_noise=True)
    assert error == pytest.approx(plain.error(gp, X, tests) + 0.1, rel=1e-5)


@pytest.mark.filterwarnings("error")
def test_figures_that_rounding_leaves_alone_come_without_a_warning():
    gp, x = GP(SquaredExponential()), np.linspace(0, 10, 50)
    assert generalization_error(gp, [1, 4, 1]) == pytest.approx(generalization_error(gp, [1, 4]))
    assert generalization_error(gp, x) < 1e-12
    assert gp.condition(x, np.sin(x)).predict(x[1:] - 0.1)[1].max() < 1e-10
    assert learning_curve(GP(Linear() + Constant()), 9, trials=9, rng=0)["error"][0] < 1e-10
    assert generalization_error(GP(Linear() + Matern()), [1e-7]) > 30


@pytest.mark.parametrize(
    "gp",
    [
        GP(Linear() + Matern(), noise_variance=0.1),
        GP(Linear(), noise_variance=0.1),
        GP(Constant(variance=1e16) + Matern()),
    ],
    ids=repr,
)
def test_a_variance_that_swamps_the_rest_is_refused(gp):
    x, inputs = 1.7e9 + np.arange(10), Uniform(1.7e9, 1.7e9 + 10)
    for call in (
        lambda: gp.sample(x),
        lambda: gp.condition(x, np.ones(10)),
        lambda: generalization_error(gp, x, inputs=inputs),
        lambda: next_inputs(gp, x, inputs=inputs),
        lambda: learning_curve(gp, 10, inputs=inputs, method="sollich-lc"),
    ):
        with pytest.raises(InputError, match="Center and rescale"):
            call()


@pytest.mark.parametrize("design", ["random", "equidistant", "directed"])
def test_a_curve_is_the_same_far_from_the_origin(design):
    near, far = (
        learning_curve(GP(Matern(1)), 200, inputs=Uniform(x, x + 1), design=design, trials=5, rng=0)
        for x in (0, 1e13)
    )
    assert_allclose(far, near, rtol=1e-12)


def test_the_origin_does_not_matter():
    x = np.array([0.5, 3, 7.25])
    far = generalization_error(SMOOTH, x + 1e13, inputs=Uniform(1e13, 1e13 + 10))
    assert far == pytest.approx(generalization_error(SMOOTH, x), rel=1e-12)
    assert next_inputs(SMOOTH, [], inputs=Uniform(1e13, 1e13 + 10)) == 1e13 + 5


@given(st.integers(1, 4), st.lists(st.floats(-1, 11), min_size=1, max_size=15), st.floats(0.01, 1))
def test_more_data_never_hurts_and_a_wrong_prior_never_helps(order, x, noise):
    gp = GP(Matern(order), noise_variance=noise)
    error = generalization_error(gp, x)
    assert error == pytest.approx(generalization_error(gp, x[::-1]), rel=1e-10)
    assert error <= generalization_error(gp, x[1:]) + 1e-12
    assert error <= generalization_error(gp, x, learner=SMOOTH) + 1e-9


def test_a_wrong_learner_matches_the_plain_formula():
    gp, learner = GP(Matern(1), noise_variance=0.3, mean=1), GP(Matern(3), noise_variance=0.05)
    tests = plain.middles(0, 10)
    curve = learning_curve(gp, [0, 2, 7], design="directed", learner=learner, include_noise=True)
    x = design_inputs(learner, 7, design="directed")
    expected = [plain.error(gp, x[:n], tests, learner) + 0.3 for n in (0, 2, 7)]
    assert_allclose(curve["error"], expected, rtol=1e-6)


def test_a_wrong_learner_of_a_constant_has_a_closed_form():
    gp, n = GP(Constant(), noise_variance=0.5), np.array([1, 4, 30])
    curve = learning_curve(gp, n, learner=GP(Constant(), noise_variance=2), trials=5, rng=0)
    assert_allclose(curve["error"], (4 + 0.5 * n) / (n + 2) ** 2)


def test_the_frame_keeps_the_order_asked_for_and_the_seed_fixes_it():
    reports = []
    curve = learning_curve(SMOOTH, [20, 0, 20, 5], rng=4, progress=lambda *a: reports.append(a))
    assert list(curve) == ["n", "error", "se"]
    assert list(curve["n"]) == [20, 0, 20, 5]
    assert curve["error"][1] == pytest.approx(1)
    assert curve["error"][0] == curve["error"][2] < curve["error"][3]
    assert curve.equals(learning_curve(SMOOTH, [20, 0, 20, 5], rng=4))
    assert reports[-1] == (10_000, 10_000)


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("kernel", [*map(Matern, (1, 2, 3, 4)), Linear() + Matern()], ids=repr)
def test_next_inputs_are_the_greedy_best(kernel, noise):
    gp, levels = GP(kernel, noise_variance=noise), np.random.default_rng(0).uniform(0, 10, 25)
    x = [0.5, 3, 6.2]
    for chosen in next_inputs(gp, x, 4, inputs=Empirical(levels)):
        free = [c for c in levels if noise or c not in x]
        assert chosen == min(free, key=lambda c: plain.error(gp, [*x, c], levels))
        x.append(chosen)


def test_next_inputs_on_a_continuous_range():
    for gp in (SMOOTH, GP(SquaredExponential(length_scale=2), noise_variance=0.1)):
        assert next_inputs(gp, []) == pytest.approx(5, abs=0.01)
        best = min(generalization_error(gp, [*X, c]) for c in np.linspace(0, 10, 101))
        assert generalization_error(gp, [*X, *next_inputs(gp, X)]) < best + 1e-5


def test_next_inputs_find_the_hole_in_a_long_series():
    x = np.random.default_rng(0).uniform(0, 20_000, 200_000)
    (chosen,) = next_inputs(SMOOTH, x[abs(x - 777) > 2], inputs=Uniform(0, 20_000))
    assert abs(chosen - 777) < 1


def test_designs():
    assert list(design_inputs(SMOOTH, 3, design="equidistant")) == [0, 5, 10]
    assert list(design_inputs(SMOOTH, 1, design="equidistant")) == [5]
    union = UniformUnion([(5, 7), (0, 1), (0.5, 2)])
    assert list(design_inputs(SMOOTH, 5, design="equidistant", inputs=union)) == [0, 1, 2, 6, 7]
    assert list(Empirical([1, 1, 9]).equidistant(6)) == [1, 1, 1, 1, 9, 9]
    x = design_inputs(SMOOTH, 4000, inputs=union, rng=0)
    assert not ((x > 2) & (x < 5)).any()
    assert np.mean(x < 1) == pytest.approx(0.25, abs=0.03)
    directed = learning_curve(SMOOTH, [5, 20], design="directed")["error"]
    assert (directed < learning_curve(SMOOTH, [5, 20], trials=500, rng=0)["error"]).all()


def test_several_inputs():
    cloud = np.random.default_rng(0).random((60, 2))
    gp, inputs = GP(Matern(length_scale=[0.3, 2]), noise_variance=0.1), Empirical(cloud)
    x = next_inputs(gp, [], 3, inputs=inputs)
    assert generalization_error(gp, x, inputs=inputs) == pytest.approx(plain.error(gp, x, cloud))
    row = learning_curve(gp, 1, inputs=inputs, trials=500, rng=0).iloc[0]
    expected = np.mean([plain.error(gp, [point], cloud) for point in cloud])
    assert row["error"] == pytest.approx(expected, abs=4 * row["se"])


def test_densities_from_text():
    assert make_density("Uniform(-1, 2.5)") == Uniform(-1, 2.5)
    assert make_density("normal:3,2") == Normal(3, 2)
    assert make_density("uniform(0, 1, 4, 5)") == UniformUnion([(0, 1), (4, 5)])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: learning_curve(SMOOTH, []), "sample sizes"),
        (lambda: learning_curve(SMOOTH, [2.5]), "whole number"),
        (lambda: learning_curve(SMOOTH, [-1]), "not -1"),
        (lambda: learning_curve(SMOOTH, range(10**12)), "sample sizes"),
        (lambda: learning_curve(SMOOTH, 5, trials=1), "trials"),
        (lambda: learning_curve(SMOOTH, 10**7), "Lower trials"),
        (lambda: learning_curve(SMOOTH, 5, design="grid"), "equidistant"),
        (lambda: learning_curve(SMOOTH, 5, method="lc"), "sollich-lc"),
        (lambda: learning_curve(SMOOTH, 5, inputs=(0, 1)), "must be a density"),
        (lambda: learning_curve(Matern(), 5), "must be a GP"),
        (lambda: learning_curve(GP(Matern(4)), 20_000), "dense path"),
        (lambda: generalization_error(SMOOTH, [1, 1], learner=GP(Matern(3))), "singular"),
        (lambda: generalization_error(SMOOTH, [[1, 1]]), "2 input column"),
        (lambda: generalization_error(SMOOTH, [1], inputs=Uniform(0, 1e9)), "length scales"),
        (lambda: Uniform(3, 3), "empty"),
        (lambda: Normal(0, 0), "sd"),
        (lambda: Empirical([]), "at least one"),
        (lambda: make_density("uniform(1)"), "LOW, HIGH"),
    ],
)
def test_refusals_name_the_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
