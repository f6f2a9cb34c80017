"""Squared Euclidean distances between rows."""

import numpy as np

from widebench.numerics.arrays import Floats
from widebench.numerics.compiled import compiled
from widebench.numerics.lanes import aligned_zeros, load_run, multiply_add, total

_CACHED_COLUMNS, _RUN = 512, 32


def squared_distances(rows: Floats) -> Floats:
    """All pairs, of shape (n, n). Every pair is summed in the same order, so equal rows give equal bits."""
    lower, block = np.zeros((len(rows), len(rows))), aligned_zeros((len(rows), _CACHED_COLUMNS))
    for at in range(0, rows.shape[1], _CACHED_COLUMNS):
        width = min(_CACHED_COLUMNS, rows.shape[1] - at)
        block[:, :width], block[:, width:] = rows[:, at : at + width], 0
        _add_block(block, width, lower)
    return lower + lower.T


@compiled
def _add_block(block: Floats, width: int, lower: Floats) -> None:
    for i in range(len(block)):
        for j in range(i):
            sums = 0.0 * load_run(block, 0, _RUN)
            for at in range(0, width, _RUN):
                gaps = load_run(block, i * _CACHED_COLUMNS + at, _RUN) - load_run(
                    block, j * _CACHED_COLUMNS + at, _RUN
                )
                sums = multiply_add(gaps, gaps, sums)
            lower[i, j] += total(sums)
