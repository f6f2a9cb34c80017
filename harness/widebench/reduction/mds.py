"""Classical multidimensional scaling."""

import numpy as np

from widebench.numerics.arrays import Indices
from widebench.numerics.eigen import isolated
from widebench.numerics.geometry import Geometry
from widebench.reduction.base import Embedding, EmbeddingReducer


class MDS(EmbeddingReducer):
    """Embed (n_samples, n_features) so as best to keep the rows' inner products.

    The training embedding is the principal component scores; new rows go through :class:`OutOfSample`.
    Rdimtools does not centre the rows.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default one fewer than the training rows or the features.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    W. Torgerson, "Multidimensional scaling: I. Theory and method", 1952.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> MDS().fit_transform(X).shape
    (20, 19)
    """

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        return Embedding(data.span.scores[:, :width])

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        span = data.uncentred_span
        determined = isolated(span.singular_values) & (np.arange(len(span.singular_values)) < span.rank)
        return Embedding(span.all_scores[:, :width], determined[:width])
