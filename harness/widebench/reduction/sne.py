"""Stochastic neighbour embedding."""

from math import ceil

import numpy as np
from scipy.spatial.distance import pdist, squareform

from widebench.compat.rng import stream
from widebench.numerics.arrays import Indices
from widebench.numerics.geometry import Geometry
from widebench.reduction.base import Embedding, EmbeddingReducer
from widebench.reduction.seeded import SeededReducer
from widebench.reduction.sne_affinities import calibrated_affinities, smooth_descent
from widebench.reduction.sne_jittered import jittered_descent

_PERPLEXITY = 30
_REPEATED = 1e-20


class SNE(EmbeddingReducer, SeededReducer):
    """Embed (n_samples, n_features) so that each row picks its neighbours with the same probabilities.

    The textbook variant starts from the principal components and aims at a perplexity of min(30, (n − 1)/3).
    Rdimtools leaves every bandwidth at 1, so on wide data its probabilities underflow. Current R builds then
    stop with an error. This port applies the floor of builds before RcppArmadillo 0.10.7 instead, and where
    every row underflows its training embedding does not depend on the data. New rows go through
    :class:`OutOfSample`.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default one fewer than the training rows or the features.
    variant : {"textbook", "rdimtools"}
    random_state : int, RandomState or None
        An integer means R's ``set.seed`` of that integer. The textbook variant draws nothing.

    References
    ----------
    G. Hinton and S. Roweis, "Stochastic neighbor embedding", 2002.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> SNE(2).fit_transform(X).shape
    (20, 2)
    """

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        perplexity = float(np.clip((data.n_rows - 1) / 3, 1.5, _PERPLEXITY))
        start = data.span.scores[:, :width]
        affinities = calibrated_affinities(data.squared_distances, perplexity)
        twins = (data.squared_distances <= _REPEATED * data.squared_distances.max()).argmax(axis=1)
        return Embedding(smooth_descent(affinities, start / start[:, 0].std(), twins))

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        distances = data.squared_distances
        n_kept = ceil((data.n_features + width) / 2)
        if n_kept < data.span.rank:
            distances = squareform(pdist(data.span.scores[:, :n_kept], "sqeuclidean"))
        return Embedding(jittered_descent(distances, width, stream(self.random_state)))
