"""One step on one fold: fit it on the training rows, and pass on what it gives."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from widebench import r
from widebench.errors import FewerColumnsWarning, InputError, NoiseWarning, StepError
from widebench.evaluation.prediction import Prediction
from widebench.evaluation.steps import STANDARDISE, Step
from widebench.methods import Setup
from widebench.numerics.arrays import Floats, Indices

_LEAST_COVARIATE_VARIANCE = 4.0


@dataclass(frozen=True)
class Fold:
    """A fold's matrices between two steps. It holds no test label, so no step can see one.

    Any covariates are the last columns.
    """

    X_train: NDArray[np.float64]
    y_train: NDArray[np.int64]
    X_test: NDArray[np.float64]
    n_covariates: int = 0

    @property
    def n_features(self) -> int:
        return self.X_train.shape[1] - self.n_covariates


@dataclass(frozen=True)
class FittedStep:
    """A step and what came of it on one fold.

    Attributes
    ----------
    output : Fold
        The next step's input.
    prediction : Prediction, optional
        A classifier's, for the test rows.
    columns : ndarray, optional
        For a selector: the columns of its input that its output consists of.
    seconds : float
        CPU time.
    error : str
        Why the method could not handle this fold, if so. ``may_pass`` if it might on another try.
    covariate_weight : float
        For a classifier: what its standardised covariates were multiplied by.
    """

    step: Step
    estimator: Any
    output: Fold
    prediction: Prediction | None = None
    columns: Indices | None = None
    seconds: float = 0.0
    r_warnings: tuple[str, ...] = ()
    error: str = ""
    may_pass: bool = False
    covariate_weight: float = 1.0


def fit_step(step: Step, setup: Setup, data: Fold, n_classes: int, with_scores: bool = False) -> FittedStep:
    """Raises whatever the step raises."""
    if not data.n_covariates:
        return _fit_step(step, setup, data, n_classes, with_scores)
    cut = data.n_features
    (train, train_beside), (test, test_beside) = (np.hsplit(X, [cut]) for X in (data.X_train, data.X_test))
    if step.kind == "classifier":
        # Together they vary as much as all the features, so that no penalty and no distance drowns them.
        weight = float(np.sqrt(max(train.var(axis=0).sum() / data.n_covariates, _LEAST_COVARIATE_VARIANCE)))
        train, test = np.hstack([train, weight * train_beside]), np.hstack([test, weight * test_beside])
        fitted = _fit_step(step, setup, replace(data, X_train=train, X_test=test), n_classes, with_scores)
        return replace(fitted, covariate_weight=weight)
    if step.kind == "resampler" or step.place == STANDARDISE.place:
        fitted = _fit_step(step, setup, data, n_classes, with_scores)
        return replace(fitted, output=replace(fitted.output, n_covariates=data.n_covariates))
    fitted = _fit_step(step, setup, Fold(train.copy(), data.y_train, test.copy()), n_classes, with_scores)
    train, test = (
        np.hstack([fitted.output.X_train, train_beside]),
        np.hstack([fitted.output.X_test, test_beside]),
    )
    return replace(fitted, output=replace(data, X_train=train, X_test=test))


def _fit_step(step: Step, setup: Setup, data: Fold, n_classes: int, with_scores: bool) -> FittedStep:
    clock = r.seconds_used if step.in_r else time.process_time
    started, estimator = clock(), step.make(setup)
    # A user's step gets copies, as other pipelines share its input.
    given = Fold(data.X_train.copy(), data.y_train.copy(), data.X_test.copy()) if step.own else data
    fitted = FittedStep(step, estimator, data)
    with global_seed(setup.seed) if step.own else nullcontext(), warnings.catch_warnings():
        warnings.simplefilter("ignore", NoiseWarning)  # the report names these methods once
        if not step.own:  # its width is a limit that the run sets
            warnings.simplefilter("ignore", FewerColumnsWarning)
        if step.kind == "classifier":
            estimator.fit(given.X_train, given.y_train)
            prediction = Prediction.of(estimator, given.X_test, n_classes, with_scores)
            fitted = replace(fitted, prediction=prediction)
        elif step.kind == "resampler":
            fitted = replace(fitted, output=_resampled(estimator, given, data))
        else:
            output = _transformed(estimator, given, data, must_be_finite=step.kind == "reducer")
            fitted = replace(fitted, output=output, columns=_kept_columns(estimator, data, output))
    return replace(fitted, seconds=clock() - started)


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Code that draws from NumPy's global generator repeats too, whichever worker runs it."""
    outer = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(outer)


def _resampled(resampler: Any, given: Fold, data: Fold) -> Fold:
    X, y = resampler.fit_resample(given.X_train, given.y_train)
    X, y = as_matrix(X, len(y), "resampled rows"), np.asarray(y, np.int64)
    if X.shape[1] != data.X_train.shape[1]:
        raise StepError(f"A resampler must keep the {data.X_train.shape[1]} columns, not give {X.shape[1]}.")
    if len(np.unique(y)) < 2:
        raise InputError("The resampler left fewer than two classes.")
    return Fold(X, y, data.X_test)


def _transformed(transformer: Any, given: Fold, data: Fold, must_be_finite: bool) -> Fold:
    if hasattr(transformer, "transform_fold"):  # it needs the test rows while it fits
        train, test = transformer.transform_fold(given.X_train, given.y_train, given.X_test)
    elif hasattr(transformer, "fit_transform"):
        train = transformer.fit_transform(given.X_train, given.y_train)
        test = transformer.transform(given.X_test)
    else:
        transformer.fit(given.X_train, given.y_train)
        train, test = transformer.transform(data.X_train.copy()), transformer.transform(given.X_test)
    train, test = (
        as_matrix(train, len(data.X_train), "training rows"),
        as_matrix(test, len(data.X_test), "test rows"),
    )
    if train.shape[1] != test.shape[1]:
        raise StepError(f"It gave {train.shape[1]} columns for training rows, {test.shape[1]} for test rows.")
    if train.shape[1] == 0:
        raise InputError("The reducer kept no column.")
    if must_be_finite and not (np.isfinite(train).all() and np.isfinite(test).all()):
        raise InputError("The reducer's output holds NaN or infinite values.")
    return Fold(train, data.y_train, test)


def as_matrix(values: Any, n_rows: int, what: str) -> Floats:
    matrix = np.asarray(values.toarray() if issparse(values) else values, np.float64)
    if matrix.ndim == 1:  # R drops a dimension of one
        matrix = matrix[None] if n_rows == 1 else matrix[:, None]
    if matrix.ndim != 2 or len(matrix) != n_rows:
        raise StepError(f"It must give a matrix for the {n_rows} {what}, not one of shape {matrix.shape}.")
    return matrix


def _kept_columns(transformer: Any, data: Fold, output: Fold) -> Indices | None:
    """What a selector says that it kept, if its output is indeed those columns."""
    claims = [np.asarray(getattr(transformer, "selected_", ()))]
    if hasattr(transformer, "get_support"):
        claims.append(np.flatnonzero(transformer.get_support()))
    for columns in claims:
        usable = columns.dtype.kind == "i" and np.isin(columns, np.arange(data.X_test.shape[1])).all()
        if usable and np.array_equal(data.X_test[:, columns], output.X_test):
            return columns
    return None
