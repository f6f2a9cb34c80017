"""The stratified 80/20 split."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from widebench.errors import InputError

Split = tuple[NDArray[np.intp], NDArray[np.intp]]

_ROWS_PER_HELD_OUT = 5


def holdout(y: NDArray[np.integer], rng: np.random.Generator) -> Split:
    """Training rows, and the fifth (rounded up) that is held out.

    Every class keeps a training row, so a class with one member is never held out. scikit-learn's
    stratified splitters refuse such classes, and Arrhythmia has four.
    """
    shuffled = rng.permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    eligible = by_class[np.bincount(y)[y[by_class]] > 1]
    if len(eligible) == 0:
        raise InputError("no row can be held out to score subsets on, as every class has only 1 sample")
    count = min(ceil(len(y) / _ROWS_PER_HELD_OUT), len(eligible) // 2)
    # Evenly spaced, and at least two apart, along the rows in class order.
    places = (np.arange(count) * len(eligible) + rng.integers(len(eligible))) // count
    held_out = np.sort(eligible[places])
    return np.setdiff1d(np.arange(len(y)), held_out), held_out
