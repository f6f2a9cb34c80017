"""Grow only the branches that a scored row reaches, and label those rows on the way."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from widebench.numerics.lanes import count_bits
from widebench.selection.swarm.tree.columns import RankedColumns
from widebench.selection.swarm.tree.histogram import Histogram, best_counted_split, move_to
from widebench.selection.swarm.tree.kernel import NO_SPLIT, inlined, kernel
from widebench.selection.swarm.tree.memo import SHORTLIST, Memo, beats, find_entry, forget, offer
from widebench.selection.swarm.tree.sorted_scan import SortSpace, best_sorted_split

# In the memo, each row of a node is worth as much as having been used this many trees later.
_TREES_PER_ROW = 4


class Growth(NamedTuple):
    """The state of the search. A node is a span of ``rows`` and a span of ``scored``."""

    row_keys: NDArray[np.uint64]
    rows: NDArray[np.uint32]
    scored: NDArray[np.uint32]
    spare: NDArray[np.uint32]
    spans: NDArray[np.int64]  # the stack of open nodes: (start, end, scored start, scored end)
    keys: NDArray[np.uint64]
    counts: NDArray[np.int64]
    sorting: SortSpace
    histogram: Histogram
    memo: Memo


@inlined
def _recall(memo: Memo, entry: int, subset: NDArray[np.uint64]) -> tuple[float, int, int]:
    """The best split among the subset's columns that the entry has tried."""
    for place in range(SHORTLIST):
        split = memo.shortlists[entry, place]
        if split.purity == NO_SPLIT:
            return NO_SPLIT, -1, 0
        if (subset[split.column >> 6] >> uint64(split.column & 63)) & uint64(1):
            return split.purity, int64(split.column), int64(split.cut)
    forget(memo, entry)  # the subset's best may have dropped off the shortlist
    return NO_SPLIT, -1, 0


@kernel
def _best_split(
    columns: RankedColumns, growth: Growth, node: int, subset: NDArray[np.uint64], clock: int
) -> tuple[int, int]:
    """The column and the highest level that goes left; the column is -1 at a leaf."""
    start, end = growth.spans[node, 0], growth.spans[node, 1]
    size, counts, squares = end - start, growth.counts[node], 0
    for count in counts:
        squares += count * count
    if squares == size * size:
        return -1, 0
    memo, histogram = growth.memo, growth.histogram
    entry = find_entry(memo, growth.keys[node], clock + _TREES_PER_ROW * size)
    best, best_column, best_cut = _recall(memo, entry, subset)
    shortlist, unsplit, histogram_ready = memo.shortlists[entry], squares / size, False
    for word in range(len(subset)):
        untried = subset[word] & ~memo.tried[entry, word]
        while untried:
            bit = untried & (~untried + uint64(1))
            untried ^= bit
            column = 64 * word + int64(count_bits(bit - uint64(1)))
            if best == size and column > best_column:
                return best_column, best_cut
            memo.tried[entry, word] |= bit
            if columns.counted[column]:
                if not histogram_ready:
                    move_to(histogram, columns, growth.rows, start, end)
                    histogram_ready = True
                # Splitting off k rows raises the purity by at most 2k.
                uncommon = histogram.uncommon[column]
                if uncommon == 0 or unsplit + 2 * uncommon + 1e-6 < shortlist[SHORTLIST - 1].purity:
                    continue
                score, cut = best_counted_split(columns, column, size, counts, histogram)
            else:
                rows = growth.rows[start:end]
                score, cut = best_sorted_split(columns, column, rows, counts, squares, growth.sorting)
            if score != NO_SPLIT:
                offer(shortlist, score, column, cut)
                if beats(score, column, best, best_column):
                    best, best_column, best_cut = score, column, cut
    return best_column, best_cut


