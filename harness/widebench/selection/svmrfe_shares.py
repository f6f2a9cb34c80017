"""SVM-RFE that drops a share of the features at each step."""

import numpy as np

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.machines import pair_machines

_ITERATIONS_PER_ROW = 200  # where the classes overlap, the order of the weights settles long before the SVM


def rank_by_shares(X: Floats, codes: Indices, cost: float, share: float, kept: int) -> Indices:
    """Rank 1 for the ``kept`` features, and from ``kept + 1`` for the others, the last one dropped first."""
    ranking, survivors = np.ones(X.shape[1], np.int64), np.arange(X.shape[1])
    if kept >= len(survivors):
        return ranking
    columns = np.subtract(X.T, X.mean(axis=0)[:, None], order="C")
    gram = columns.T @ columns
    while len(survivors) > kept:
        weights = columns @ pair_machines(gram, codes, cost, _ITERATIONS_PER_ROW * len(X))[0].T
        order = np.argsort(np.vecdot(weights, weights), kind="stable")
        count = min(max(int(share * len(survivors)), 1), len(survivors) - kept)
        ranking[survivors[order[:count]]] = len(survivors) - np.arange(count)
        gone, left = columns[order[:count]], np.sort(order[count:])
        gram -= gone.T @ gone
        survivors, columns = survivors[left], columns[left]
    return ranking
