import numpy as np
import pytest

from inducta import InputError, functions
from inducta.functions.evaluation.entropy import white_noise_forecastability

ANGLE = 2 * np.pi * np.arange(64) / 64


def test_closed_forms():
    assert functions.forecastability(3 + np.sin(5 * ANGLE)) == pytest.approx(1)
    two = np.sin(5 * ANGLE) + np.cos(9 * ANGLE)
    assert functions.forecastability(two) == pytest.approx(1 - np.log(2) / np.log(32))
    assert functions.forecastability(ANGLE == 0) == pytest.approx(0, abs=1e-12)


def test_white_noise_gives_the_stated_baseline():
    values = map(functions.forecastability, np.random.default_rng(0).normal(size=(300, 101)))
    assert np.mean(list(values)) == pytest.approx(white_noise_forecastability(101), abs=0.004)


@pytest.mark.parametrize("y", [[1, 2], [1] * 9, [1, 2, np.nan, 4, 5], list("abcde")])
def test_refusals(y):
    with pytest.raises(InputError):
        functions.forecastability(y)
