"""A shortcut for R's SVM-RFE: let the port rank the features, and have R repeat some of its steps.

A step depends only on the features that survive, so R can take any one of them without those before it.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta
from sklearn.base import BaseEstimator, clone

from widebench.compat.rng import Seed, integer_seed
from widebench.errors import InputError
from widebench.numerics.arrays import Floats, Indices, Mask
from widebench.r.packages import PACKAGES
from widebench.r.session import call

CONFIDENCE = 0.95
_RERUNS = 20
_DISTURBANCE = 1e-13


class Audit(NamedTuple):
    """Of the ``steps`` that R took, it dropped another feature than the port in ``differing + unstable``.

    In the ``unstable`` ones R does not repeat its own choice once its input is permuted and rounded anew.
    """

    steps: int
    differing: int
    unstable: int

    @classmethod
    def total(cls, audits: Iterable[Iterable[int]]) -> Self:
        return cls(*map(sum, zip((0, 0, 0), *audits, strict=True)))

    @property
    def bound(self) -> float:
        """The most that the share of differing steps can be, by Clopper and Pearson, unstable ones included.

        Over several rankings with equally many steps drawn from each, it bounds their mean share.
        """
        other = self.differing + self.unstable
        return 1.0 if other == self.steps else float(beta.ppf(CONFIDENCE, other + 1, self.steps - other))

    def __str__(self) -> str:
        same = self.steps - self.differing - self.unstable
        excused = f" In {self.unstable} of the others R does not repeat itself." if self.unstable else ""
        return (
            f"R dropped the same feature as the port in {same} of {self.steps} steps drawn at random."
            f"{excused} With {CONFIDENCE:.0%} confidence, at most {self.bound:.2%} of all the steps differ."
        )


def audit(X: Floats, y: NDArray[Any], ranking: Indices, steps: int, random_state: Seed = 0) -> Audit:
    """Have ``e1071::svm`` take ``steps`` random steps of a ranking of `X`'s columns, in which 1 is best."""
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        raise InputError(f"SVM-RFE in R takes two classes, but y has {len(classes)}.")
    generator = np.random.default_rng(integer_seed(random_state))
    sizes = 2 + generator.permutation(X.shape[1] - 1)[:steps]
    differing = unstable = 0
    for size in sizes:
        surviving = ranking <= size
        dropped = weakest_feature(X[:, surviving], codes)
        if ranking[surviving][dropped] != size:
            repeats = _repeats(X[:, surviving], codes, dropped, generator)
            differing, unstable = differing + repeats, unstable + (not repeats)
    return Audit(len(sizes), differing, unstable)


def weakest_feature(X: Floats, codes: Indices) -> int:
    """One step in R: the column that SVM-RFE drops next."""
    return int(call("weakest_feature", X, codes, packages=PACKAGES["svmrfe"])[0]) - 1


def _repeats(X: Floats, codes: Indices, dropped: int, generator: np.random.Generator) -> bool:
    for _ in range(_RERUNS):
        order = generator.permutation(X.shape[1])
        # By column, so that oversampled rows stay exact copies.
        disturbed = X * (1 + _DISTURBANCE * generator.normal(size=X.shape[1]))
        if order[weakest_feature(disturbed[:, order], codes)] != dropped:
            return False
    return True


class Audited(BaseEstimator):
    """A port of SVM-RFE, with some of its steps repeated in R. The ranking is the port's, not R's.

    Parameters
    ----------
    port : estimator
        It must have ``ranking_`` and ``get_support`` once fitted.
    steps : int
        How many steps to draw.
    random_state : int, RandomState or None

    Attributes
    ----------
    audit_ : Audit
    ranking_ : ndarray of shape (n_features,)
    """

    def __init__(self, port: Any, steps: int, random_state: Seed = None) -> None:
        self.port = port
        self.steps = steps
        self.random_state = random_state

    def fit(self, X: Floats, y: NDArray[Any]) -> Self:
        self.port_ = clone(self.port).fit(X, y)
        self.ranking_ = self.port_.ranking_
        self.audit_ = audit(X, y, self.ranking_, self.steps, self.random_state)
        return self

    def get_support(self) -> Mask:
        return np.asarray(self.port_.get_support())

    def transform(self, X: Floats) -> Floats:
        return X[:, self.get_support()]
