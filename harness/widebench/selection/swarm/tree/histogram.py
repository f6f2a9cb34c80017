"""The best split of a sparse or few-levelled column, from class counts carried down the tree."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from widebench.selection.swarm.tree.columns import RankedColumns
from widebench.selection.swarm.tree.kernel import NO_SPLIT, inlined, kernel, purity


class Histogram(NamedTuple):
    """Counts over the rows in ``span`` of the tree's row order."""

    counts: NDArray[np.int32]  # (n_bins, n_classes)
    uncommon: NDArray[np.int32]  # rows off each column's commonest level
    span: NDArray[np.int64]
    side_counts: NDArray[np.int64]


def empty_histogram(columns: RankedColumns, n_classes: int) -> Histogram:
    """A histogram over no rows."""
    return Histogram(
        np.zeros((columns.first_bin[-1], n_classes), np.int32),
        np.zeros(len(columns.counted), np.int32),
        np.zeros(2, np.int64),
        np.zeros(n_classes, np.int64),
    )


@kernel
def _add(histogram: Histogram, columns: RankedColumns, rows: NDArray[np.uint32], weight: int) -> None:
    for row in rows:
        label = columns.labels[row]
        for cell in range(uint64(columns.row_starts[row]), uint64(columns.row_starts[row + 1])):
            histogram.counts[columns.cell_bins[cell], label] += weight
            histogram.uncommon[columns.cell_columns[cell]] += weight


@kernel
def move_to(
    histogram: Histogram, columns: RankedColumns, rows: NDArray[np.uint32], start: int, end: int
) -> None:
    """Count ``rows[start:end]``: by taking rows away from an ancestor's counts, when that is less work."""
    old_start, old_end = histogram.span[0], histogram.span[1]
    if old_start <= start and end <= old_end and old_end - old_start < 2 * (end - start):
        _add(histogram, columns, rows[old_start:start], -1)
        _add(histogram, columns, rows[end:old_end], -1)
    else:
        histogram.counts.fill(0)
        histogram.uncommon.fill(0)
        _add(histogram, columns, rows[start:end], 1)
    histogram.span[0], histogram.span[1] = start, end


@inlined
def best_counted_split(
    columns: RankedColumns, column: int, size: int, counts: NDArray[np.int64], histogram: Histogram
) -> tuple[float, int]:
    """The best purity and the highest level that goes left.

    Levels are peeled off from each end towards the commonest, whose own counts are thus never needed.
    """
    best, cut = NO_SPLIT, 0
    first, commonest = columns.first_bin[column], columns.commonest[column]
    unseen = int64(histogram.uncommon[column])
    for step in (1, -1):
        level = 0 if step == 1 else columns.n_levels[column] - 1
        if level == commonest:
            continue
        for label in range(len(counts)):
            histogram.side_counts[label] = 0
        peeled = 0
        while level != commonest and peeled < unseen:
            side_size = side_squares = other_squares = 0
            for label in range(len(counts)):
                count = histogram.side_counts[label] + histogram.counts[uint64(first + level), label]
                histogram.side_counts[label] = count
                side_size += count
                side_squares += count * count
                other_squares += (counts[label] - count) * (counts[label] - count)
            if peeled < side_size < size:
                score = purity(side_squares, side_size, other_squares, size - side_size)
                if score > best:
                    best, cut = score, level if step == 1 else level - 1
            peeled = side_size
            level += step
        unseen -= peeled
    return best, cut
