"""C4.5's choice of a cut. ``columns`` is (p, n); ``order`` lists a node's rows as sorted by each column."""

import math

import numpy as np
from numpy.typing import NDArray

from widebench.classification.trees import LEAF
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.compiled import helper, keep_loops_plain, uncounted

SLACK = 1e-6  # Weka's margin in every comparison of scores
_LEAST_GAP = 1e-5
_BELOW_AVERAGE = 1e-3


def best_cut(columns: Floats, order: Indices, codes: Indices, counts: Indices) -> tuple[int, float]:
    """The column and threshold of the best gain ratio among cuts of at least average gain, or ``LEAF``."""
    p, n = order.shape
    gains, lows, passed = np.zeros(p), np.zeros(p, np.int64), np.empty_like(counts)
    feature = _best_column(columns, order, codes, counts, gains, lows, passed, np.zeros((3, n + 1)))
    if feature == LEAF:
        return LEAF, 0.0
    values = columns[feature]
    below, above = values[order[feature, lows[feature] - 1]], values[order[feature, lows[feature]]]
    middle = (below + above) / 2
    # The threshold is a value of the whole training set, not only of this node.
    return feature, float(values[values <= (middle if middle < above else below)].max())


@uncounted
def _best_column(
    columns: Floats,
    order: Indices,
    codes: Indices,
    counts: Indices,
    gains: Floats,
    lows: Indices,
    passed: Indices,
    tables: Floats,
) -> int:
    """Also fills in each column's best gain, less the cost of naming a cut, and the rows below that cut."""
    keep_loops_plain()
    p, n = order.shape
    n_log_n, rise, side_terms = tables[0], tables[1], tables[2]
    for size in range(1, n + 1):
        n_log_n[size] = size * math.log2(size)
        rise[size - 1] = n_log_n[size] - n_log_n[size - 1]
    for size in range(n + 1):
        side_terms[size] = n_log_n[n] - n_log_n[size] - n_log_n[n - size]

    total, useful = 0.0, 0
    for column in range(p):
        bits, lows[column] = _best_gain(
            columns[column], order[column], codes, counts, passed, rise, side_terms
        )
        gains[column] = bits / n
        if gains[column] >= SLACK:
            total, useful = total + gains[column], useful + 1

    feature, best_ratio = LEAF, 0.0
    enough = max(total / max(useful, 1) - _BELOW_AVERAGE, SLACK)
    for column in range(p):
        if gains[column] >= enough:
            ratio = gains[column] * n / side_terms[lows[column]]
            if ratio - best_ratio > SLACK:
                feature, best_ratio = column, ratio
    return feature


@helper
def _best_gain(
    values: Floats,
    order: Indices,
    codes: Indices,
    counts: Indices,
    passed: Indices,
    rise: Floats,
    side_terms: Floats,
) -> tuple[float, int]:
    keep_loops_plain()
    n = len(order)
    least_side = math.ceil(min(max(0.1 * n / len(counts), 2.0), 25.0) - SLACK)
    for code in range(len(counts)):
        passed[code] = 0
    class_terms, best, best_low, cuts = 0.0, 0.0, 0, 0
    for low in range(1, n - least_side + 1):
        row = np.uint64(order[low - 1])  # unsigned, so that indexing needs no check
        own = np.uint64(codes[row])
        class_terms += rise[np.uint64(passed[own])] - rise[np.uint64(counts[own] - passed[own] - 1)]
        passed[own] += 1
        if low >= least_side and values[row] + _LEAST_GAP < values[np.uint64(order[low])]:
            cuts += 1
            bits = side_terms[low] + class_terms
            if bits - best > n * SLACK:
                best, best_low = bits, low
    return best - math.log2(max(cuts, 1)), best_low


def partition(order: Indices, goes_low: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """The ``order`` of each child."""
    both, low_size = np.empty(order.size, np.int64), len(order) * int(goes_low[order[0]].sum())
    _distribute(order.ravel(), goes_low, both, low_size)
    return both[:low_size].reshape(len(order), -1), both[low_size:].reshape(len(order), -1)


@uncounted
def _distribute(rows: Indices, goes_low: NDArray[np.bool_], both: Indices, next_high: int) -> None:
    next_low = 0
    for row in rows:
        is_low = goes_low[np.uint64(row)]
        both[np.uint64(next_low if is_low else next_high)] = row
        next_low += is_low
        next_high += not is_low
