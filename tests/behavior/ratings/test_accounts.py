from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from inducta import InputError, functions, stats
from inducta.behavior.displays import Displays
from inducta.behavior.ratings import accounts, comparison, paper, regression
from inducta.behavior.ratings.raters import table_1
from inducta.functions import GP, Matern

CONDITIONS = pd.DataFrame(product(*paper.LEVELS.values()), columns=list(paper.LEVELS))


def displays(sizes=(10, 25, 140)):
    rng = np.random.default_rng(0)
    gps = [GP(Matern(s), noise_variance=v) for s, v in [(1, 0.0), (3, 0.2), (2, 0.05)]][
        : len(sizes)
    ]
    x = [
        np.linspace(0, 10, n) if i % 2 == 0 else np.sort(rng.uniform(0, 10, n))
        for i, n in enumerate(sizes)
    ]
    y = [gp.sample(at, rng=rng) for gp, at in zip(gps, x, strict=True)]
    return Displays(gps, x, y, functions.Uniform(0, 10))


def test_the_three_errors_match_the_reference():
    trials = pd.DataFrame({"n": [20, 50], "s": [1, 3], "noise": [0.1, 0.05]})
    shown = Displays.of(trials)
    assert shown.eq6 == pytest.approx([0.228261678, 0.017518997], rel=1e-7)
    assert shown.eq7(np.random.default_rng(0)) == pytest.approx(
        [0.337594793, 0.028223987], rel=0.03
    )
    assert shown.eq8() == pytest.approx([0.157953868, 0.017730075], rel=1e-4)


def test_the_fixed_kernel_has_the_mismatched_learners_error():
    shown = displays()
    found, learners = accounts.scores("fixed-kernel", shown), accounts.fixed_learners(shown)
    for name in list(learners)[::5]:
        expected = [
            functions.generalization_error(gp, x, learner=learners[name])
            for gp, x in zip(shown.gps, shown.x, strict=True)
        ]
        assert found[name] == pytest.approx(expected, rel=0.02)
        assert (found[name] > shown.eq6).all()


def test_the_learned_kernel_averages_eq_6_by_bayes_rule():
    shown = displays((10, 25))
    grid = product((1, 2, 3), accounts.LEARNED_SCALES * 10, accounts.LEARNED_NOISES)
    gps = [GP(Matern(s, length_scale=scale), noise_variance=noise) for s, scale, noise in grid]
    expected = [
        softmax([gp.log_likelihood(x, y) for gp in gps])
        @ [functions.generalization_error(gp, x) for gp in gps]
        for x, y in zip(shown.x, shown.y, strict=True)
    ]
    assert accounts.scores("learned-kernel", shown)[""] == pytest.approx(expected, rel=0.01)


def test_spectral_entropy_runs_from_one_cycle_to_a_flat_spectrum():
    x = np.arange(21.0)
    y = [np.sin(2 * np.pi * 3 * x / 21), (x == 4).astype(float)]
    shown = Displays([GP(Matern())] * 2, [x, x], y, functions.Uniform(0, 20))
    assert accounts.scores("spectral-entropy", shown)[""] == pytest.approx([0, 1], abs=1e-9)


def test_an_account_names_what_it_lacks():
    with pytest.raises(InputError, match="needs the points shown"):
        accounts.scores("learned-kernel", Displays.of(CONDITIONS))


def test_the_held_out_density_is_the_multivariate_normal():
    rng = np.random.default_rng(2)
    who, z = np.repeat(np.arange(12), 9), rng.normal(size=108)
    own = rng.normal(size=(12, 2)) @ [[5, 2], [0, 3]]
    rating, train = 40 + own[who, 0] + (own[who, 1] - 6) * z + rng.normal(0, 4, 108), who % 4 > 0
    data = pd.DataFrame({"who": who, "z": z, "rating": rating})
    fit = stats.lmm("rating ~ z + (1 + z | who)", data[train])
    (a, b, sigma), r = fit.variance_components["sd"], fit.correlations["correlation"][0]
    expected = []
    for i in (0, 4, 8):
        x = np.column_stack([np.ones(9), z[who == i]])
        covariance = x @ [[a * a, r * a * b], [r * a * b, b * b]] @ x.T + sigma**2 * np.eye(9)
        mean = x @ fit.coefficients["estimate"]
        expected.append(multivariate_normal(mean, covariance).logpdf(rating[who == i]))
    held = data[~train].rename(columns={"who": "participant"}).sample(frac=1, random_state=0)
    each = comparison.predictive(fit)(held, held[["z"]]).log_probability(held["rating"])
    assert np.bincount(held["participant"], each)[::4] == pytest.approx(expected)


def effects_of(raters, trials, people=4000):
    respond = raters.models[0].simulator(trials.assign(participant=0))
    rng = np.random.default_rng(0)
    rating = np.concatenate([respond(rng) for _ in range(people)])
    terms = pd.DataFrame(regression.terms(regression.standardized(trials), len(trials)))
    means = rating.reshape(people, -1).mean(axis=0)
    return rating, pd.Series(np.linalg.lstsq(terms, means)[0], terms.columns)


def test_clipped_ratings_have_the_effects_of_table_1():
    rating, found = effects_of(table_1(CONDITIONS, {}, {}), CONDITIONS, 20_000)
    assert found.to_numpy()[1:] == pytest.approx([0.79, 8, -5.21, 1.48, -1.42, -2.12], abs=0.12)
    assert found.iloc[0] == pytest.approx(41.7, abs=0.3)
    assert (rating.min(), rating.max()) == (0, 100)


def test_an_effect_set_to_zero_is_zero_after_clipping():
    raters = table_1(CONDITIONS, {"noise:s": 0, "s": 20}, {})
    found = effects_of(raters, CONDITIONS)[1]
    assert found[["s:noise", "s"]].to_numpy() == pytest.approx([0, 20], abs=0.15)


def test_a_narrower_factor_has_a_smaller_effect_and_a_wider_one_no_larger():
    trials = CONDITIONS.assign(noise=CONDITIONS["noise"] / 2, n=CONDITIONS["n"] * 10)
    effects = table_1(trials, {}, {}).effects["size"]
    assert effects[["noise", "n"]].to_numpy() == pytest.approx([-5.21 / 2, 0.79], rel=0.01)


@pytest.mark.parametrize(
    ("effects", "message"),
    [
        ({"s": 80}, "cannot show effects this large"),
        ({"size": 1}, "Choose from: intercept, n, s, noise"),
    ],
)
def test_impossible_effects_are_refused(effects, message):
    with pytest.raises(InputError, match=message):
        table_1(CONDITIONS, effects, {})
