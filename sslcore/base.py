"""The contract that every classifier of the catalog keeps."""

from numbers import Number
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from sslcore.arrays import Matrix, is_mostly_zeros, normalize_rows, to_dense

UNLABELLED = -1


def encode_labels(y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes and each row's class number, -1 where it has no label."""
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None.")
    # A plain list such as ["cat", -1] would otherwise turn its -1 into the class "-1".
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    labels = column_or_1d(labels, warn=True)
    labelled = (labels != UNLABELLED) & (labels == labels)
    if labels.dtype == object:
        labelled &= np.array([label is not None for label in labels], dtype=bool)
    given = labels[labelled]
    if given.size == 0:
        raise ValueError("No row has a label yet. Label rows of at least two classes.")
    if given.dtype == object:
        numeric = [isinstance(label, Number) for label in given]
        if any(numeric) != all(numeric):
            raise ValueError("The labels mix numbers and strings.")
        given = np.array(given.tolist()) if all(numeric) else given
    if given.dtype.kind == "f" and not (np.isfinite(given) & (given == given.round())).all():
        raise ValueError("Unknown label type: continuous. Classes are strings or whole numbers.")
    classes, numbers = np.unique(given, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"The labels hold one class only ({classes[0]}). At least two are needed.")
    codes = np.full(len(labels), UNLABELLED)
    codes[labelled] = numbers
    return classes, codes


def one_hot(codes: np.ndarray, n_classes: int | None = None) -> np.ndarray:
    """One column a class; unlabelled rows are all zero."""
    columns = np.arange(n_classes or codes.max() + 1)
    return (codes[:, None] == columns).astype(np.float32)


def class_shares(codes: np.ndarray, given: ArrayLike | None = None) -> np.ndarray:
    """Each class's share of the pool: as `given`, or else its share of the labels."""
    counts = np.bincount(codes[codes != UNLABELLED])
    shares = np.asarray(counts if given is None else given, dtype=np.float32)
    if shares.shape != counts.shape or not (shares > 0).all():
        raise ValueError(f"class_prior needs one positive share for each of {len(counts)} classes.")
    return shares / shares.sum()


class SemiSupervisedClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that also learns from rows whose label is -1, None or NaN.

    Fitting sets `classes_`, `label_distributions_` (rows x classes) and `transduction_`.
    In the last two a labelled row keeps its label.

    A method implements `_fit`, which gets class numbers and returns the fitted rows'
    probabilities, and `_predict_proba`.
    """

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        X, codes = self._validate(X, y)
        return self._finish(self._fit(X, codes), codes)

    def predict_proba(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self, "transduction_")
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        return normalize_rows(self._predict_proba(self._lay_out(X)).astype(np.float64))

    def predict(self, X: Matrix) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _fit(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError

    def _validate(self, X: Matrix, y: ArrayLike) -> tuple[Matrix, np.ndarray]:
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32])
        self.classes_, codes = encode_labels(y)
        if len(codes) != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows but y has {len(codes)}.")
        # The values decide between sparse and dense, so that both layouts give one answer.
        self._sparse = is_mostly_zeros(X)
        return self._lay_out(X), codes

    def _lay_out(self, X: Matrix) -> Matrix:
        return sparse.csr_matrix(X) if self._sparse else to_dense(X)

    def _finish(self, probabilities: np.ndarray, codes: np.ndarray) -> Self:
        labelled = codes != UNLABELLED
        self.label_distributions_ = normalize_rows(probabilities)
        self.label_distributions_[labelled] = one_hot(codes[labelled])
        self.transduction_ = self.classes_[self.label_distributions_.argmax(axis=1)]
        return self

    def __sklearn_tags__(self) -> Tags:
        tags: Any = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
