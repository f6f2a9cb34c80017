"""Support vector machines on a kernel matrix, by scikit-learn's libsvm, which needs no compiling."""

import warnings
from itertools import combinations

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from widebench.numerics.arrays import Floats, Indices


def pair_machines(kernel: Floats, codes: Indices, cost: float, limit: int = 10**7) -> tuple[Floats, Floats]:
    """Coefficients (n_pairs, n_samples) and offsets of the machine of each pair of classes.

    Pairs come in the order of ``combinations``, and a positive ``kernel @ coefficients + offset`` favours the
    first class. A machine stops after ``limit`` iterations; the default is libsvm's own.
    """
    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fitted = SVC(C=cost, kernel="precomputed", gamma=1.0, max_iter=limit, random_state=0).fit(
            kernel, codes
        )
    pairs = list(combinations(range(len(fitted.classes_)), 2))
    coefficients, owners = np.zeros((len(pairs), len(codes))), codes[fitted.support_]
    for row, (first, second) in zip(coefficients, pairs, strict=True):
        for code, rival in ((first, second - 1), (second, first)):
            row[fitted.support_[owners == code]] = fitted.dual_coef_[rival, owners == code]
    sign = -1 if len(pairs) == 1 else 1  # scikit-learn turns a lone machine round
    return sign * coefficients, sign * fitted.intercept_
