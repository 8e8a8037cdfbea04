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
    with pytest.raises(InputError, match="lack the column 'other'"):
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


def test_new_columns_are_never_matched_by_position_against_their_names():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"x2": rng.uniform(0, 1, 30), "x1": rng.uniform(10, 20, 30)})
    fit = functions.fit_predictor(x, 5 * x["x2"] + x["x1"] + 0.01 * rng.standard_normal(30))
    for new in [[0.5, 15]], {"X1": [15], "X2": 0.5}, pd.DataFrame([[0.5, 15]]):
        assert fit.predict(new)[0] == pytest.approx([17.5], abs=0.1)
    assert fit.predict({"x1": [12, 15], "x2": 0.5})[0] == pytest.approx([14.5, 17.5], abs=0.1)
    with pytest.raises(InputError, match="differ in length"):
        fit.predict({"x1": [12, 15], "x2": [0.1, 0.2, 0.3]})
    with pytest.raises(InputError, match="lack the column 'x2'"):
        fit.predict({"b": [15], "a": [0.5]})


def test_new_categories_match_in_any_letter_case():
    fit = functions.fit_predictor(["Low", "High"] * 15, [0, 10] * 15 + 0.1 * Y)
    assert fit.predict(["low", "HIGH"])[0] == pytest.approx([0, 10], abs=0.2)


def test_too_few_rows_names_the_emptiest_column():
    with pytest.raises(InputError, match="dose is missing in 30"):
        functions.fit_predictor({"day": DAYS, "dose": np.full(30, np.nan)}, Y)


def test_categories_that_differ_only_in_case_need_the_category_dtype():
    x, y = pd.Series(["AA", "Aa"] * 15), [0, 10] * 15 + 0.1 * Y
    with pytest.raises(InputError, match="both 'Aa' and 'AA'"):
        functions.fit_predictor(x, y)
    fit = functions.fit_predictor(x.astype("category"), y)
    assert fit.predict(["AA", "Aa"])[0] == pytest.approx([0, 10], abs=0.2)
