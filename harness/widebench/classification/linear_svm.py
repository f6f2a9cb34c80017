"""The linear support vector machine, on the Gram matrix."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from widebench.classification.base import Classifier
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.inputs import check_positive, new_matrix
from widebench.numerics.machines import pair_machines


class LinearSVM(Classifier):
    """scikit-learn's ``SVC(kernel="linear", break_ties=True)``, with the kernel from one matrix product.

    Parameters
    ----------
    C : float, default=1
        The cost of a margin violation.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    pair_coef_ : ndarray of shape (n_pairs, n_features)
        The machine of each pair of classes; a positive value favours the first.
    pair_intercept_ : ndarray of shape (n_pairs,)
    coef_ : ndarray of shape (n_classes, n_features)
        For each class, the mean of its machines' weights.

    References
    ----------
    Cortes and Vapnik (1995). Support-vector networks. Machine Learning 20, 273-297.

    Examples
    --------
    >>> LinearSVM().fit([[0.0], [1.0], [5.0]], ["a", "a", "b"]).predict([[2.0], [4.0]]).tolist()
    ['a', 'b']
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def decision_function(self, X: ArrayLike) -> Floats:
        """With two classes, of shape (n_samples,) and positive for the second. With more, their votes."""
        matrix = new_matrix(self, X)
        return -self._margins(matrix)[:, 0] if len(self.classes_) == 2 else self._votes(matrix)

    def _fit(self, X: Floats, codes: Indices) -> None:
        check_positive("C", self.C)
        mean = X.mean(axis=0)
        rows = X - mean
        coefficients, offsets = pair_machines(rows @ rows.T, codes, float(self.C))
        self.pair_coef_ = coefficients @ rows
        self.pair_intercept_ = offsets - self.pair_coef_ @ mean
        self.coef_ = self._sides().T @ self.pair_coef_ / (len(self.classes_) - 1)

    def _predict(self, X: Floats) -> Indices:
        return self._votes(X).argmax(axis=1)

    def _margins(self, X: Floats) -> Floats:
        return X @ self.pair_coef_.T + self.pair_intercept_

    def _sides(self) -> Floats:
        """A row per pair: 1 for its first class, −1 for its second."""
        return np.array([first - second for first, second in combinations(np.eye(len(self.classes_)), 2)])

    def _votes(self, X: Floats) -> Floats:
        margins, sides = self._margins(X), self._sides()
        votes = (np.where(margins > 0, 1, -1) @ sides + len(self.classes_) - 1) / 2
        totals = margins @ sides
        return votes + totals / (3 * (np.abs(totals) + 1))  # the fraction settles ties
