"""The training columns, sorted once and laid out for the two ways of finding a split."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A column with few levels, or one level in nearly every row, is cheaper to count than to sort.
_FEW_LEVELS = 12
_SPARSE_SHARE = 0.1


class RankedColumns(NamedTuple):
    """Arrays of two dimensions are (n_features, n_rows). A level is the rank of a distinct value."""

    values: NDArray[np.float32]
    levels: NDArray[np.uint32]
    places: NDArray[np.uint32]  # each row's place in the sorted column
    labels: NDArray[np.uint32]
    n_levels: NDArray[np.int64]
    counted: NDArray[np.bool_]  # the columns that have bins in the histogram, one bin a level
    first_bin: NDArray[np.int64]
    commonest: NDArray[np.int64]  # this level is never counted: it is what the others leave
    row_starts: NDArray[np.int64]  # the counted cells, row by row, as in a CSR matrix
    cell_bins: NDArray[np.uint32]
    cell_columns: NDArray[np.uint32]


def prepare_columns(X: NDArray[np.floating], labels: NDArray[np.integer]) -> RankedColumns:
    """Lay out ``X`` in single precision, in which scikit-learn's trees also compare values."""
    values = np.ascontiguousarray(X.T, dtype=np.float32)
    n_rows = len(X)
    order = np.argsort(values, axis=1, kind="stable")
    ascending = np.take_along_axis(values, order, axis=1)
    sorted_levels = np.zeros(values.shape, np.uint32)
    np.cumsum(ascending[:, 1:] > ascending[:, :-1], axis=1, out=sorted_levels[:, 1:])
    places = np.empty(values.shape, np.uint32)
    np.put_along_axis(places, order, np.arange(n_rows, dtype=np.uint32), axis=1)
    levels = np.take_along_axis(sorted_levels, places, axis=1)

    # The median stands in for the mode: they are equal whenever one level holds most of the rows.
    commonest = sorted_levels[:, n_rows // 2].astype(np.int64)
    uncommon = levels != commonest[:, None]
    n_levels = sorted_levels[:, -1].astype(np.int64) + 1
    counted = (n_levels <= _FEW_LEVELS) | (uncommon.mean(axis=1) <= _SPARSE_SHARE)
    first_bin = np.concatenate([[0], np.cumsum(n_levels * counted)])
    cell_rows, cell_columns = np.nonzero((uncommon & counted[:, None]).T)
    return RankedColumns(
        values=values,
        levels=levels,
        places=places,
        labels=labels.astype(np.uint32),
        n_levels=n_levels,
        counted=counted,
        first_bin=first_bin,
        commonest=commonest,
        row_starts=np.searchsorted(cell_rows, np.arange(n_rows + 1)).astype(np.int64),
        cell_bins=(first_bin[cell_columns] + levels[cell_columns, cell_rows]).astype(np.uint32),
        cell_columns=cell_columns.astype(np.uint32),
    )
