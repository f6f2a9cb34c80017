"""One fold on its way through a pipeline: standardise, resample, reduce, resample, classify."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from widebench.data.task import Task
from widebench.errors import NoiseWarning
from widebench.evaluation.protocol import Protocol, Split, stage_seed
from widebench.methods import NONE, Setup, build
from widebench.preprocessing.standardiser import Standardiser
from widebench.r import RWarning

# What a method raises on input that it cannot handle. R's errors are runtime errors.
METHOD_FAILURES = (ValueError, ArithmeticError, RuntimeError)


@contextmanager
def kept_r_warnings() -> Iterator[list[str]]:
    """Collect R's distinct warnings for the report. A worker would print them again for every fold."""
    messages: list[str] = []
    with warnings.catch_warnings():
        show = warnings.showwarning

        def keep(message: Any, category: type[Warning], *place: Any) -> None:
            if category is not RWarning:
                show(message, category, *place)
            elif str(message) not in messages:
                messages.append(str(message))

        warnings.simplefilter("always", RWarning)
        warnings.showwarning = keep  # type: ignore[assignment]
        yield messages


@dataclass(frozen=True)
class Fold:
    """A fold's matrices between two stages. It holds no test label, so no stage can see one."""

    X_train: NDArray[np.float64]
    y_train: NDArray[np.int64]
    X_test: NDArray[np.float64]


@dataclass(frozen=True)
class Stages:
    """The stages of one fold in one engine. Each draws its seed from its place in the pipeline."""

    task: Task
    protocol: Protocol
    split: Split
    engine: str

    def seed(self, stage: str) -> int:
        """The seed of a stage, which is named as the field of ``Configuration``."""
        return stage_seed(self.protocol.seed, self.task, self.split.repeat, self.split.fold, stage)

    def estimator(self, id: str, stage: str, data: Fold) -> Any:
        """The unfitted estimator of a stage."""
        n_rows, n_features = data.X_train.shape
        setup = Setup(n_rows, n_features, self.protocol.width, self.protocol.variant, self.seed(stage))
        return build(id, self.engine, setup)

    def standardise(self) -> Fold:
        train = self.task.X[self.split.train]
        scaler = Standardiser().fit(train)
        test = scaler.transform(self.task.X[self.split.test])
        return Fold(scaler.transform(train), self.task.y[self.split.train], test)

    def resample(self, id: str, stage: str, data: Fold) -> Fold:
        if id == NONE:
            return data
        X, y = self.estimator(id, stage, data).fit_resample(data.X_train, data.y_train)
        return replace(data, X_train=X, y_train=y)

    def reduce(self, id: str, data: Fold) -> tuple[Fold, Any]:
        """The reduced fold, and the fitted reducer (None for ``none``)."""
        if id == NONE:
            return data, None
        reducer = self.estimator(id, "reducer", data)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NoiseWarning)  # the report names these methods once
            X_train = reducer.fit_transform(data.X_train, data.y_train)
        return Fold(X_train, data.y_train, reducer.transform(data.X_test)), reducer

    def classify(self, id: str, data: Fold) -> NDArray[np.int64]:
        return self.estimator(id, "classifier", data).fit(data.X_train, data.y_train).predict(data.X_test)
