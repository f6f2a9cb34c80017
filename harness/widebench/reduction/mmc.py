"""The maximum margin criterion."""

import numpy as np

from widebench.compat.magnitude import by_magnitude
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.eigen import TIE, descending, isolated, settle_ties
from widebench.numerics.geometry import Geometry
from widebench.reduction.base import VARIANTS, Projection, Reducer


class MMC(Reducer):
    """Project (n_samples, n_features) where the scatter between classes most exceeds that within them.

    Rdimtools does not divide a class's scatter by its size, which pushes the leading directions towards those
    with no variance within a class. On wide data that classifies better than the textbook form, so it is the
    default.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return. By default ``"paper"`` gives the discriminant directions alone, one fewer
        than the classes.
    variant : {"paper", "rdimtools", "textbook"}
        ``"paper"`` is the first columns of ``do.mmc(ndim=p-1)``: on wide data the discriminant directions,
        then directions in which the training rows do not vary. ``"rdimtools"`` is
        ``do.mmc(ndim=n_components)``, which picks eigenvalues by magnitude. ``"textbook"`` keeps the
        directions of positive margin, or else the best one.

    References
    ----------
    H. Li, T. Jiang and K. Zhang, "Efficient and robust feature extraction by maximum margin criterion", 2006.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> MMC().fit_transform(X, np.arange(20) % 3).shape
    (20, 2)
    """

    _variants = ("paper", *VARIANTS)
    _supervised = True
    _smallest_class = 2

    def __init__(self, n_components: int | None = None, variant: str = "paper") -> None:
        super().__init__(n_components, variant)

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        scores = data.span.scores
        values, vectors = descending(_margin(scores, labels, normalise=True))
        widening = max(int(np.count_nonzero(values > TIE * np.abs(values).max())), 1)
        return Projection(data.span.lift(settle_ties(values, vectors, scores)[:, : min(width, widening)]))

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Projection:
        span = data.span
        margin = _margin(span.scores, labels, normalise=False)
        if self.variant == "paper" and self.n_components is None:
            values, vectors = descending(margin)
            count = int(labels.max())
            return Projection(span.lift(vectors[:, :count]), isolated(values)[:count], centred=False)
        n_fitted = data.n_features - 1 if self.variant == "paper" else min(width, data.n_features - 1)
        return Projection(*by_magnitude(span, margin, n_fitted, width), centred=False)


def _margin(scores: Floats, labels: Indices, normalise: bool) -> Floats:
    """The scatter between classes, less the scatter within them, of centred scores."""
    margin = np.zeros((scores.shape[1], scores.shape[1]))
    for label, size in enumerate(np.bincount(labels)):
        members = scores[labels == label]
        mean = members.mean(axis=0)
        members -= mean
        margin += (
            size / len(scores) * (np.outer(mean, mean) - members.T @ members / (size if normalise else 1))
        )
    return margin
