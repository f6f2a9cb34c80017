"""``class::knn`` with k = 1."""

import numpy as np

from widebench.classification.base import ProbabilisticClassifier
from widebench.compat.rng import Seed, Stream, draw, stream
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.compiled import compiled

_NEAR_TIE = 1 + 1e-4
_ROWS_PER_BLOCK = 256


class NearestNeighbor(ProbabilisticClassifier):
    """The nearest-neighbour rule, with R's handling of ties.

    Equally near training rows all vote, and a tied vote is drawn at random. Once an exact tie has occurred,
    which duplicated rows cause, rows within 0.01% of the least squared distance can vote too.

    Parameters
    ----------
    random_state : int, RandomState or None, default=None
        Decides tied votes. An integer is R's ``set.seed``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    rows_ : ndarray of shape (n_samples, n_features)
        The training rows.
    codes_ : ndarray of shape (n_samples,)
        Their classes, as indices into ``classes_``.

    References
    ----------
    Venables and Ripley (2002). Modern Applied Statistics with S, 4th edition. Springer.

    Examples
    --------
    >>> NearestNeighbor().fit([[0.0], [1.0], [5.0]], ["a", "a", "b"]).predict([[2.0], [4.0]]).tolist()
    ['a', 'b']
    """

    def __init__(self, random_state: Seed = None) -> None:
        self.random_state = random_state

    def _fit(self, X: Floats, codes: Indices) -> None:
        self.rows_, self.codes_ = X.copy(), codes
        self.stream_ = stream(self.random_state)

    def _predict(self, X: Floats) -> Indices:
        return _elect(self._weights(X), self.stream_.copy())

    def _weights(self, X: Floats) -> Floats:
        # One matrix product bounds every distance, so that few need summing in R's order.
        slack = 4 * (X.shape[1] + 2) * np.finfo(float).eps
        lengths = np.vecdot(self.rows_, self.rows_)
        votes = np.zeros((len(X), len(self.classes_)))
        for start in range(0, len(X), _ROWS_PER_BLOCK):
            block = X[start : start + _ROWS_PER_BLOCK]
            squares, products = np.vecdot(block, block)[:, None] + lengths, 2 * (block @ self.rows_.T)
            at_least, at_most = (1 - slack) * squares - products, (1 + slack) * squares - products
            near = at_least <= _NEAR_TIE * at_most.min(axis=1, keepdims=True)
            clear = near.sum(axis=1) == 1
            votes[start + np.flatnonzero(clear), self.codes_[near[clear].argmax(axis=1)]] = 1
            _vote(block, np.flatnonzero(~clear), self.rows_, self.codes_, at_least, votes[start:])
        return votes


@compiled
def _vote(
    queries: Floats, unclear: Indices, rows: Floats, codes: Indices, at_least: Floats, votes: Floats
) -> None:
    distances = np.empty(len(rows) + 1)
    voters = np.zeros(len(rows) + 1, np.int64)
    for query in unclear:
        distances[0], listed = np.inf, 1
        for row in range(len(rows)):
            reach = distances[0] * _NEAR_TIE
            if at_least[query, row] > reach:
                continue
            distance = 0.0
            for column in range(rows.shape[1]):
                distance += (queries[query, column] - rows[row, column]) ** 2
            if distance > reach:
                continue
            place = listed
            while place > 0 and distance < distances[place - 1]:
                distances[place], voters[place] = distances[place - 1], voters[place - 1]
                place -= 1
            distances[place], voters[place] = distance, codes[row]
            listed += distances[listed] == distances[0]
        for place in range(listed):
            votes[query, voters[place]] += distances[place] <= distances[0] * _NEAR_TIE


@compiled
def _elect(votes: Floats, state: Stream) -> Indices:
    winners = np.zeros(len(votes), np.int64)
    for row in range(len(votes)):
        lead, tied = 0.0, 1
        for code, count in enumerate(votes[row]):
            if count > lead:
                winners[row], lead, tied = code, count, 1
            elif count == lead:
                tied += 1
                if tied * draw(state) < 1:
                    winners[row] = code
    return winners
