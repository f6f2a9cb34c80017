"""The input checks that classifiers, samplers and selectors share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from widebench.errors import InputError
from widebench.numerics.arrays import Floats, Indices

_AS_MATRIX = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}


def finite_matrix(estimator: BaseEstimator, X: ArrayLike) -> Floats:
    """New rows as finite doubles, with the columns that the estimator was fitted on."""
    with _as_input_error():
        matrix = validate_data(estimator, X, reset=False, **_AS_MATRIX)
    return _require_finite(estimator, matrix)


def labelled_matrix(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike
) -> tuple[Floats, NDArray[Any], Indices]:
    """Training data as finite doubles, the sorted classes, and each row's index into them."""
    with _as_input_error():
        matrix, labels = validate_data(estimator, X, y, **_AS_MATRIX)
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    _require_finite(estimator, matrix)
    if len(classes) < 2:
        raise InputError(
            f"{type(estimator).__name__} needs at least two classes, but y holds one class: {classes[0]}."
        )
    return matrix, classes, codes


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error


def _require_finite(estimator: BaseEstimator, X: Floats) -> Floats:
    finite = np.isfinite(X)
    if not finite.all():
        row, column = np.unravel_index(finite.argmin(), X.shape)
        found = "NaN" if np.isnan(X[row, column]) else "an infinite value"
        raise InputError(
            f"{type(estimator).__name__} needs finite numbers, but X[{row}, {column}] is {found}. "
            "Impute or drop such values first."
        )
    return X
