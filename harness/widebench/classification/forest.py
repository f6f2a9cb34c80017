"""``randomForest::randomForest`` for classification."""

import math

import numpy as np

from widebench.classification.base import ProbabilisticClassifier
from widebench.classification.forest_tree import Columns, Nodes, contest, grow_tree
from widebench.classification.trees import LEAF, leaf_of
from widebench.compat.rng import Seed, Stream, stream
from widebench.compat.tie_order import sort_columns
from widebench.errors import InputError
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.compiled import compiled, uncounted
from widebench.numerics.inputs import check_count


class RandomForest(ProbabilisticClassifier):
    """Breiman's random forest: given the seed, the same trees as R grows.

    Each tree is grown to purity on a bootstrap sample, trying ``floor(sqrt(n_features))`` columns at each
    node. Trees vote, and a tied vote is drawn at random.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    random_state : int, RandomState or None, default=None
        An integer is R's ``set.seed``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    roots_ : ndarray of shape (n_estimators,)
        Each tree's first node.
    feature_, threshold_, left_, code_ : ndarray of shape (n_nodes,)
        A row goes to node ``left_`` if its value in column ``feature_`` is at most ``threshold_``, and
        otherwise to ``left_ + 1``. A leaf has the feature -1 and votes for ``classes_[code_]``.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45, 5-32.

    Liaw and Wiener (2002). Classification and regression by randomForest. R News 2(3), 18-22.

    Examples
    --------
    >>> forest = RandomForest(random_state=1).fit([[1.0], [2.0], [3.0], [7.0], [8.0], [9.0]], list("aaabbb"))
    >>> forest.predict([[2.5], [7.5]]).tolist()
    ['a', 'b']
    """

    def __init__(self, n_estimators: int = 500, random_state: Seed = None) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _fit(self, X: Floats, codes: Indices) -> None:
        check_count("n_estimators", self.n_estimators)
        values, order = sort_columns(np.ascontiguousarray(X.T))
        if (values[:, 0] == values[:, -1]).all():
            raise InputError("RandomForest has nothing to split on: every column is constant.")
        self.stream_ = stream(self.random_state)
        self.roots_ = np.empty(int(self.n_estimators), np.int64)
        capacity = 2 * len(X) * len(self.roots_)  # pages that no node reaches are never touched
        feature, left, code = np.empty((3, capacity), np.int64)
        nodes = Nodes(feature, np.empty(capacity), left, code)
        end = _grow_forest(X, values, order, codes, self.roots_, nodes, self.stream_)
        used = Nodes._make(each[:end].copy() for each in nodes)
        self.feature_, self.threshold_, self.left_, self.code_ = used

    def _predict(self, X: Floats) -> Indices:
        return _elect(self._weights(X), self.stream_.copy())

    def _weights(self, X: Floats) -> Floats:
        nodes = Nodes(self.feature_, self.threshold_, self.left_, self.code_)
        return _votes(X, self.roots_, nodes, len(self.classes_))


@compiled
def _grow_forest(
    X: Floats, values: Floats, order: Indices, codes: Indices, roots: Indices, nodes: Nodes, state: Stream
) -> int:
    """Fill ``roots`` and ``nodes``, and count the nodes. numba crashes if it returns them after a Ctrl-C."""
    n, p = X.shape
    places, repeats = np.empty((p, n), np.int32), np.zeros(p, np.bool_)
    for column in range(p):
        for place in range(n):
            places[column, order[column, place]] = place
            repeats[column] |= place > 0 and values[column, place - 1] == values[column, place]
    columns = Columns(values, places, repeats, np.arange(p), int(math.sqrt(p)))

    end = 0
    out_of_bag = np.zeros((n, codes.max() + 1))
    for tree in range(len(roots)):
        root = roots[tree] = end
        end, weights = grow_tree(columns, codes, nodes, root, state)
        while nodes.feature[root] == LEAF:
            end, weights = grow_tree(columns, codes, nodes, root, state)
        _vote_out_of_bag(X, weights, nodes, root, out_of_bag, state)
    return end


@uncounted
def _vote_out_of_bag(
    X: Floats, weights: Floats, nodes: Nodes, root: int, votes: Floats, state: Stream
) -> None:
    """R's running out-of-bag error leaves the forest alone, but its tie-breaks move the stream."""
    feature, threshold, left, code = nodes
    for row in range(len(X)):
        if weights[row] == 0:
            votes[row, code[leaf_of(X, row, root, feature, threshold, left)]] += 1
        for count in votes[row]:
            if count:
                contest(votes[row], state, False)
                break


@compiled
def _votes(X: Floats, roots: Indices, nodes: Nodes, n_classes: int) -> Floats:
    feature, threshold, left, code = nodes
    votes = np.zeros((len(X), n_classes))
    for row in range(len(X)):
        for root in roots:
            votes[row, code[leaf_of(X, row, root, feature, threshold, left)]] += 1
    return votes


@compiled
def _elect(votes: Floats, state: Stream) -> Indices:
    return np.array([contest(votes[row], state, False) for row in range(len(votes))])
