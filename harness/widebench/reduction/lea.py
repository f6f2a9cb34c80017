"""Locally embedded analysis."""

import numpy as np

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.geometry import Geometry
from widebench.numerics.graph import default_neighbours, local_grams, tied_graph, union
from widebench.reduction.base import Embedding, EmbeddingReducer, Projection
from widebench.reduction.npe import preserving_projection
from widebench.reduction.pencil import PencilReducer


class LEA(EmbeddingReducer, PencilReducer):
    """Project (n_samples, n_features) so as to keep the weights that rebuild a row from its neighbours.

    In its textbook form this is the same eigenproblem as :class:`NPE`. Rdimtools computes the weights
    wrongly, does not sort its eigenvectors, and on wide data returns rounding noise; new rows then go through
    :class:`OutOfSample`.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default one fewer than the training rows or the features.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    Y. Fu and T. Huang, "Locally linear embedded eigenspace analysis", 2005.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> LEA(2).fit_transform(X).shape
    (20, 2)
    """

    # The classifiers can learn from this noise, and it takes the shape of R's only in a large null space.
    _least_frame = 400

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        return preserving_projection(data, width)

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Embedding:
        residual = np.eye(data.n_rows) - self._misplaced_weights(data)
        solution = self._unsorted(data, residual.T @ residual, np.eye(data.n_rows), width + 1)
        return Embedding(solution.embedding[:, 1:], solution.determined[1:])

    def _misplaced_weights(self, data: Geometry) -> Floats:
        """R's weights: solved with a zero diagonal, then recycled over the neighbours' whole columns."""
        weights = np.zeros((data.n_rows, data.n_rows))
        graph = union(tied_graph(data.squared_distances, default_neighbours(data.n_rows)))
        for row, (members, gram) in enumerate(local_grams(data.squared_distances, graph), start=1):
            if len(members) < 2:
                raise self._refusal(f"needs two neighbours for each row, so 11 rows; got {data.n_rows}")
            np.fill_diagonal(gram, 0)
            if np.linalg.matrix_rank(gram, hermitian=True) < len(members):
                raise self._refusal(
                    f"fails, as R does, because the neighbourhood of row {row} is singular. "
                    "Duplicated rows cause this: oversample after the reduction"
                )
            local = np.linalg.solve(gram, np.ones(len(members)))
            weights[:, members] = np.tile(local / local.sum(), data.n_rows).reshape(-1, data.n_rows).T
        return weights
