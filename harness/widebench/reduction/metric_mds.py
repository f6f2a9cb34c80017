"""Metric multidimensional scaling."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.eigen import isolated
from widebench.numerics.geometry import Geometry
from widebench.numerics.graph import laplacian
from widebench.reduction.base import Embedding, EmbeddingReducer


class MetricMDS(EmbeddingReducer):
    """Embed (n_samples, n_features) so as best to keep the rows' distances.

    SMACOF from the classical solution; new rows go through :class:`OutOfSample`. Rdimtools reverses the
    columns and never updates the embedded distances, so its stress can end above where it began.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default one fewer than the training rows or the features.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    J. de Leeuw, "Applications of convex analysis to multidimensional scaling", 1977.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> MetricMDS(2).fit_transform(X).shape
    (20, 2)
    """

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        targets = np.sqrt(squareform(data.squared_distances))
        points = data.span.scores[:, :width]
        distances = pdist(points)
        for _ in range(300):
            before = _stress(targets, distances)
            points = _guttman(targets, distances, 1e-10 * targets.max()) @ points
            distances = pdist(points)
            if before - _stress(targets, distances) < 1e-9 * (targets @ targets):
                break
        return Embedding(points)

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        span = data.span
        if width > span.rank:
            raise self._refusal(
                f"cannot give {width} columns for rows of rank {span.rank}; R gives NaN or noise there. "
                "Duplicated rows cause this: oversample after the reduction, or lower n_components"
            )
        targets = np.sqrt(squareform(data.squared_distances))
        points = span.scores[:, :width][:, ::-1]
        distances = pdist(points)
        stress = _stress(targets, distances)
        never_updated = _guttman(targets, distances, 100 * np.finfo(float).eps)
        for _ in range(100):
            points = never_updated @ points
            before, stress = stress, _stress(targets, pdist(points))
            if before - stress < 1e-8:
                break
        return Embedding(points, isolated(span.singular_values)[:width][::-1])


def _stress(targets: Floats, distances: Floats) -> float:
    return float(np.sum((targets - distances) ** 2))


def _guttman(targets: Floats, distances: Floats, coincident: float) -> Floats:
    """The matrix of the Guttman transform, from condensed distances."""
    ratios = squareform(
        np.divide(targets, distances, out=np.zeros_like(targets), where=distances > coincident)
    )
    return laplacian(ratios) / len(ratios)
