"""Random over- and undersampling with R's ``sample``."""

from abc import abstractmethod
from typing import Any

import numpy as np

from widebench.compat.rng import Stream, sample, stream
from widebench.numerics.arrays import Floats, Indices
from widebench.resampling.base import Labels, Sampler


class _RowSampler(Sampler):
    """A sampler whose output rows are all input rows."""

    def _fit_resample(self, X: Floats, y: Labels) -> tuple[Floats, Labels]:
        self.sample_indices_ = self._choose(y, stream(self.random_state))
        return X[self.sample_indices_], y[self.sample_indices_]

    @abstractmethod
    def _choose(self, y: Labels, state: Stream) -> Indices: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return tags


class RandomOverSampler(_RowSampler):
    """Append rows of the smaller classes, drawn with replacement.

    Parameters
    ----------
    sampling_strategy : str, float or dict, default="auto"
        As in imbalanced-learn. The default brings every class up to the size of the largest.
    random_state : int, RandomState or None, default=None
        An integer is R's ``set.seed``.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_resampled,)
        The input row behind each output row.

    References
    ----------
    Batista, Prati and Monard (2004). A study of the behavior of several methods for balancing machine
    learning training data. SIGKDD Explorations 6(1), 20-29.

    Examples
    --------
    >>> RandomOverSampler(random_state=1).fit_resample([[0.0], [1.0], [2.0], [9.0]], [0, 0, 0, 1])[1]
    [0, 0, 0, 1, 1, 1]
    """

    _sampling_type = "over-sampling"

    def _choose(self, y: Labels, state: Stream) -> Indices:
        chosen = [np.arange(len(y))]
        for label, needed in self.sampling_strategy_.items():
            rows = np.flatnonzero(y == label)
            chosen.append(rows[sample(state, len(rows), int(needed), True)])
        return np.concatenate(chosen)


class RandomUnderSampler(_RowSampler):
    """Drop rows of the larger classes at random, keeping the rest in their order.

    Parameters
    ----------
    sampling_strategy : str, float or dict, default="auto"
        As in imbalanced-learn. The default brings every class down to the size of the smallest.
    random_state : int, RandomState or None, default=None
        An integer is R's ``set.seed``.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_resampled,)
        The input row behind each output row.

    References
    ----------
    Batista, Prati and Monard (2004), as for :class:`RandomOverSampler`.

    Examples
    --------
    >>> RandomUnderSampler(random_state=1).fit_resample([[0.0], [1.0], [2.0], [9.0]], [0, 0, 0, 1])
    ([[0.0], [9.0]], [0, 1])
    """

    _sampling_type = "under-sampling"

    def _choose(self, y: Labels, state: Stream) -> Indices:
        kept = np.ones(len(y), bool)
        for label, wanted in self.sampling_strategy_.items():
            rows = np.flatnonzero(y == label)
            if wanted < len(rows):
                kept[np.delete(rows, sample(state, len(rows), int(wanted), False))] = False
        return np.flatnonzero(kept)
