"""Sliced average variance estimation."""

import numpy as np

from widebench.compat.magnitude import by_magnitude
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.eigen import descending, settle_ties
from widebench.numerics.geometry import Geometry
from widebench.reduction.base import Projection, Reducer


class SAVE(Reducer):
    """Project (n_samples, n_features) where the classes' covariances differ most from the whole's.

    Rdimtools does not whiten, and slices the sorted rows in fives rather than by class; on wide data its last
    columns are arbitrary. The textbook variant works on fewer principal components than the smallest class
    has rows.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default the number of training rows.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    R. D. Cook, "SAVE: a method for dimension reduction and graphics in regression", 2000.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> SAVE().fit_transform(X, np.arange(20) % 2).shape
    (20, 9)
    """

    _supervised = True

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        count = min(data.span.rank, int(np.bincount(labels).min()) - 1)
        if count == 0:
            raise self._refusal("needs 2 rows of each class, but one class has 1")
        scores = data.span.scores[:, :count]
        whitener = np.diag(1 / scores.std(axis=0, ddof=1))
        slices = [scores[labels == label] @ whitener for label in np.unique(labels)]
        directions = whitener @ settle_ties(*descending(_departure(slices)), scores)[:, :width]
        return Projection(data.span.lift(directions / np.linalg.norm(directions, axis=0)))

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Projection:
        n_slices = max(2, round(data.n_rows / 5))
        size = data.n_rows // n_slices
        if size < 2:
            raise self._refusal(f"needs at least 4 rows; got {data.n_rows}")
        slices = np.split(data.span.scores[np.argsort(labels, kind="stable")], size * np.arange(1, n_slices))
        return Projection(
            *by_magnitude(data.span, _departure(slices), data.n_features - 1, width, elsewhere=1)
        )


def _departure(slices: list[Floats]) -> Floats:
    """The mean over slices, weighted by size, of (I − covariance)²."""
    identity = np.eye(slices[0].shape[1])
    gaps = [identity - np.cov(rows, rowvar=False) for rows in slices]
    return np.average([gap @ gap for gap in gaps], axis=0, weights=[len(rows) for rows in slices])
