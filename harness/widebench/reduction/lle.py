"""Locally linear embedding."""

import numpy as np
from scipy import linalg

from widebench.numerics.arrays import Indices
from widebench.numerics.eigen import descending, isolated, settle_ties
from widebench.numerics.geometry import Geometry
from widebench.reduction.base import Embedding, EmbeddingReducer
from widebench.reduction.reconstruction import rdimtools_residual, textbook_residual


class LLE(EmbeddingReducer):
    """Embed (n_samples, n_features) so as to keep the weights that rebuild a row from its neighbours.

    A tenth of the rows are neighbours; new rows go through :class:`OutOfSample`. Rdimtools makes the graph
    symmetric and gives columns of unit length rather than unit variance.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default one fewer than the training rows or the features.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    S. Roweis and L. Saul, "Nonlinear dimensionality reduction by locally linear embedding", 2000.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> LLE(2).fit_transform(X).shape
    (20, 2)
    """

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        # Leaving the constant vector out from the start is right even when the graph is disconnected.
        contrasts = linalg.helmert(data.n_rows).T
        _, errors, axes = linalg.svd(textbook_residual(data) @ contrasts, full_matrices=False)
        vectors = settle_ties(errors[::-1], contrasts @ axes[::-1].T, data.span.scores.T)
        return Embedding(np.sqrt(data.n_rows) * vectors[:, :width])

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        residual = rdimtools_residual(data)
        values, vectors = descending(-residual.T @ residual)
        return Embedding(vectors[:, 1 : width + 1], isolated(values)[1 : width + 1])
