"""The rows on which a user's estimator is fitted and applied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from widebench.data.microarrays import load_task
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.protocol import MIN_TRAINING_ROWS, Protocol, Split, split
from widebench.gate.evidence import Design
from widebench.gate.trials import Prepared, Trial, prepare
from widebench.numerics.arrays import Indices
from widebench.preprocessing.standardiser import Standardiser

TASKS = ("Colon", "SRBCT_1", "SRBCT_4")
COLUMNS = 200
# Standardised numbers are rounded, so that a recording fits on a machine that sums in another order.
_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Rows:
    """A table and its target as the user gave them, but with codes from 0 if the target holds classes."""

    name: str
    X: Any
    y: Any
    has_classes: bool

    @classmethod
    def bundled(cls) -> list["Rows"]:
        return [cls(name, (task := load_task(name).first_columns(COLUMNS)).X, task.y, True) for name in TASKS]

    @classmethod
    def of(cls, X: Any, y: Any, has_classes: bool | None) -> "Rows":
        """With None, y holds classes if it is text, or if each value is common enough to be split."""
        if not isinstance(X, pd.DataFrame | pd.Series):
            try:
                X = X.toarray() if issparse(X) else np.asarray(X)
            except ValueError:
                raise InputError("X must be a table, but its rows differ in length.") from None
        if X.ndim == 0 or len(X) < 2:
            raise InputError(f"X must be a table with a row for each sample, but has the shape {X.shape}.")
        if y is None:
            if has_classes:
                raise InputError("Give both X and y, or neither.")
            return cls("your data", X, None, False)
        y = np.asarray(y)
        if y.shape[:1] != X.shape[:1]:
            raise InputError(f"y has the shape {y.shape}, which does not fit the {len(X)} rows of X.")
        if has_classes is False or y.size != len(X):
            return cls("your data", X, y, False)
        codes = pd.factorize(y.ravel(), sort=True)[0]
        if has_classes and codes.min() < 0:
            raise InputError(f"y has no class for row {codes.argmin()}.")
        is_common = codes.min() == 0 < codes.max() and np.bincount(codes).min() >= 2 * MIN_TRAINING_ROWS
        if has_classes or is_common or (y.dtype.kind in "OU" and codes.min() == 0):
            return cls("your data", X, codes, True)
        return cls("your data", X, y, False)

    def numbers(self) -> np.ndarray | None:
        """X as a matrix of floats, if it is one."""
        try:
            return np.asarray(self.X, float) if self.X.ndim == 2 else None
        except (TypeError, ValueError):
            return None

    def has_gaps(self) -> bool:
        return (numbers := self.numbers()) is not None and not np.isfinite(numbers).all()

    def task(self) -> Task:
        if (numbers := self.numbers()) is None or not self.has_classes:
            raise InputError("This rule or method needs a table of numbers in X, and classes in y.")
        return Task(self.name, numbers, self.y)

    def splits(self, folds: Any, seed: int) -> list[Split]:
        """The first so many folds of repeated 2-fold cross-validation, or the user's own."""
        if isinstance(folds, Integral):
            strata = self.y if self.has_classes else np.zeros(len(self.X), np.int64)
            task = Task(self.name, np.empty((len(strata), 0)), strata)
            return [split(task, Protocol(seed), *divmod(number, 2)) for number in range(int(folds))]
        rows = np.arange(len(self.X))
        try:
            given = folds.split(self.X, self.y) if hasattr(folds, "get_n_splits") else folds
            found = [Split(*divmod(at, 2), rows[train], rows[test]) for at, (train, test) in enumerate(given)]
        except (TypeError, ValueError, IndexError) as error:
            forms = "a number, a splitter such as KFold(3), or pairs of training and test rows"
            raise InputError(f"folds must be {forms}: {error}") from None
        if not found or not all(each.train.ndim == each.test.ndim == 1 and each.train.size for each in found):
            raise InputError("folds must hold at least one pair of training and test rows.")
        return found

    def folds(self, folds: Any, seed: int, standardise: bool) -> Iterator[tuple[str, tuple[Any, Any, Any]]]:
        """Each fold's name, with its X, y and X_test."""
        X = self.numbers() if standardise else self.X
        if X is None:
            raise InputError("standardise=True needs a table of numbers in X.")
        for number, (_, _, *places) in enumerate(self.splits(folds, seed), 1):
            train, test = (_rows_of(X, each) for each in places)
            if standardise:
                scaler = Standardiser().fit(train)
                train, test = (scaler.transform(each).round(_DECIMALS) + 0.0 for each in (train, test))
            yield f"{self.name}, fold {number}", (train, None if self.y is None else self.y[places[0]], test)


def _rows_of(X: Any, places: Indices) -> Any:
    if isinstance(X, np.ndarray):
        return X[places]
    taken = X.iloc[places]
    is_named = taken.index.is_unique and not pd.api.types.is_integer_dtype(taken.index)
    return taken if is_named else taken.reset_index(drop=True)


@dataclass(frozen=True)
class OwnFolds(Design):
    """The gate's design, on the given splits of each task."""

    splits: Mapping[str, Sequence[Split]] = field(default_factory=dict)

    def spread(self, total: int) -> list[tuple[str, int]]:
        return [(name, number) for name, splits in self.splits.items() for number in range(len(splits))]

    def prepare(self, trial: Trial) -> Prepared:
        given = self.splits[trial.task][trial.number]
        return prepare(trial, self._task(trial), self.seed, self.standardise, given)

    def truth(self, trial: Trial) -> Indices:
        return self._task(trial).y[self.splits[trial.task][trial.number].test]
