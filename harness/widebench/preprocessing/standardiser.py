"""The first stage of every pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin


class Standardiser(TransformerMixin, BaseEstimator):
    """Fill missing cells with the training median, then scale by the training mean and n − 1 deviation.

    A column that is constant, or wholly missing, in the training rows becomes zero in every row.
    """

    def fit(self, X: NDArray[np.float64], y: Any = None) -> Self:
        ordered = np.sort(X, axis=0)  # NaN sorts last
        present = len(X) - np.isnan(X).sum(axis=0)
        middle = np.take_along_axis(ordered, np.stack([(present - 1) // 2, present // 2]), axis=0)
        self.fill_ = np.nan_to_num(middle.mean(axis=0))
        filled = self._filled(X)
        self.mean_ = filled.mean(axis=0)
        self.scale_ = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0, ddof=1), np.inf)
        return self

    def transform(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        centred = self._filled(X) - self.mean_
        centred /= self.scale_
        return centred

    def _filled(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        missing = np.isnan(X)
        return np.where(missing, self.fill_, X) if missing.any() else X
