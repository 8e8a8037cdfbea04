import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from inducta import InputError, functions

DAYS = np.arange(0, 210, 7)
Y = np.sin(DAYS / 20) + 0.1 * np.random.default_rng(0).standard_normal(30)
DATES = [datetime.date(2020, 1, 1) + datetime.timedelta(int(day)) for day in DAYS]
FORMS = {
    "list": DAYS.tolist(),
    "one-column array": DAYS[:, None],
    "nullable pandas": pd.Series(DAYS, dtype="Int64"),
    "Polars": pl.Series("day", DAYS),
    "Polars frame": pl.DataFrame({"day": DAYS}),
    "dates": DATES,
    "ISO text": [str(date) for date in DATES],
    "datetime64": np.array(DATES, dtype="datetime64[ns]"),
    "zoned pandas": pd.Series(pd.to_datetime(DATES).tz_localize("Asia/Tokyo")),
    "Polars dates": pl.Series("day", DATES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_x_gives_one_prediction(form):
    expected = functions.fit_predictor(DAYS, Y).predict(DAYS)
    found = functions.fit_predictor(FORMS[form], pl.Series(Y)).predict(FORMS[form])
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_missing_rows_are_dropped_and_counted():
    result = functions.predictability([*DAYS, None, 3], [*Y, 1.0, np.nan])
    assert (result.n, result.dropped) == (30, 2)
    assert result.score == functions.predictability(DAYS, Y).score
    assert "Left out rows 30 and 31: a value is missing." in repr(result)


def test_new_columns_are_matched_by_name():
    predictor = functions.fit_predictor({"day": DAYS, "other": DAYS % 5}, Y)
    by_name = predictor.predict(pd.DataFrame({"other": [1], "extra": [9], "day": [30]}))
    np.testing.assert_allclose(by_name, predictor.predict([[30, 1]]))


def test_a_lacking_column_is_named():
    predictor = functions.fit_predictor({"day": DAYS, "other": DAYS % 5}, Y)
    with pytest.raises(InputError, match="lacks the column 'other'"):
        predictor.predict({"day": [1], "another": [2]})


def test_dates_are_not_mixed_with_numbers():
    with pytest.raises(InputError, match="held dates"):
        functions.fit_predictor(DATES, Y).predict([3.0])


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (DAYS, np.ones(30), "y is constant"),
        (np.ones(30), Y, "x is constant"),
        (DAYS[:4], Y[:4], "Too few rows: 4"),
        (DAYS, Y[:29], "30 values and y has 29"),
        (DAYS, [*Y[:29], np.inf], "Row 29.*inf"),
        (DAYS, ["oops", *Y[1:]], "Row 0.*oops"),
        (DAYS, DATES, "y holds dates"),
        (DAYS, np.c_[Y, Y], "rank_predictability"),
        (np.ones((30, 1001)), Y, "Give 1 to 1,000"),
        (DAYS, list("abc") * 10, "3 kind"),
    ],
)
def test_refusals(x, y, message):
    with pytest.raises(InputError, match=message):
        functions.predictability(x, y)
