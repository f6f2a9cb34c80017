"""Supervised locality pursuit embedding."""

import numpy as np

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.geometry import Geometry
from widebench.numerics.graph import laplacian
from widebench.reduction.base import Projection
from widebench.reduction.pencil import PencilReducer, well_posed


class SLPE(PencilReducer):
    """Project (n_samples, n_features) so that the rows of each class stay close.

    Rdimtools returns the training rows in the wrong order, so ``fit_transform`` differs from ``transform``;
    it does not sort its eigenvectors, and on wide data returns rounding noise. The textbook variant works on
    at most n/2 principal components and gives one column fewer than there are classes.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default the number of training rows.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    Z. Zheng, F. Yang, W. Tan, J. Jia and J. Yang, "Gabor feature-based face recognition using supervised
    locality preserving projection", 2007.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> SLPE().fit_transform(X, np.arange(20) % 3).shape
    (20, 2)
    """

    _supervised = True

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        return well_posed(data, *_pencil(labels), min(width, int(labels.max())))

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Projection:
        span = data.span
        if span.nullity == 0:
            # R first rotates tall data to its principal axes, which changes the order that QZ leaves.
            data = Geometry(span.scores)
        solution = self._unsorted(data, *_pencil(labels), min(width, data.n_features - 1))
        directions = data.span.lift(solution.inside, solution.outside)
        order = np.argsort(labels, kind="stable")
        return Projection(
            directions if span.nullity else span.lift(directions.T),
            solution.determined,
            row_order=order[order],
        )


def _pencil(labels: Indices) -> tuple[Floats, Floats]:
    classmates = (labels[:, None] == labels) - np.eye(len(labels))
    return laplacian(classmates), np.diag(classmates.sum(axis=1))
