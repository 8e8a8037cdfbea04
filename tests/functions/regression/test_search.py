import numpy as np
import pandas as pd
import pytest

from inducta import InputError, functions

NOISE = np.random.default_rng(0).standard_normal(120)


def test_a_trend_and_a_yearly_cycle_in_dates():
    months = np.arange(120)
    dates = pd.date_range("2000-01-01", periods=132, freq="MS")

    def truth(months):
        return 0.05 * months + np.sin(np.pi * months / 6)

    found = functions.search_kernel(dates[:120], truth(months) + 0.1 * NOISE)
    assert found.description.startswith("a straight line plus a cycle of")
    assert found.description.endswith("years")
    assert found.periods == pytest.approx([365.25], rel=0.005)
    assert found.predict(dates[120:])[0] == pytest.approx(truth(np.arange(120, 132)), abs=0.2)


def test_a_cycle_among_uneven_inputs_in_any_units():
    x = np.random.default_rng(1).uniform(0, 40, 120)
    found = functions.search_kernel(1e9 + 1e3 * x, 1e-6 * (np.sin(2 * x) + 0.3 * NOISE))
    assert found.periods == pytest.approx([1e3 * np.pi], rel=0.01)


def test_noise_has_no_structure():
    assert functions.search_kernel(np.arange(120), NOISE).description == "no structure, only noise"


def test_one_input_only():
    with pytest.raises(InputError, match="one x column"):
        functions.search_kernel(NOISE.reshape(60, 2), NOISE[:60])
