"""One tree of the forest, using each random number where R uses it."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from widebench.classification.trees import LEAF
from widebench.compat.rng import Stream, uniform
from widebench.numerics.arrays import Floats, Indices, Mask
from widebench.numerics.compiled import compiled, inlined, uncounted


class Columns(NamedTuple):
    """The training data, sorted once. The first two are (p, n)."""

    values: Floats  # ascending
    places: NDArray[np.int32]  # the place of each row
    repeats: Mask  # whether a column holds any value twice
    pool: Indices  # 0 ... p - 1, lent to each node to draw from
    tries: int


class _Scratch(NamedTuple):
    """Room for the search of one node."""

    low: Floats  # class totals on either side of a cut
    high: Floats
    present: Indices  # a bit for each place that a row of the node holds
    row_at: Indices
    drawn: Indices


class Nodes(NamedTuple):
    """The trees, in the layout of :mod:`widebench.classification.trees`, with each leaf's class."""

    feature: Indices
    threshold: Floats
    left: Indices
    code: Indices


@inlined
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


@compiled
def grow_tree(columns: Columns, codes: Indices, nodes: Nodes, root: int, state: Stream) -> tuple[int, Floats]:
    """Write a tree into ``nodes`` from ``root`` on. Returns the next free node and the bootstrap weights."""
    weights, root_totals = _bootstrap(codes, state)
    members = np.flatnonzero(weights)
    totals = np.zeros((2 * len(members), len(root_totals)))
    spans = np.zeros((2 * len(members), 2), np.int64)
    totals[0], spans[0, 1] = root_totals, len(members)

    n, low, high = len(codes), np.empty_like(root_totals), np.empty_like(root_totals)
    present, row_at, drawn = (
        np.zeros((n + 63) // 64, np.intp),
        np.empty(n, np.intp),
        np.empty(columns.tries, np.intp),
    )
    scratch = _Scratch(low, high, present, row_at, drawn)
    return _grow(columns, codes, weights, members, totals, spans, scratch, nodes, root, state), weights


@uncounted
def _grow(
    columns: Columns,
    codes: Indices,
    weights: Floats,
    members: Indices,
    totals: Floats,
    spans: Indices,
    scratch: _Scratch,
    nodes: Nodes,
    root: int,
    state: Stream,
) -> int:
    """Split breadth first. Node k holds the class ``totals[k]`` and the ``members`` within ``spans[k]``."""
    node, size = 0, 1
    while node < size:
        start, stop = spans[node, 0], spans[node, 1]
        rows, column, below, n_classes = members[start:stop], LEAF, 0, 0
        for class_total in totals[node]:
            n_classes += class_total != 0
        if n_classes > 1:
            column, below = _best_split(columns, codes, weights, rows, totals[node], scratch, state)
        nodes.feature[root + node], nodes.left[root + node] = column, root + size
        nodes.threshold[root + node] = nodes.code[root + node] = 0
        if column != LEAF:
            places, values = columns.places[column], columns.values[column]
            _mark(rows, places, scratch)
            word, bits = -1, 0
            for k in range(len(rows)):
                place, word, bits = _next_place(scratch.present, word, bits)
                row = rows[k] = scratch.row_at[place]
                totals[size + (k >= below), codes[row]] += weights[row]
            nodes.threshold[root + node] = (values[places[rows[below - 1]]] + values[places[rows[below]]]) / 2
            spans[size, 0], spans[size, 1] = start, start + below
            spans[size + 1, 0], spans[size + 1, 1] = start + below, stop
            size += 2
        node += 1

    for node in range(size):
        if nodes.feature[root + node] == LEAF and size > 1:
            nodes.code[root + node] = contest(totals[node], state, True)
    return root + size


@inlined
def _mark(rows: Indices, places: NDArray[np.int32], scratch: _Scratch) -> None:
    """A bit for each occupied place sorts a node's rows without a comparison."""
    for row in rows:
        place = np.uint64(places[np.uint64(row)])
        scratch.present[place >> np.uint64(6)] |= 1 << (np.int64(place) & 63)
        scratch.row_at[place] = row


@inlined
def _next_place(present: Indices, word: int, bits: int) -> tuple[np.uint64, int, int]:
    """Take the lowest marked place. ``bits`` is what is left of ``present[word]``."""
    while bits == 0:
        word += 1
        bits, present[word] = present[word], 0
    return np.uint64(64 * word + trailing_zeros(bits)), word, bits & (bits - 1)


@compiled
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


@uncounted
def _best_split(
    columns: Columns,
    codes: Indices,
    weights: Floats,
    rows: Indices,
    totals: Floats,
    scratch: _Scratch,
    state: Stream,
) -> tuple[int, int]:
    """The column of the best Gini split among those drawn, or ``LEAF``, and the number of rows below it."""
    values, places, repeats, pool, tries = columns
    low, high, present, row_at, drawn = scratch
    all_weight = all_squares = 0.0
    for class_total in totals:
        all_weight, all_squares = all_weight + class_total, all_squares + class_total * class_total
    best, best_column, best_below = -np.inf, LEAF, 0
    for attempt in range(tries):
        slot = drawn[attempt] = int((len(pool) - attempt) * uniform(state))
        column, pool[slot] = pool[slot], pool[len(pool) - attempt - 1]
        _mark(rows, places[column], scratch)
        for code in range(len(totals)):
            low[code], high[code] = 0.0, totals[code]
        low_squares, low_weight, high_squares, high_weight = 0.0, 0.0, all_squares, all_weight
        word, bits, previous, tied, distinct = -1, 0, np.uint64(0), 1, not repeats[column]
        for below in range(len(rows)):
            place, word, bits = _next_place(present, word, bits)
            # On wide data the time goes in fetching columns from memory, so values are read only if need be.
            if below and (distinct or values[column, previous] < values[column, place]):
                score = low_squares / low_weight + high_squares / high_weight
                if score > best:
                    best, best_column, best_below, tied = score, column, below, 1
                if score == best:
                    tied += 1
                    if uniform(state) < np.float32(1 / tied):
                        best_column, best_below = column, below
            previous, row = place, np.uint64(row_at[place])
            own, weight = np.uint64(codes[row]), weights[row]
            low_squares += weight * (2 * low[own] + weight)
            high_squares += weight * (weight - 2 * high[own])
            low_weight, high_weight = low_weight + weight, high_weight - weight
            low[own] += weight
            high[own] -= weight
    for slot in drawn:
        pool[slot] = slot
    return best_column, best_below
