"""``sigFeature::svmrfeFeatureRanking``, on the Gram matrix."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from widebench.compat.smo import MAX_ITERATIONS, Kernel, one_against_one, solve_within, workspace
from widebench.errors import InputError
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.compiled import helper, inlined, uncounted
from widebench.numerics.inputs import check_count, check_positive, labelled_matrix
from widebench.numerics.lanes import (
    WIDTH,
    aligned_zeros,
    if_above,
    largest,
    load,
    load_run,
    multiply_add,
    padded,
    spread,
    store,
    total,
)
from widebench.numerics.threads import one_thread
from widebench.selection.svmrfe_shares import rank_by_shares

_RIDGE = 1e-8
_ROUNDING = 1e-12
_RUN = 32
# Work is counted in the solver's iterations times the rows: some 10⁹ to the second.
_WORK_BETWEEN_PAUSES = 2 * 10**8  # Ctrl-C acts only outside compiled code
_WORK_IF_UNSCALED = 5 * 10**9
_HURRIED_ITERATIONS_PER_ROW = 10
_UNSCALED = 30.0  # a root mean square that standardised or logged values do not reach


class SVMRFE(SelectorMixin, BaseEstimator):
    """Recursive feature elimination with a linear SVM, by default one feature a step.

    Each step solves the SVM afresh, as R does, and drops the feature of least squared weight, the earliest on
    a tie. With more than two classes the squares are summed over the one-against-one machines.

    Parameters
    ----------
    n_features_to_select : int or None, default=None
        How many features to keep, at most; None keeps as many as there are training rows.
    C : float, default=10
        The SVM's cost. Columns are not scaled. On large values, as raw counts, the solver barely converges:
        ``fit`` then warns at once, and after some seconds' work warns again and cuts each SVM short.
    step : 1 or float, default=1
        Below 1, the share of the remaining features that each step drops. That is far quicker, and stops at
        the kept features, which all get rank 1.

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        Every feature's own rank; 1 is the last to be dropped.
    support_ : ndarray of shape (n_features,)
        Whether each feature is kept.

    References
    ----------
    Guyon, Weston, Barnhill and Vapnik (2002). Gene selection for cancer classification using support vector
    machines. Machine Learning 46, 389-422.

    Examples
    --------
    >>> X = [[0.1, -1.0, 0.0], [0.0, -2.0, -0.5], [0.1, 1.0, 0.5], [0.0, 2.0, 1.0]]
    >>> SVMRFE(n_features_to_select=1).fit(X, [0, 0, 1, 1]).ranking_.tolist()
    [3, 1, 2]
    """

    def __init__(self, n_features_to_select: int | None = None, C: float = 10.0, step: float = 1) -> None:
        self.n_features_to_select = n_features_to_select
        self.C = C
        self.step = step

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Rank the columns of ``X`` (n_samples, n_features) for the classes ``y`` (n_samples,)."""
        check_count("n_features_to_select", self.n_features_to_select, optional=True)
        check_positive("C", self.C)
        check_positive("step", self.step)
        if self.step > 1:
            raise InputError(f"step must be 1, or a share below 1; got {self.step!r}.")
        matrix, _, codes = labelled_matrix(self, X, y)
        kept, allowed = self.n_features_to_select or len(matrix), np.inf
        if (size := np.linalg.norm(matrix) / np.sqrt(matrix.size)) > _UNSCALED:
            allowed = _WORK_IF_UNSCALED
            warnings.warn(
                f"SVMRFE does not scale its input, whose values are about {size:.3g} in size. The largest "
                "features will decide the ranking, and slowly. Standardise first; log any counts.",
                stacklevel=2,
            )
        with one_thread():
            if self.step < 1:
                self.ranking_ = rank_by_shares(matrix, codes, float(self.C), self.step, kept)
            else:
                self.ranking_ = _rank(matrix, one_against_one(codes)[1], float(self.C), allowed)
        self.support_ = self.ranking_ <= kept
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _rank(X: Floats, signs: Floats, cost: float, allowed: float) -> Indices:
    n, p = X.shape
    columns = aligned_zeros((p, padded(n)))
    columns[:, :n] = X.T
    ranking, survivors = np.ones(p, np.int64), np.arange(p)
    limit, scratch = MAX_ITERATIONS, (*workspace(n), *aligned_zeros((2, len(signs), padded(n))))
    while len(survivors) > 1:
        # Starting afresh now and then keeps the searches short, and rounding out of the Gram matrix.
        steps = max(len(survivors) // 4, 1)
        gram = np.matmul(columns.T, columns, out=aligned_zeros((padded(n), padded(n))))
        root, lengths = _sensitivity(columns, gram)
        state = _start(columns, gram, len(lengths), len(signs))
        dropped, done, spent = np.empty(steps, np.int64), 0, len(columns)
        while done < steps:
            more, spent, work = _eliminate(
                columns, gram, root, lengths, signs, cost, limit, *state, *scratch, spent, dropped[done:]
            )
            done, allowed = done + more, allowed - work
            if allowed < 0 and limit == MAX_ITERATIONS:
                limit = _HURRIED_ITERATIONS_PER_ROW * n
                warnings.warn(
                    "SVMRFE cuts its SVMs short on unscaled values. The ranking is rough, and not R's.",
                    ConvergenceWarning,
                    stacklevel=3,
                )
        ranking[survivors[dropped]] = len(survivors) - np.arange(steps)
        survivors = np.delete(survivors, dropped)
        columns[: len(survivors)] = np.delete(columns, dropped, axis=0)
        columns = columns[: len(survivors)]
    return ranking


def _sensitivity(columns: Floats, gram: Floats) -> tuple[Floats, Floats]:
    """``root`` and ``lengths`` such that ``abs(columns @ change) <= lengths * norm(root @ change)``.

    By Cauchy and Schwarz any invertible root will do. That of the Gram matrix is blind to the changes that
    move no weight, which are large when rows depend on each other, as SMOTE's do.
    """
    root = np.linalg.cholesky(gram + _RIDGE * (gram.trace() or 1) * np.eye(len(gram)))
    whitened = columns @ np.linalg.inv(root).T
    lengths = np.zeros(padded(len(columns), _RUN))
    lengths[: len(columns)] = np.sqrt(np.vecdot(whitened, whitened)) * (1 + _RIDGE)
    return root.T.copy(), lengths


def _start(
    columns: Floats, gram: Floats, length: int, n_pairs: int
) -> tuple[Kernel, Floats, Floats, Floats, float]:
    """What `_eliminate` keeps between its calls."""
    diagonal = aligned_zeros((columns.shape[1],))
    _add_squares(columns, diagonal)
    known = np.full(length, np.inf)  # weights at known_beta; infinite once dropped
    known[: len(columns)] = 0
    allowance = _ROUNDING * np.sqrt(diagonal.sum())
    return gram.astype(np.float32), diagonal, known, np.zeros((n_pairs, len(gram))), allowance


@uncounted
def _add_squares(columns: Floats, diagonal: Floats) -> None:
    """Not BLAS's, so that duplicated rows tie exactly."""
    for column in range(len(columns)):
        for row in range(len(diagonal)):
            diagonal[row] += columns[column, row] ** 2


@uncounted
def _eliminate(
    columns: Floats,
    gram: Floats,
    root: Floats,
    lengths: Floats,
    signs: Floats,
    cost: float,
    limit: int,
    kernel: Kernel,
    diagonal: Floats,
    known: Floats,
    known_beta: Floats,
    allowance: float,
    solver: Floats,
    order: Indices,
    beta: Floats,
    changes: Floats,
    spent: int,
    dropped: Indices,
) -> tuple[int, int, int]:
    """Fill ``dropped`` with the next features to go, as rows of ``columns`` (p, padded n), until a pause.

    Gives their number, the weights computed since the last full pass, and the work done.

    A weight moves by at most its length times the drift of the SVM's coefficients. So after one full
    pass, the following steps need only the few weights that could have become the least.
    """
    (p, size), work = columns.shape, 0
    for step in range(len(dropped)):
        if work > _WORK_BETWEEN_PAUSES:
            return step, spent, work
        extent = 0.0
        for pair in range(len(signs)):
            work += size * solve_within(kernel, diagonal, signs[pair], cost, limit, solver, order)[1]
            sizes = spread(0.0)
            for at in range(0, size, WIDTH):
                found = load(solver, at)
                store(beta, pair * size + at, found)
                if spent >= p:
                    store(known_beta, pair * size + at, found)
                store(changes, pair * size + at, found - load(known_beta, pair * size + at))
                sizes = sizes + if_above(found, spread(0.0), found, -1.0 * found)
            extent += total(sizes)
        if spent >= p:
            spent = 0
            for column in range(p):
                if known[column] < np.inf:
                    known[column] = _weight(columns, column, beta)
        drift = _drift(root, changes) + allowance * extent

        weakest, weighed = _weakest(columns, beta, known, lengths, drift)
        dropped[step], known[weakest], spent = weakest, np.inf, spent + weighed
        _subtract_outer(columns[weakest], gram, kernel, diagonal)
    return len(dropped), spent, work


@helper
def _weakest(columns: Floats, beta: Floats, known: Floats, lengths: Floats, drift: float) -> tuple[int, int]:
    """The column of least weight, and how many had to be weighed to find it."""
    weakest, least, weighed = 0, np.inf, 0
    for start in range(0, len(known), _RUN):
        if -largest(load_run(lengths, start, _RUN) * drift - load_run(known, start, _RUN)) < least:
            for column in range(start, start + _RUN):
                if known[column] - lengths[column] * drift < least:
                    weighed += 1
                    weight = _weight(columns, column, beta)
                    if weight < least:
                        weakest, least = column, weight
    return weakest, weighed


@helper
def _subtract_outer(column: Floats, gram: Floats, kernel: Kernel, diagonal: Floats) -> None:
    size = len(column)
    for row in range(size):
        diagonal[row] -= column[row] * column[row]
        for at in range(0, size, WIDTH):
            entries = load(gram, row * size + at) - column[row] * load(column, at)
            store(gram, row * size + at, entries)
            store(kernel, row * size + at, entries)


@inlined
def _drift(root: Floats, changes: Floats) -> float:
    squares = 0.0
    for row in range(len(root)):
        squares += _squared_weight(root, row, changes, row - row % WIDTH)  # root is upper triangular
    return np.sqrt(squares)


@inlined
def _weight(columns: Floats, column: int, beta: Floats) -> float:
    return np.sqrt(_squared_weight(columns, column, beta, 0))


@inlined
def _squared_weight(columns: Floats, column: int, beta: Floats, start: int) -> float:
    size, squares = columns.shape[1], 0.0
    for pair in range(len(beta)):
        products = spread(0.0)
        for at in range(start, size, WIDTH):
            products = multiply_add(load(columns, column * size + at), load(beta, pair * size + at), products)
        squares += total(products) ** 2
    return squares
