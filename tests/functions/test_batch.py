import numpy as np
import pytest
from numpy.testing import assert_allclose

from inducta.functions import (
    GP,
    Matern,
    Normal,
    SquaredExponential,
    Uniform,
    UniformUnion,
    batch,
    generalization_error,
)

RNG = np.random.default_rng(0)
DESIGNS = [np.sort(RNG.uniform(-1, 11, n)) for n in (5, 12, 5, 0, 12, 12)] + [np.linspace(0, 10, 5)]
GPS = [
    GP(Matern(1, length_scale=2, variance=3), noise_variance=0.2),
    GP(Matern(3, length_scale=0.7)),
    GP(Matern(3, length_scale=4), noise_variance=0.5),
    GP(SquaredExponential(), noise_variance=0.1),
]
ROWS, MODELS = RNG.permutation([*np.ndindex(len(DESIGNS), len(GPS))]).T
DENSITIES = [Uniform(0, 10), UniformUnion([(0, 2), (5, 10)]), Normal(4, 0.4)]


def one_by_one(inputs, learner=None):
    jobs = zip(ROWS, MODELS, strict=True)
    return [
        generalization_error(GPS[m], DESIGNS[r], inputs=inputs, learner=learner) for r, m in jobs
    ]


@pytest.mark.parametrize("inputs", DENSITIES, ids=repr)
def test_many_errors_at_once(inputs):
    errors = batch.generalization_errors(DESIGNS, GPS, ROWS, MODELS, inputs=inputs)
    assert_allclose(errors, one_by_one(inputs), rtol=1e-8)
    rough = batch.generalization_errors(DESIGNS, GPS, ROWS, MODELS, inputs=inputs, rough=True)
    assert_allclose(rough, errors, rtol=0.02)


@pytest.mark.parametrize("inputs", DENSITIES, ids=repr)
def test_many_wrong_learners_at_once(inputs):
    learners = [GP(Matern(2, length_scale=s, variance=2), noise_variance=0.3) for s in (0.5, 3)]
    errors = batch.mismatched_errors(DESIGNS, GPS, ROWS, MODELS, learners, inputs=inputs)
    assert_allclose(errors, [one_by_one(inputs, learner) for learner in learners], rtol=1e-7)


def test_the_likelihoods_of_many_data_sets_at_once():
    deviances = batch.deviances(DESIGNS, [np.sin(x) for x in DESIGNS], 2, np.array([1, 3]), 0.1, 2)
    gps = [GP(Matern(2, length_scale=scale, variance=2), noise_variance=0.2) for scale in (1, 3)]
    expected = [[-2 * gp.log_likelihood(x, np.sin(x)) for gp in gps] for x in DESIGNS]
    assert_allclose(deviances, expected)
