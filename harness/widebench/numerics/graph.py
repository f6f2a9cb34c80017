"""Neighbour graphs, their Laplacians, and the weights that rebuild a row from its neighbours."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from widebench.numerics.arrays import Floats, Indices, Mask

_EQUALLY_FAR = 1e-11


def default_neighbours(n_rows: int, at_least: int = 1) -> int:
    """A tenth of the rows, as in Rdimtools."""
    return min(max(ceil(n_rows / 10), at_least), n_rows - 1)


def nearest(distances: Floats, count: int) -> Mask:
    """Exactly ``count`` columns for each row. Of those equally far, rounding aside, the first are taken."""
    limit = np.partition(distances, count - 1, axis=1)[:, count - 1, None]
    slack = _EQUALLY_FAR * np.abs(limit)
    closer = distances < limit - slack
    level = ~closer & (distances <= limit + slack)
    return closer | (level & (level.cumsum(axis=1) <= count - closer.sum(axis=1, keepdims=True)))


def exact_graph(distances: Floats, count: int) -> Mask:
    """Each row's ``count`` nearest other rows."""
    others = distances.copy()
    np.fill_diagonal(others, np.inf)
    return nearest(others, count)


def tied_graph(distances: Floats, count: int) -> Mask:
    """Each row's ``count`` nearest other rows and all that tie with the last, as in Rdimtools."""
    graph = distances <= np.partition(distances, count, axis=1)[:, count, None]
    np.fill_diagonal(graph, False)
    return graph


def union(graph: Mask) -> Mask:
    """The graph with every reverse edge added."""
    return graph | graph.T


def laplacian(weights: Floats) -> Floats:
    """The diagonal matrix of row sums, less the weights."""
    return np.diag(weights.sum(axis=1)) - weights


def local_grams(squared_distances: Floats, graph: Mask) -> Iterator[tuple[Indices, Floats]]:
    """For each row, its neighbours and the inner products of its differences from them."""
    for row, edges in enumerate(graph):
        members = np.flatnonzero(edges)
        reach = squared_distances[row, members]
        yield members, (reach[:, None] + reach - squared_distances[np.ix_(members, members)]) / 2
