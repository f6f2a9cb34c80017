"""Local Fisher discriminant analysis."""

import numpy as np

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.geometry import Geometry
from widebench.numerics.graph import default_neighbours, laplacian, tied_graph, union
from widebench.reduction.base import Projection
from widebench.reduction.pencil import PencilReducer, well_posed

_SCALING_NEIGHBOUR = 7


class LFDA(PencilReducer):
    """Project (n_samples, n_features) so that classes part while neighbours within a class stay close.

    Rdimtools does not sort its eigenvectors, and on wide data returns rounding noise. The textbook variant
    works on at most n/2 principal components.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default the number of training rows.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    M. Sugiyama, "Dimensionality reduction of multimodal labeled data by local Fisher discriminant analysis",
    2007.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> LFDA(3).fit_transform(X, np.arange(20) % 2).shape
    (20, 3)
    """

    _supervised = True

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        distances = data.squared_distances
        reach = np.sort(distances, axis=1)[:, min(_SCALING_NEIGHBOUR, data.n_rows - 1)]
        within, mixture = _scatters(distances, reach, labels)
        return well_posed(data, within, mixture, width)

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Projection:
        distances = data.squared_distances
        reach = (distances * union(tied_graph(distances, default_neighbours(data.n_rows)))).max(axis=1)
        within, mixture = _scatters(distances, reach, labels)
        solution = self._unsorted(data, 2 * mixture, 2 * within, width, from_end=False)
        return Projection(data.span.lift(solution.inside, solution.outside), solution.determined)


def _scatters(squared_distances: Floats, squared_reach: Floats, labels: Indices) -> tuple[Floats, Floats]:
    """The Laplacians of the local scatter within classes, and of that plus the scatter between them."""
    # A row whose neighbours all repeat it has no reach, and is then close to those alone.
    reach = np.sqrt(np.maximum(squared_reach, 1e-16 * squared_distances.max()))
    affinity = np.exp(-squared_distances / np.outer(reach, reach))
    same = labels[:, None] == labels
    within = same * affinity / np.bincount(labels)[labels]
    return laplacian(within), laplacian(np.where(same, affinity, 1) / len(labels))