@inlined
def _partition(rows: NDArray[np.uint32], values: NDArray, limit: float, spare: NDArray[np.uint32]) -> int:
    """Move the rows whose value is at most ``limit`` to the front, without a branch, and count them."""
    n_left = n_right = uint64(0)
    for i in range(len(rows)):
        row = rows[i]
        goes_left = uint64(values[row] <= limit)
        rows[n_left] = spare[n_right] = row
        n_left += goes_left
        n_right += uint64(1) - goes_left
    for i in range(n_right):
        rows[n_left + i] = spare[i]
    return int64(n_left)


@inlined
def _nearest_row(levels: NDArray[np.uint32], rows: NDArray[np.uint32], level: int) -> int:
    nearest, least_gap = rows[0], 2**32
    for row in rows:
        gap = abs(int64(levels[row]) - level)
        if gap < least_gap:
            nearest, least_gap = row, gap
            if gap == 0:
                break
    return nearest


@kernel
def _divide(
    columns: RankedColumns,
    growth: Growth,
    node: int,
    column: int,
    cut: int,
    scored_values: NDArray[np.float32],
) -> None:
    """Replace the node by its children. The larger goes on top, where it can inherit the histogram."""
    spans = growth.spans
    start, end, scored_start, scored_end = spans[node, 0], spans[node, 1], spans[node, 2], spans[node, 3]
    rows, scored = growth.rows[start:end], growth.scored[scored_start:scored_end]
    levels = columns.levels[column]
    n_left = _partition(rows, levels, cut, growth.spare)
    below = columns.values[column, _nearest_row(levels, rows[:n_left], cut)]
    above = columns.values[column, _nearest_row(levels, rows[n_left:], cut + 1)]
    threshold = np.float64(below) / 2 + np.float64(above) / 2
    scored_middle = scored_start + _partition(scored, scored_values, threshold, growth.spare)
    left, right = (node, node + 1) if 2 * n_left < len(rows) else (node + 1, node)
    for side, span in (
        (left, (start, start + n_left, scored_start, scored_middle)),
        (right, (start + n_left, end, scored_middle, scored_end)),
    ):
        spans[side, 0], spans[side, 1], spans[side, 2], spans[side, 3] = span

    counts, keys = growth.counts, growth.keys
    keys[node + 1] = keys[node]
    for label in range(counts.shape[1]):
        counts[node + 1, label] = counts[node, label]
    _tally(columns, growth, node)
    keys[node + 1] -= keys[node]
    for label in range(counts.shape[1]):
        counts[node + 1, label] -= counts[node, label]


@inlined
def _tally(columns: RankedColumns, growth: Growth, node: int) -> None:
    counts, key = growth.counts[node], uint64(0)
    counts.fill(0)
    for row in growth.rows[growth.spans[node, 0] : growth.spans[node, 1]]:
        counts[columns.labels[row]] += 1
        key += growth.row_keys[row]
    growth.keys[node] = key


@inlined
def _majority(counts: NDArray[np.int64]) -> int:
    majority = 0
    for label in range(len(counts)):
        if counts[label] > counts[majority]:
            majority = label
    return majority


@kernel
def predict_subsets(
    columns: RankedColumns,
    growth: Growth,
    scored_values: NDArray[np.float32],
    subsets: NDArray[np.uint64],
    clock: int,
    predictions: NDArray[np.int32],
) -> None:
    """Fill ``predictions`` (n_subsets, n_scored) from one tree for each bit set of columns."""
    spans = growth.spans
    for tree in range(len(subsets)):
        for row in range(len(growth.rows)):
            growth.rows[row] = row
        growth.histogram.span.fill(0)
        spans[0, 0], spans[0, 1], spans[0, 2], spans[0, 3] = 0, len(growth.rows), 0, len(growth.scored)
        _tally(columns, growth, 0)
        node = 0
        while node >= 0:
            scored = growth.scored[spans[node, 2] : spans[node, 3]]
            if len(scored):
                column, cut = _best_split(columns, growth, node, subsets[tree], clock + tree)
                if column >= 0:
                    _divide(columns, growth, node, column, cut, scored_values[column])
                    node += 1
                    continue
                label = _majority(growth.counts[node])
                for row in scored:
                    predictions[tree, row] = label
            node -= 1
