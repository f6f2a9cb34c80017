"""Parameter-free locality preserving projection."""

import numpy as np

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.geometry import Geometry
from widebench.numerics.graph import laplacian
from widebench.reduction.base import Projection
from widebench.reduction.pencil import PencilReducer, well_posed


class PFLPP(PencilReducer):
    """Project (n_samples, n_features) so that rows more correlated than is usual for them stay close.

    Rdimtools does not sort its eigenvectors, and on wide data returns rounding noise. The textbook variant
    works on at most n/2 principal components.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default the number of training rows.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    F. Dornaika and A. Assoum, "Enhanced and parameterless Locality Preserving Projections for face
    recognition", 2013.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> PFLPP().fit_transform(X).shape
    (20, 10)
    """

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        return well_posed(data, *self._pencil(data), width)

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Projection:
        solution = self._unsorted(data, *self._pencil(data), width)
        return Projection(data.span.lift(solution.inside, solution.outside), solution.determined)

    def _pencil(self, data: Geometry) -> tuple[Floats, Floats]:
        if data.n_features < 2 or not np.ptp(data.centred, axis=1).all():
            raise self._refusal(f"correlates rows, but one is constant over its {data.n_features} feature(s)")
        correlation = np.corrcoef(data.centred)
        similarity = (correlation - correlation.min()) / (1 - correlation.min())
        typical = similarity.mean(axis=1)
        weights = np.where(similarity > np.maximum.outer(typical, typical), similarity, 0)
        np.fill_diagonal(weights, 0)
        return laplacian(weights), np.diag(weights.sum(axis=1))
