"""What semi-supervised regressors share."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from sslcore.arrays import Matrix


class SemiSupervisedRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose target is NaN or None on unlabelled rows; -1 is a value like any other."""

    def _validate(
        self, X: Matrix, y: ArrayLike, accept_sparse: str | bool
    ) -> tuple[Matrix, np.ndarray]:
        X = validate_data(self, X, accept_sparse=accept_sparse, dtype=np.float64)
        targets = np.asarray(y, dtype=np.float64)
        if targets.ndim != 1 or np.isinf(targets).any() or np.isnan(targets).all():
            raise ValueError("y must be one finite number or NaN for each row, and not all NaN.")
        check_consistent_length(X, targets)
        return X, targets

    def _validate_new(self, X: Matrix, accept_sparse: str | bool) -> Matrix:
        check_is_fitted(self, "transduction_")
        return validate_data(self, X, accept_sparse=accept_sparse, dtype=np.float64, reset=False)
