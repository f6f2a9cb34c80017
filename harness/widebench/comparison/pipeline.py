"""One configuration, fitted on all of a table's samples, and applied to new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from widebench.data.readers import NewSamples, Table, TableSource, read_samples
from widebench.data.task import Task
from widebench.evaluation.protocol import Configuration, Protocol, Split
from widebench.evaluation.stages import Fold, Stages
from widebench.preprocessing.standardiser import Standardiser

UNDECIDED = "undecided"


class Columns:
    """All that is left to do once a selector has chosen."""

    columns_: NDArray[np.intp]

    def transform(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        return X.take(self.columns_, axis=1)


@dataclass(frozen=True)
class Detector:
    """The fitted steps that tell one class from the rest: transformers, then a classifier."""

    positive: str
    steps: Sequence[Any]

    def detects(self, X: NDArray[np.float64]) -> NDArray[np.bool_]:
        for step in self.steps[:-1]:
            X = step.transform(X)
        return self.steps[-1].predict(X) == 1


@dataclass(frozen=True)
class FittedPipeline:
    """The best pipeline of a comparison, fitted on every sample of one table.

    Attributes
    ----------
    table : str
        The name of that table.
    configuration : Configuration
    feature_names : list of str
        What a new table must hold, in any order.
    classes : list of str
    """

    table: str
    configuration: Configuration
    feature_names: list[str]
    classes: list[str]
    detectors: Sequence[Detector]

    def predict(self, source: TableSource | NewSamples) -> pd.DataFrame:
        """The columns ``sample`` and ``prediction``, for the samples of a file or a DataFrame.

        Where each class was set against the rest, a column ``is_<class>`` holds each task's answer, and
        the prediction is ``undecided`` unless exactly one class claims the sample.
        """
        samples = source if isinstance(source, NewSamples) else read_samples(source, self.feature_names)
        claims = {detector.positive: detector.detects(samples.X) for detector in self.detectors}
        frame = pd.DataFrame({"sample": samples.sample_ids})
        if len(claims) == 1:
            ((positive, claimed),) = claims.items()
            others = [name for name in self.classes if name != positive]
            negative = others[0] if len(others) == 1 else f"not {positive}"
            return frame.assign(prediction=np.where(claimed, positive, negative))
        votes = np.column_stack(list(claims.values()))
        claimant = np.array(list(claims))[votes.argmax(axis=1)]
        return frame.assign(
            prediction=np.where(votes.sum(axis=1) == 1, claimant, UNDECIDED),
            **{f"is_{name}": claimed.astype(int) for name, claimed in claims.items()},
        )


def fit_pipeline(
    table: Table, configuration: Configuration, protocol: Protocol, positive: str | None = None
) -> FittedPipeline:
    with threadpool_limits(1):
        detectors = [
            Detector(name, _fit_steps(task, configuration, protocol))
            for name, task in zip(table.positives(positive), table.binary_tasks(positive), strict=True)
        ]
    return FittedPipeline(table.name, configuration, table.feature_names, list(table.class_counts), detectors)


def _fit_steps(task: Task, configuration: Configuration, protocol: Protocol) -> list[Any]:
    """The stages of cross-validation, on a split whose training rows are all the rows."""
    rows = np.arange(len(task.y))
    stages = Stages(task, protocol, Split(repeat=-1, fold=0, train=rows, test=rows[:1]), "native")
    scaler = Standardiser().fit(task.X)
    X = scaler.transform(task.X)
    data = stages.resample(configuration.resample_before, "resample_before", Fold(X, task.y, X[:1]))
    data, reducer = stages.reduce(configuration.reducer, data)
    data = stages.resample(configuration.resample_after, "resample_after", data)
    classifier = stages.estimator(configuration.classifier, "classifier", data).fit(
        data.X_train, data.y_train
    )
    if hasattr(reducer, "get_support"):
        # Selectors differ in the order of their output, which a row of column numbers reveals.
        kept = reducer.transform(np.arange(X.shape[1], dtype=float)[None])[0]
        reducer = Columns()
        reducer.columns_ = kept.astype(np.intp)
    return [step for step in (scaler, reducer, classifier) if step is not None]
