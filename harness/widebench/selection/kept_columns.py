"""All that is left to do once a selector has chosen."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from widebench.numerics.arrays import Floats, Indices


class KeptColumns(TransformerMixin, BaseEstimator):
    """Keep the given columns, in the given order."""

    def __init__(self, columns: Sequence[int] | Indices = ()) -> None:
        self.columns = columns

    def fit(self, X: Any = None, y: Any = None) -> Self:
        self.columns_ = np.asarray(self.columns, np.intp)
        return self

    def transform(self, X: Floats) -> Floats:
        return X.take(self.columns_, axis=1)

    @property
    def selected_(self) -> Indices:
        return self.columns_
