"""A bounded memory of nodes: which columns were tried on a set of rows, and the best few among them.

Different subsets share their upper nodes, and similar subsets share nearly all. A node is known by the sum of
its rows' random 64-bit keys, however it was reached. Forgetting one costs time and changes no result.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from widebench.selection.swarm.tree.kernel import NO_SPLIT, inlined, kernel

SHORTLIST = 8
_WAYS = 4
_SPLIT = np.dtype([("purity", np.float64), ("column", np.int32), ("cut", np.int32)])


class Memo(NamedTuple):
    """One entry a node."""

    keys: NDArray[np.uint64]
    worth: NDArray[np.int64]
    tried: NDArray[np.uint64]  # a bit set of columns
    shortlists: NDArray[np.void]  # best first; unused places have the purity NO_SPLIT


def empty_memo(n_words: int, max_bytes: int) -> Memo:
    """A memo of at most ``max_bytes``, or of one bucket, for column sets of ``n_words`` words."""
    entry_bytes = 8 * (2 + n_words) + SHORTLIST * _SPLIT.itemsize
    size = _WAYS * max(1, max_bytes // (entry_bytes * _WAYS))
    return Memo(
        np.zeros(size, np.uint64),
        np.zeros(size, np.int64),
        np.zeros((size, n_words), np.uint64),
        np.zeros((size, SHORTLIST), _SPLIT),
    )


@kernel
def forget(memo: Memo, entry: int) -> None:
    """Leave the entry with no column tried."""
    memo.tried[entry].fill(0)
    for place in range(SHORTLIST):
        memo.shortlists[entry, place].purity = NO_SPLIT


@kernel
def find_entry(memo: Memo, key: int, worth: int) -> int:
    """The node's entry. A new node takes the place of the least worthy in its bucket."""
    bucket = int64(key % uint64(len(memo.keys) // _WAYS)) * _WAYS
    entry = bucket
    for way in range(bucket, bucket + _WAYS):
        if memo.keys[way] == key:
            entry = way
            break
        if memo.worth[way] < memo.worth[entry]:
            entry = way
    if memo.keys[entry] != key:
        memo.keys[entry] = key
        forget(memo, entry)
    memo.worth[entry] = worth
    return entry


@inlined
def beats(score: float, column: int, other_score: float, other_column: int) -> bool:
    """The order of splits: by purity, and in a tie the earlier column."""
    return score > other_score or (score == other_score and column < other_column)


@inlined
def offer(shortlist: NDArray[np.void], score: float, column: int, cut: int) -> None:
    """Put a split in its place on the shortlist, if it has one."""
    place = SHORTLIST
    while place > 0 and beats(score, column, shortlist[place - 1]["purity"], shortlist[place - 1]["column"]):
        if place < SHORTLIST:
            shortlist[place] = shortlist[place - 1]
        place -= 1
    if place < SHORTLIST:
        split = shortlist[place]
        split["purity"], split["column"], split["cut"] = score, column, cut
