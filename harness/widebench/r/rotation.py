"""A shortcut for R's reducers on wide data: turn a fold's rows into few columns, then call R unchanged."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from widebench.compat.rng import Seed, integer_seed
from widebench.numerics.arrays import Floats
from widebench.r.reducers import out_of_sample

# The methods that do not care how the feature axes are turned.
ROTATABLE = ("pca", "lpe", "pflpp", "lfda", "mmc", "save", "slpe", "mds", "mmds", "lle", "lea", "sne")


def gains(train: Floats, test: Floats, spare: int) -> bool:
    """Whether the rows have fewer columns once they are rotated."""
    return 1 + len(train) + len(test) + spare < train.shape[1]


def rotate(train: Floats, test: Floats, spare: int, random_state: Seed = 0) -> tuple[Floats, Floats]:
    """The same rows in a random basis of their joint span and ``spare`` more dimensions.

    Lengths, distances and angles are kept. So is the direction (1, ..., 1), and with it the correlation of
    two rows, from which PFLPP builds its graph. Rows that have too few columns to gain come back as they are.
    """
    if not gains(train, test, spare):
        return train, test
    rows = np.vstack([np.ones(train.shape[1]), train, test])
    coordinates = np.linalg.qr(rows.T, mode="r").T
    frame = np.random.default_rng(integer_seed(random_state)).normal(size=(len(rows) + spare, len(rows)))
    frame[:, 0] = 1
    turned = coordinates @ np.linalg.qr(frame).Q.T
    # An oversampled row must stay an exact copy, as R's neighbour graphs keep exact ties.
    first: dict[bytes, int] = {}
    turned = turned[[first.setdefault(row.tobytes(), number) for number, row in enumerate(rows)]]
    return turned[1 : len(train) + 1], turned[len(train) + 1 :]


class Rotated(BaseEstimator):
    """An `RReducer` on the rotated rows of one fold. The rotation sees the test rows, but no label.

    It gives what R gives at full width, up to each column's sign, if the method does not care how the feature
    axes are turned. The columns that R leaves arbitrary come out arbitrary in another way.

    Parameters
    ----------
    reducer : RReducer
    fit_in_full : bool
        Fit on the columns as they are, and rotate only to place the test rows: for NPE, whose embedding
        depends on the axes.

    Attributes
    ----------
    rotated_ : bool
        False if the fold was too narrow to gain, and R got it as it is.
    """

    def __init__(self, reducer: Any, fit_in_full: bool = False) -> None:
        self.reducer = reducer
        self.fit_in_full = fit_in_full

    def transform_fold(self, X: Floats, y: NDArray[Any], X_test: Floats) -> tuple[Floats, Floats]:
        """The embeddings of the training rows `X` and of `X_test`."""
        reducer = clone(self.reducer)
        # A method fitted at full width needs room for its columns in which the training rows do not vary.
        train, test = rotate(X, X_test, max(len(X), reducer.n_components), reducer.random_state)
        self.rotated_ = train is not X
        if self.fit_in_full:
            embedding = reducer.fit_transform(X, y)
            return embedding, out_of_sample(train, embedding, test)
        return reducer.fit_transform(train, y), reducer.transform(test)
