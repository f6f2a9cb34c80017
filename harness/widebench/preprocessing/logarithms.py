"""Logarithms of intensities and of counts. Missing cells stay missing, and a negative value counts as 0."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from widebench.numerics.arrays import Floats

_PRIOR_COUNTS = 2.0  # edgeR's default for log counts per million
_ONE_COUNT_QUANTILE = 0.01
_OFFSET_QUANTILES = (0.05, 0.5)
_CELLS_LOOKED_AT = 20_000


class Logarithm(TransformerMixin, BaseEstimator):
    """log2(x + offset), where the offset is a small positive value of the table, and so in its unit.

    It is their 5th percentile. Zeros say that small values go unseen, so it rises with their share, up to
    the median. A lower one would make the model learn little but which values are zero.
    """

    def fit(self, X: Floats, y: Any = None) -> Self:
        self.offset_ = _small_value(X, np.clip(np.mean(X == 0), *_OFFSET_QUANTILES))
        return self

    def transform(self, X: Floats) -> Floats:
        return _logged(np.maximum(X, 0), self.offset_)


class LogCountsPerMillion(TransformerMixin, BaseEstimator):
    """log2 of each value per million of its sample's total, plus what 2 counts are in an average sample.

    One count is the 1st percentile of the positive values, so that the unit does not matter. A missing cell
    is taken to hold its feature's usual share of the total, which is ``shares_``.
    """

    def fit(self, X: Floats, y: Any = None) -> Self:
        sums = np.fmax(X, 0).sum(axis=0) * len(X) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        total = sums.sum() or 1.0
        self.shares_ = sums / total
        self.offset_ = _PRIOR_COUNTS * _small_value(X, _ONE_COUNT_QUANTILE) * 1e6 * len(X) / total
        return self

    def transform(self, X: Floats) -> Floats:
        counts, missing = np.maximum(X, 0), np.isnan(X)
        totals = np.nansum(counts, axis=1) if missing.any() else counts.sum(axis=1)
        covered = ~missing @ self.shares_ if missing.any() else 1.0
        counts *= (1e6 * covered / np.where(totals > 0, totals, 1))[:, None]
        return _logged(counts, self.offset_)


def _small_value(X: Floats, quantile: float) -> float:
    some = X[:, :: -(-X.size // _CELLS_LOOKED_AT)]
    return float(np.quantile(some[some > 0], quantile)) if (some > 0).any() else 1.0


def _logged(values: Floats, offset: float) -> Floats:
    values += offset
    return np.log2(values, out=values)
