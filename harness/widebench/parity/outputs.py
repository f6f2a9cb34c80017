"""What an estimator of any kind gives on a fold, in one form."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from widebench.errors import NoiseWarning
from widebench.evaluation.stages import Fold
from widebench.numerics.arrays import Floats, Indices
from widebench.runner.unit import Json

REFUSED, CRASHED, TIMED_OUT, ABSENT = "refused", "crashed", "timed out", "absent"
_ARRAYS = ("train", "test", "labels", "ranks")


@dataclass(frozen=True, eq=False)
class Output:
    """One side of a trial.

    Attributes
    ----------
    train, test : ndarray, optional
        The reduced rows. A resampler has ``train`` alone.
    labels : ndarray, optional
        A classifier's predictions, or the classes of the resampled rows.
    ranks : ndarray of shape (n_features,), optional
        A selector's rank of each feature, 0 for one that it does not rank.
    downstream : dict
        The predictions of each classifier that follows.
    failure, error : str
        How it came that there is no output, and the message.
    """

    train: Floats | None = None
    test: Floats | None = None
    labels: Indices | None = None
    ranks: Indices | None = None
    downstream: dict[str, Indices] = field(default_factory=dict)
    seconds: float = np.nan
    implementation: str = ""
    r_warning: str = ""
    failure: str = ""
    error: str = ""

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        fields = {name: stored[name] for name in cls.__dataclass_fields__ if name in stored}
        fields |= {name: np.array(stored[name]) for name in _ARRAYS if stored[name] is not None}
        fields["downstream"] = {id: np.array(labels) for id, labels in stored["downstream"].items()}
        return cls(**fields)

    def passed_on(self, data: Fold) -> Fold:
        """The next stage's input, after a reducer or resampler gave this on ``data``."""
        return Fold(
            data.X_train if self.train is None else self.train,
            data.y_train if self.labels is None else self.labels,
            data.X_test if self.test is None else self.test,
        )


def observe(estimator: Any, data: Fold) -> Output:
    """Fit a resampler, classifier or transformer to a fold's training rows, and apply it."""
    # Copies, as a port that works in place must not change what the next one gets.
    X_train, y_train, X_test = data.X_train.copy(), data.y_train.copy(), data.X_test.copy()
    if hasattr(estimator, "fit_resample"):
        rows, labels = estimator.fit_resample(X_train, y_train)
        return Output(train=_finite(rows), labels=np.asarray(labels, np.intp))
    if isinstance(estimator, BaseEstimator) and is_classifier(estimator):
        return Output(labels=np.asarray(estimator.fit(X_train, y_train).predict(X_test), np.intp))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NoiseWarning)
        train = _finite(estimator.fit_transform(X_train, y_train))
    return Output(
        train,
        _finite(estimator.transform(X_test)),
        ranks=_ranks(estimator, X_train.shape[1]),
        implementation=getattr(estimator, "implementation_", ""),
    )


def _finite(values: Any) -> Floats:
    matrix = np.asarray(values, float)
    if not np.isfinite(matrix).all():
        raise ValueError("The output holds NaN or infinite values.")
    return matrix.reshape(len(matrix), -1)


def _ranks(selector: Any, n_features: int) -> Indices | None:
    if hasattr(selector, "ranking_"):
        return np.asarray(selector.ranking_)
    if not hasattr(selector, "selected_"):
        return None
    ranks = np.zeros(n_features, np.intp)
    ranks[selector.selected_] = 1 + np.arange(len(selector.selected_))
    return ranks
