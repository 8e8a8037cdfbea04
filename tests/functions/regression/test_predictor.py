"""The predictor on functions that are known."""

import numpy as np
import pandas as pd
import pytest

from inducta import functions
from inducta.functions.regression import predictor as module

RNG = np.random.default_rng(0)
X, NOISE = RNG.uniform(-2, 2, (2150, 3)), RNG.standard_normal(2150)
A, B, _ = X.T


@pytest.mark.parametrize(
    ("f", "form"),
    [
        (2 * A - B, "straight"),
        (A**2 + np.sin(2 * B), "additive"),
        (A * B, "full"),
        (0 * A, "constant"),
    ],
)
def test_the_form_is_found(f, form):
    predictor = functions.fit_predictor(X[:150], (f + 0.3 * NOISE)[:150])
    assert predictor.findings.form == form
    assert not (predictor.findings.uneven_noise or predictor.findings.heavy_tails)
    assert np.std(predictor.predict(X[150:])[0] - f[150:]) < 0.17


def test_a_cycle_is_found_among_few_scattered_months():
    months = np.random.default_rng(1).permutation(240)
    f = 49 - 11 * np.cos(np.pi * months / 6)
    predictor = functions.fit_predictor(1920 + months[:40] / 12, f[:40] + 2.5 * NOISE[:40])
    assert predictor.findings.periods == pytest.approx([1], abs=0.01)
    assert np.std(predictor.predict(1920 + months / 12)[0] - f) < 1.6


def test_the_band_follows_uneven_noise():
    y = A + np.exp(A) * NOISE / 4
    predictor = functions.fit_predictor(A[:200], y[:200])
    lower, upper = predictor.predict_interval(A[200:])
    held = pd.Series((lower < y[200:]) & (y[200:] < upper)).groupby(pd.qcut(A[200:], 3)).mean()
    assert held.tolist() == pytest.approx([0.9] * 3, abs=0.07)
    assert predictor.findings.uneven_noise


def test_heavy_tails_are_named_and_do_not_bend_the_fit():
    noise = 0.1 * np.random.default_rng(0).standard_t(1.5, 150)
    predictor = functions.fit_predictor(A[:150], np.tanh(2 * A[:150]) + noise)
    assert predictor.findings.heavy_tails
    assert np.std(predictor.predict(A)[0] - np.tanh(2 * A)) < 0.1


@pytest.mark.parametrize("labels", [(False, True), ("no", "yes"), ("alive", "dead"), (0, 1)])
def test_yes_or_no_gives_probabilities(labels):
    p = 1 / (1 + np.exp(-2 * A))
    y = np.where(np.random.default_rng(0).random(200) < p[:200], *labels[::-1])
    predictor = functions.fit_predictor(A[:200], y)
    assert np.abs(predictor.predict(A)[0] - p).mean() < 0.06
    assert np.all(np.abs(predictor.predict([-50, 50])[0] - 0.5) < 0.5)


def test_counts_are_never_negative():
    rate = np.exp(1.5 * A)
    predictor = functions.fit_predictor(A[:200], np.random.default_rng(0).poisson(rate[:200]))
    lower, upper = predictor.predict_interval(A)
    assert min(predictor.predict([-9, -3, -2])[0].min(), lower.min()) >= 0
    assert not np.any([lower % 1, upper % 1])
    assert np.std(predictor.predict(A)[0] - rate) < 0.6


def test_a_category_never_seen_gets_a_middling_prediction_and_more_variance():
    kind = np.resize(["low", "mid", "high"], 60)
    predictor = functions.fit_predictor(kind, np.resize([-3, 0, 3], 60) + 0.2 * NOISE[:60])
    mean, variance = predictor.predict(["high", "low", "new"])
    assert mean == pytest.approx([3, -3, 0], abs=0.3)
    assert variance[2] > 20 * variance[0]


def test_two_inputs_are_found_among_a_hundred():
    x = np.random.default_rng(0).normal(size=(600, 100))
    f = 2 * x[:, 7] - x[:, 50]
    result = functions.predictability(x[:100], f[:100] + 0.5 * NOISE[:100])
    assert result.importance["input"][:2].tolist() == ["x8", "x51"]
    error = np.sqrt(np.mean((result.predict(x[100:])[0] - f[100:]) ** 2) + 0.25)
    assert result.error_interval[0] < error < min(result.error_interval[1], 0.7)


@pytest.mark.parametrize(("n", "grouped"), [(450, False), (1500, False), (1500, True)])
def test_more_rows_than_the_kernel_is_fitted_to(n, grouped, monkeypatch):
    monkeypatch.setattr(module, "FIT_ROWS", 150)
    monkeypatch.setattr(module.large, "EXACT_ROWS", 450)
    f, group = np.sin(2 * A * B), np.arange(n) // 10 if grouped else None
    result = functions.predictability(X[:n, :2], (f + 0.2 * NOISE)[:n], group=group)
    error = np.std(result.predict(X[n:, :2])[0] - (f + 0.2 * NOISE)[n:])
    assert error == pytest.approx(result.error, rel=0.15)
    assert error < (0.3 if n == 450 else 0.24)


def test_the_answer_says_when_rows_were_sampled(monkeypatch):
    monkeypatch.setattr(module, "MOST_ROWS", 100)
    result = functions.predictability(X, A + NOISE)
    assert result.n == 2150
    assert "a random 100 of these 2,150 rows" in repr(result)


@pytest.mark.parametrize(("size", "inputs"), [(1, 2), (500.5, 1)])
def test_rare_events_that_a_sample_would_miss(size, inputs):
    y = np.where(np.arange(1500) == 700, size, 0)
    result = functions.predictability(X[:1500, :inputs], y)
    assert result.score == pytest.approx(0, abs=0.1)
    assert result.predict(X[:, :inputs])[0].mean() == pytest.approx(y.mean(), rel=0.5)


def test_a_rare_yes_gets_its_own_probability():
    p = 0.01 + 0.15 * (A > 1.5)
    y = np.random.default_rng(0).random(len(p)) < p
    mean = functions.fit_predictor(A, y).predict(A)[0]
    for rows in (A < 1, A > 1.6):
        assert mean[rows].mean() == pytest.approx(y[rows].mean(), rel=0.25)
