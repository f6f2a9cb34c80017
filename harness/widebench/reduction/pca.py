"""Principal component analysis."""

import numpy as np

from widebench.compat.magnitude import by_magnitude
from widebench.numerics.arrays import Indices
from widebench.numerics.geometry import Geometry
from widebench.reduction.base import Projection, Reducer


class PCA(Reducer):
    """Project (n_samples, n_features) on the directions of greatest variance.

    Rdimtools does not centre new rows, and past the rank of the training rows it goes on with arbitrary
    directions in which they do not vary.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default the number of training rows.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    K. Pearson, "On lines and planes of closest fit to systems of points in space", 1901.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> PCA().fit_transform(X).shape
    (20, 19)
    """

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        return Projection(data.span.axes[:width].copy())

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Projection:
        span = data.span
        scatter = np.diag(span.singular_values[: span.rank] ** 2)
        return Projection(*by_magnitude(span, scatter, data.n_features - 1, width))
