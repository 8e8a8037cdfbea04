"""The predictor as a scikit-learn estimator."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd

from inducta.checks import Array
from inducta.errors import require_extra
from inducta.functions.regression.observations import MIN_ROWS
from inducta.functions.regression.predictor import fit_predictor

_BASES: Any = ()
if find_spec("sklearn"):  # Without it the name must still import, for `from … import *`.
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

    _BASES = RegressorMixin, BaseEstimator


class Regressor(*_BASES):  # type: ignore[misc]
    """The predictor of `fit_predictor`, for pipelines and cross-validation. It has no settings.

    A pandas frame may hold dates and categories. scikit-learn is needed: install the extra
    `sklearn`.

    Attributes:
        predictor_: The fitted `Predictor`; None if y or every input was constant.

    Example:
        >>> x = np.linspace(0, 6, 30)[:, None]
        >>> model = Regressor().fit(x, np.sin(x[:, 0]))
        >>> print(model.predict([[1.0]]).round(2))
        [0.84]
    """

    def __init__(self) -> None:
        require_extra("sklearn", "sklearn")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the predictor.

        Args:
            X: The inputs, a column each. At least 5 rows, with no missing value.
            y: A number for each row.
            groups: For repeated measures, each row's subject.

        Returns:
            This estimator.

        Example:
            >>> Regressor().fit([[1], [2], [3], [4], [5]], [2, 4, 7, 8, 10])
            Regressor()
        """
        if _has_labels(X):
            validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y, dtype=float, warn=True)
        else:
            X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=MIN_ROWS)
        y = np.asarray(y, float)
        self.mean_, self.sd_ = float(y.mean()), float(y.std())
        X = self._table(X)
        varies = np.ptp(y) != 0 and X.nunique().max() > 1
        self.predictor_ = fit_predictor(X, y, group=groups) if varies else None
        return self

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Predict y.

        Args:
            X: The inputs, with the columns that `fit` had.
            return_std: Also give the standard deviation of a new observation.

        Returns:
            The mean for each row, and its standard deviation if that is asked for.

        Example:
            >>> model = Regressor().fit([[1], [2], [3], [4], [5]], [2, 4, 7, 8, 10])
            >>> mean, sd = model.predict([[2.5]], return_std=True)
        """
        check_is_fitted(self)
        X = self._table(validate_data(self, X, reset=False, skip_check_array=_has_labels(X)))
        if self.predictor_ is None:
            mean, variance = np.full(len(X), self.mean_), np.full(len(X), self.sd_**2)
        else:
            mean, variance = self.predictor_.predict(X, include_noise=True)
        return (mean, np.sqrt(variance)) if return_std else mean

    def _table(self, X: Any) -> pd.DataFrame:
        default = [f"x{i + 1}" for i in range(self.n_features_in_)]
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, dtype=float)
        return table.set_axis(getattr(self, "feature_names_in_", default), axis=1)


def _has_labels(X: Any) -> bool:
    """Whether X is a frame with columns that are not numbers, which scikit-learn would refuse."""
    return isinstance(X, pd.DataFrame) and any(kind.kind in "OM" for kind in X.dtypes)
