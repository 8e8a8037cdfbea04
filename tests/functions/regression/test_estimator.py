import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from inducta import functions


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks():
    results = check_estimator(functions.Regressor())
    assert sum(result["status"] == "passed" for result in results) > 45


def test_a_frame_with_categories_in_cross_validation():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"dose": rng.uniform(0, 6, 60), "site": rng.choice(["a", "b"], 60)})
    y = np.sin(x["dose"]) + (x["site"] == "a") + rng.normal(0, 0.1, 60)
    assert cross_val_score(functions.Regressor(), x, y, cv=3).min() > 0.95
    model = functions.Regressor().fit(x, y)
    assert model.predict(x, return_std=True)[1].mean() == pytest.approx(0.1, abs=0.04)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(x[["site", "dose"]])
