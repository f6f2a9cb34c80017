"""Whether new samples lie where the training samples did."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from widebench.comparison.detector import Detector
from widebench.data.readers.table import WARNING
from widebench.numerics.arrays import Floats
from widebench.preprocessing.logarithms import LogCountsPerMillion

_OTHER_SIZE = 4.0
_OTHER_DEPTH = 20.0  # counts per million allow for the depth of sequencing, but not for a logarithm
_STRAYING = 0.25  # the share of values outside the range, beyond what few training samples explain
_MANY_VALUES = 20


class TrainingRange(NamedTuple):
    """Each feature's least and greatest value after the transform, and its mean size before it."""

    low: Floats
    high: Floats
    sizes: Floats
    n_samples: int

    @classmethod
    def of(cls, detector: Detector, X: Floats) -> Self:
        values = detector.logarithm.transform(X) if detector.logarithm else X
        sizes = np.nansum(np.abs(X), axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        return cls(np.fmin.reduce(values), np.fmax.reduce(values), sizes, len(X))

    @classmethod
    def guessed(cls, detector: Detector) -> Self:
        """For a pipeline that was saved without one: as if from 100 normal samples."""
        mean, scale = detector.standardiser.mean_, np.nan_to_num(detector.standardiser.scale_, posinf=0)
        return cls(mean - 2.5 * scale, mean + 2.5 * scale, np.hypot(mean, 0.8 * scale), 100)

    def doubts(self, detector: Detector, X: Floats) -> Iterator[str]:
        if findings := list(self._findings(detector, X)):
            yield (
                f"{WARNING}the new values seem to be on another scale than the training samples: "
                f"{'; '.join(findings)}. Do not trust these predictions until both tables have the same "
                "unit, logarithm and normalisation."
            )

    def _findings(self, detector: Detector, X: Floats) -> Iterator[str]:
        per_million = isinstance(detector.logarithm, LogCountsPerMillion)
        used = np.arange(X.shape[1]) if per_million else detector.used_columns()
        raw = X[:, used]
        if not (present := ~np.isnan(raw)).any():
            return
        if detector.logarithm and (raw < 0).any():
            yield "some are negative, and the pipeline takes a logarithm itself"
        now, then = np.abs(raw[present]).mean(), np.broadcast_to(self.sizes[used], raw.shape)[present].mean()
        values = (detector.logarithm.transform(X)[:, used] if detector.logarithm else raw)[present]
        low, high = (np.broadcast_to(limit[used], raw.shape)[present] for limit in (self.low, self.high))
        many = len(values) >= _MANY_VALUES
        factor = _OTHER_DEPTH if per_million else _OTHER_SIZE
        resized = max(now, then) > factor * min(now, then)
        outside = np.mean((values < low) | (values > high))
        straying = outside > (_STRAYING if many else 3 * _STRAYING) + 3 / (self.n_samples + 1)
        if resized and (many or straying):
            yield f"their mean size is {now:,.4g}, against {then:,.4g}"
        if straying and (many or resized):
            yield f"{outside:.0%} of them lie outside their feature's training range"
