"""C4.5's choice of a cut. ``columns`` is (p, n); ``order`` lists a node's rows as sorted by each column."""

import math

import numpy as np
from numpy.typing import NDArray

from widebench.classification.trees import LEAF
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.compiled import compiled, unguarded

SLACK = 1e-6  # Weka's margin in every comparison of scores
_LEAST_GAP = 1e-5
_BELOW_AVERAGE = 1e-3


@unguarded
def best_cut(columns: Floats, order: Indices, codes: Indices, counts: Indices) -> tuple[int, float]:
    """The column and threshold of the best gain ratio among cuts of at least average gain, or ``LEAF``."""
    n = order.shape[1]
    sizes = np.arange(n + 1.0)
    n_log_n = sizes * np.log2(np.maximum(sizes, 1))
    gains, lows = _best_gains(columns, order, codes, counts, n_log_n)
    useful = np.flatnonzero(gains >= SLACK)
    if len(useful) == 0:
        return LEAF, 0.0

    enough = gains[useful].mean() - _BELOW_AVERAGE
    feature, best_ratio = LEAF, 0.0
    for column in useful:
        ratio = gains[column] * n / (n_log_n[n] - n_log_n[lows[column]] - n_log_n[n - lows[column]])
        if gains[column] >= enough and ratio - best_ratio > SLACK:
            feature, best_ratio = int(column), ratio
    if feature == LEAF:
        return LEAF, 0.0

    values = columns[feature]
    below, above = values[order[feature, lows[feature] - 1]], values[order[feature, lows[feature]]]
    middle = (below + above) / 2
    # The threshold is a value of the whole training set, not only of this node.
    return feature, values[values <= (middle if middle < above else below)].max()


@unguarded
def _best_gains(
    columns: Floats, order: Indices, codes: Indices, counts: Indices, n_log_n: Floats
) -> tuple[Floats, Indices]:
    """Each column's best gain, less the cost of naming one of its cuts, and the rows below that cut."""
    p, n = order.shape
    least_side = math.ceil(min(max(0.1 * n / len(counts), 2.0), 25.0) - SLACK)
    gains, lows = np.zeros(p), np.zeros(p, np.int64)
    side_terms = n_log_n[n] - n_log_n - n_log_n[::-1]
    rise = n_log_n[1:] - n_log_n[:-1]
    passed = np.zeros_like(counts)
    for column in range(p):
        passed[:] = 0
        class_terms, best, best_low, cuts = 0.0, 0.0, 0, 0
        for low in range(1, n - least_side + 1):
            row = order[column, low - 1]
            code = codes[row]
            class_terms += rise[passed[code]] - rise[counts[code] - passed[code] - 1]
            passed[code] += 1
            if low >= least_side and columns[column, row] + _LEAST_GAP < columns[column, order[column, low]]:
                cuts += 1
                bits = side_terms[low] + class_terms
                if bits - best > n * SLACK:
                    best, best_low = bits, low
        if cuts:
            gains[column], lows[column] = (best - math.log2(cuts)) / n, best_low
    return gains, lows


@compiled
def partition(order: Indices, goes_low: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """The ``order`` of each child."""
    p, n = order.shape
    n_low = goes_low[order[0]].sum()
    both = np.empty(p * n, np.int64)
    next_low, next_high = 0, p * n_low
    for row in order.ravel():
        is_low = goes_low[row]
        both[next_low if is_low else next_high] = row
        next_low += is_low
        next_high += not is_low
    return both[: p * n_low].reshape(p, n_low), both[p * n_low :].reshape(p, n - n_low)
