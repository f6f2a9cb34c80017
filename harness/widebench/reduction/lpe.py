"""Locality pursuit embedding."""

import numpy as np

from widebench.compat.magnitude import by_magnitude
from widebench.numerics.arrays import Floats, Indices, Mask
from widebench.numerics.eigen import TIE, descending, settle_ties
from widebench.numerics.geometry import Geometry
from widebench.numerics.graph import default_neighbours, exact_graph, tied_graph
from widebench.reduction.base import Projection, Reducer


class LPE(Reducer):
    """Project (n_samples, n_features) on the directions of greatest scatter within neighbourhoods.

    Rdimtools adds each neighbourhood's mean where it should subtract it. A row that is nobody's neighbour
    lowers the rank, and R's columns past the rank are arbitrary.

    Parameters
    ----------
    n_components : int, optional
        The most columns to return; by default the number of training rows.
    variant : {"textbook", "rdimtools"}

    References
    ----------
    W. Min, K. Lu and X. He, "Locality pursuit embedding", 2004.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 100))
    >>> LPE(3).fit_transform(X).shape
    (20, 3)
    """

    def _textbook(self, data: Geometry, labels: Indices, width: int) -> Projection:
        graph = exact_graph(data.squared_distances, default_neighbours(data.n_rows, at_least=2))
        values, vectors = descending(_local_scatter(data.span.scores, graph, sign=-1))
        rank = int(np.count_nonzero(values > TIE * data.span.singular_values[0] ** 2))
        return Projection(
            data.span.lift(settle_ties(values, vectors, data.span.scores)[:, : min(width, rank)])
        )

    def _rdimtools(self, data: Geometry, labels: Indices, width: int) -> Projection:
        graph = tied_graph(data.squared_distances, default_neighbours(data.n_rows, at_least=2))
        scatter = _local_scatter(data.span.scores, graph, sign=+1)
        return Projection(*by_magnitude(data.span, scatter, data.n_features - 1, width))


def _local_scatter(scores: Floats, graph: Mask, sign: int) -> Floats:
    """The neighbourhoods' summed second moments, with ``sign`` times their means' part."""
    totals = graph @ scores
    return (scores.T * graph.sum(axis=0)) @ scores + sign * (totals.T / graph.sum(axis=1)) @ totals
