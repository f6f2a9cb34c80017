"""The best split of a column with many levels: order the node's rows without a branch, then scan them."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from widebench.numerics.lanes import count_bits
from widebench.selection.swarm.tree.columns import RankedColumns
from widebench.selection.swarm.tree.kernel import NO_SPLIT, inlined, kernel, purity

_SMALL_NODE = 16


class SortSpace(NamedTuple):
    """Scratch arrays."""

    places: NDArray[np.uint32]
    taken: NDArray[np.uint64]  # one bit for each place in the sorted column
    taken_before: NDArray[np.uint64]
    levels: NDArray[np.uint32]  # the node's rows in ascending order
    labels: NDArray[np.uint32]
    left_counts: NDArray[np.int64]
    tallies: NDArray[np.int64]


def sort_space(n_rows: int, n_classes: int) -> SortSpace:
    """Room for a node of up to ``n_rows`` rows."""
    places, levels, labels = np.zeros((3, n_rows + _SMALL_NODE), np.uint32)
    taken, taken_before = np.zeros((2, n_rows // 64 + 1), np.uint64)
    left_counts, tallies = np.zeros(n_classes, np.int64), np.zeros(n_rows, np.int64)
    return SortSpace(places, taken, taken_before, levels, labels, left_counts, tallies)


@inlined
def _order_few(columns: RankedColumns, column: int, rows: NDArray[np.uint32], space: SortSpace) -> None:
    """A row's position is the number of rows below it; a fixed length lets that count be vectorised."""
    for i in range(_SMALL_NODE):
        space.places[i] = 0xFFFFFFFF
    for i in range(len(rows)):
        space.places[i] = columns.places[column, rows[i]]
    for i in range(len(rows)):
        below = uint64(0)
        for j in range(_SMALL_NODE):
            below |= uint64(space.places[j] < space.places[i]) << uint64(j)
        position = count_bits(below)
        space.levels[position] = columns.levels[column, rows[i]]
        space.labels[position] = columns.labels[rows[i]]


@inlined
def _order_many(columns: RankedColumns, column: int, rows: NDArray[np.uint32], space: SortSpace) -> None:
    """Mark each row's place in a bit set; its position is the number of marks before its own."""
    one, low_bits, word_shift = uint64(1), uint64(63), uint64(6)
    for word in range(len(space.taken)):
        space.taken[word] = 0
    for i in range(len(rows)):
        place = uint64(columns.places[column, rows[i]])
        space.taken[place >> word_shift] |= one << (place & low_bits)
    marks = uint64(0)
    for word in range(len(space.taken)):
        space.taken_before[word] = marks
        marks += count_bits(space.taken[word])
    for i in range(len(rows)):
        row = rows[i]
        place = uint64(columns.places[column, row])
        earlier = space.taken[place >> word_shift] & ((one << (place & low_bits)) - one)
        position = space.taken_before[place >> word_shift] + count_bits(earlier)
        space.levels[position] = columns.levels[column, row]
        space.labels[position] = columns.labels[row]


@inlined
def _scan_rows(size: int, counts: NDArray[np.int64], squares: int, space: SortSpace) -> tuple[float, int]:
    """Move the ordered rows to the left side one by one."""
    for label in range(len(counts)):
        space.left_counts[label] = 0
    best, cut = NO_SPLIT, 0
    left_squares, right_squares = 0, squares
    for i in range(size - 1):
        label = space.labels[i]
        moved = space.left_counts[label]
        space.left_counts[label] = moved + 1
        left_squares += 2 * moved + 1
        right_squares -= 2 * (counts[label] - moved) - 1
        score = purity(left_squares, i + 1, right_squares, size - i - 1)
        if score > best and space.levels[i] != space.levels[i + 1]:
            best, cut = score, i
    return best, int64(space.levels[cut])


@inlined
def _scan_two_class_levels(
    columns: RankedColumns, column: int, rows: NDArray[np.uint32], counts: NDArray[np.int64], space: SortSpace
) -> tuple[float, int]:
    """With two classes and few levels for its rows, a node is quicker tallied by level than ordered.

    A tally holds the level's rows in its low half and those of the second class in its high half.
    """
    for i in range(len(rows)):
        row = rows[i]
        space.tallies[columns.levels[column, row]] += (int64(columns.labels[row]) << 32) + 1
    best, cut, left = NO_SPLIT, 0, 0
    for level in range(columns.n_levels[column]):
        left += space.tallies[level]
        space.tallies[level] = 0
        left_size, left_ones = np.float64(left & 0xFFFFFFFF), np.float64(left >> 32)
        right_size, right_ones = len(rows) - left_size, counts[1] - left_ones
        left_squares = left_ones**2 + (left_size - left_ones) ** 2
        right_squares = right_ones**2 + (right_size - right_ones) ** 2
        score = purity(left_squares, left_size, right_squares, right_size)  # NaN while a side is empty
        if score > best:
            best, cut = score, level
    return best, cut


@kernel
def best_sorted_split(
    columns: RankedColumns,
    column: int,
    rows: NDArray[np.uint32],
    counts: NDArray[np.int64],
    squares: int,
    space: SortSpace,
) -> tuple[float, int]:
    """The best purity and the highest level that goes left. ``squares`` is the sum of ``counts`` squared."""
    if len(counts) == 2 and columns.n_levels[column] <= 2 * len(rows):
        return _scan_two_class_levels(columns, column, rows, counts, space)
    if len(rows) <= _SMALL_NODE:
        _order_few(columns, column, rows, space)
    else:
        _order_many(columns, column, rows, space)
    return _scan_rows(len(rows), counts, squares, space)
