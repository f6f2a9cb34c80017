"""One tree of the forest, using each random number where R uses it."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from widebench.classification.trees import LEAF
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.rng import Stream, uniform


class Columns(NamedTuple):
    """The training data, sorted once. The first three are (p, n)."""

    values: Floats  # ascending
    rows: NDArray[np.int32]  # the row at each place
    places: NDArray[np.int32]  # the place of each row
    pool: Indices  # 0 ... p - 1, lent to each node to draw from
    tries: int


class Nodes(NamedTuple):
    """The trees, in the layout of :mod:`widebench.classification.trees`, with each leaf's class."""

    feature: Indices
    threshold: Floats
    left: Indices
    code: Indices


@njit(cache=True, error_model="numpy")
def contest(scores: Floats, state: Stream, single_precision: bool) -> int:
    """The index of the greatest score. A new leader also draws, as if tied with itself."""
    winner, lead, tied = 0, 0.0, 1
    for index in range(len(scores)):
        if scores[index] > lead:
            winner, lead, tied = index, scores[index], 1
        if scores[index] == lead:
            tied += 1
            if uniform(state) < (np.float32(1 / tied) if single_precision else 1 / tied):
                winner = index
    return winner


@njit(cache=True)
def grow_tree(columns: Columns, codes: Indices, nodes: Nodes, root: int, state: Stream) -> tuple[int, Floats]:
    """Write a tree into ``nodes`` from ``root`` on. Returns the next free node and the bootstrap weights."""
    weights, root_totals = _bootstrap(codes, state)
    members = np.flatnonzero(weights)
    totals = np.zeros((2 * len(members), len(root_totals)))
    spans = np.zeros((2 * len(members), 2), np.int64)
    totals[0], spans[0, 1] = root_totals, len(members)

    node, size = 0, 1
    while node < size:
        start, stop = spans[node]
        rows = members[start:stop]
        column, below = LEAF, 0
        if np.count_nonzero(totals[node]) > 1:
            column, below = _best_split(columns, codes, weights, rows, totals[node], state)
        nodes.feature[root + node], nodes.left[root + node] = column, root + size
        nodes.threshold[root + node] = nodes.code[root + node] = 0
        if column != LEAF:
            places = np.sort(columns.places[column][rows])
            for k, place in enumerate(places):
                row = rows[k] = columns.rows[column, place]
                totals[size + (k >= below), codes[row]] += weights[row]
            values = columns.values[column]
            nodes.threshold[root + node] = (values[places[below - 1]] + values[places[below]]) / 2
            spans[size], spans[size + 1] = (start, start + below), (start + below, stop)
            size += 2
        node += 1

    for node in range(size):
        if nodes.feature[root + node] == LEAF and size > 1:
            nodes.code[root + node] = contest(totals[node], state, True)
    return root + size, weights


@njit(cache=True)
def _bootstrap(codes: Indices, state: Stream) -> tuple[Floats, Floats]:
    n, sizes = len(codes), np.bincount(codes)
    class_weights = sizes / n * n / sizes  # not always exactly 1, and the trees depend on that
    while True:
        weights, totals = np.zeros(n), np.zeros(len(sizes))
        for _ in range(n):
            row = int(n * uniform(state))
            weights[row] += class_weights[codes[row]]
            totals[codes[row]] += class_weights[codes[row]]
        if np.count_nonzero(totals) > 1:
            return weights, totals


@njit(cache=True, error_model="numpy")
def _best_split(
    columns: Columns, codes: Indices, weights: Floats, rows: Indices, totals: Floats, state: Stream
) -> tuple[int, int]:
    """The column of the best Gini split among those drawn, or ``LEAF``, and the number of rows below it."""
    values, row_at, places, pool, tries = columns
    all_weight, all_squares = totals.sum(), (totals * totals).sum()
    low, high = np.empty_like(totals), np.empty_like(totals)
    present = np.zeros((len(codes) + 63) // 64, np.int64)
    drawn = np.empty(tries, np.int64)
    best, best_column, best_below = -np.inf, LEAF, 0
    for attempt in range(tries):
        slot = drawn[attempt] = int((len(pool) - attempt) * uniform(state))
        column, pool[slot] = pool[slot], pool[len(pool) - attempt - 1]

        # A bit for each occupied place sorts the node's rows without a comparison.
        for row in rows:
            present[places[column, row] >> 6] |= 1 << (places[column, row] & 63)
        for code in range(len(totals)):
            low[code], high[code] = 0.0, totals[code]
        low_squares, low_weight, high_squares, high_weight = 0.0, 0.0, all_squares, all_weight
        word, bits, previous, tied = -1, 0, np.inf, 1
        for below in range(len(rows)):
            while bits == 0:
                word += 1
                bits, present[word] = present[word], 0
            place = 64 * word + trailing_zeros(bits)
            bits &= bits - 1
            if previous < values[column, place]:
                score = low_squares / low_weight + high_squares / high_weight
                if score > best:
                    best, best_column, best_below, tied = score, column, below, 1
                if score == best:
                    tied += 1
                    if uniform(state) < np.float32(1 / tied):
                        best_column, best_below = column, below
            previous = values[column, place]
            code, weight = codes[row_at[column, place]], weights[row_at[column, place]]
            low_squares += weight * (2 * low[code] + weight)
            high_squares += weight * (weight - 2 * high[code])
            low_weight, high_weight = low_weight + weight, high_weight - weight
            low[code] += weight
            high[code] -= weight
    for slot in drawn:
        pool[slot] = slot
    return best_column, best_below
