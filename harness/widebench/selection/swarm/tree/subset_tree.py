"""The tree's Python face."""

import numpy as np
from numpy.typing import NDArray

from widebench.selection.swarm.tree.columns import prepare_columns
from widebench.selection.swarm.tree.grow import Growth, predict_subsets
from widebench.selection.swarm.tree.histogram import empty_histogram
from widebench.selection.swarm.tree.memo import empty_memo
from widebench.selection.swarm.tree.sorted_scan import sort_space

_MEMO_BYTES_PER_ROW = 2**17
_MAX_MEMO_BYTES = 2**28


class SubsetTree:
    """Predictions for fixed rows from an unpruned Gini tree, for any subset of the columns.

    They are those of scikit-learn's ``DecisionTreeClassifier`` wherever no split is tied. scikit-learn breaks
    a tie at random, and this tree takes the earliest column. One instance serves one thread.

    Parameters
    ----------
    X_train : ndarray of shape (n_train, n_features)
    y_train : ndarray of shape (n_train,)
        Class codes from 0.
    X_scored : ndarray of shape (n_scored, n_features)
    memo_bytes : int, optional
        Memory for remembered nodes, by default in proportion to the rows and at most 256 MB.
    """

    def __init__(
        self,
        X_train: NDArray[np.floating],
        y_train: NDArray[np.integer],
        X_scored: NDArray[np.floating],
        memo_bytes: int | None = None,
    ) -> None:
        n_rows, n_features = X_train.shape
        n_classes = int(y_train.max()) + 1
        if memo_bytes is None:
            memo_bytes = min(_MEMO_BYTES_PER_ROW * n_rows, _MAX_MEMO_BYTES)
        self._n_words = -(-n_features // 64)
        self._columns = prepare_columns(X_train, y_train)
        self._scored_values = np.ascontiguousarray(X_scored.T, dtype=np.float32)
        self._trees_grown = 0
        depth = n_rows + 1
        self._growth = Growth(
            row_keys=np.random.default_rng(0).integers(0, 2**64, size=(n_rows,), dtype=np.uint64),
            rows=np.zeros(n_rows, np.uint32),
            scored=np.arange(len(X_scored), dtype=np.uint32),
            spare=np.zeros(max(n_rows, len(X_scored)), np.uint32),
            spans=np.zeros((depth, 4), np.int64),
            keys=np.zeros(depth, np.uint64),
            counts=np.zeros((depth, n_classes), np.int64),
            sorting=sort_space(n_rows, n_classes),
            histogram=empty_histogram(self._columns, n_classes),
            memo=empty_memo(self._n_words, memo_bytes),
        )

    def predict(self, masks: NDArray[np.bool_]) -> NDArray[np.int32]:
        """Class codes of shape (n_subsets, n_scored), for ``masks`` of shape (n_subsets, n_features)."""
        packed = np.packbits(masks, axis=1, bitorder="little")
        subsets = np.zeros((len(masks), self._n_words), np.uint64)
        subsets.view(np.uint8)[:, : packed.shape[1]] = packed
        predictions = np.empty((len(masks), self._scored_values.shape[1]), np.int32)
        predict_subsets(
            self._columns, self._growth, self._scored_values, subsets, self._trees_grown, predictions
        )
        self._trees_grown += len(masks)
        return predictions
