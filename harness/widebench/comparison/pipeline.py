"""One configuration, fitted on all of a table's samples, and applied to new ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from widebench.data.readers import NewSamples, Reading, Table, TableSource, read_samples
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.fitting import FittedStep, as_matrix
from widebench.evaluation.protocol import Configuration, Protocol, Split
from widebench.evaluation.stages import Stages
from widebench.evaluation.steps import Pipeline
from widebench.r import RError
from widebench.selection.kept_columns import KeptColumns

UNDECIDED = "undecided"


@dataclass(frozen=True)
class Detector:
    """The fitted steps that tell one class from the rest: transformers, then a classifier."""

    positive: str
    steps: Sequence[Any]

    def detects(self, X: NDArray[np.float64]) -> NDArray[np.bool_]:
        for step in self.steps[:-1]:
            X = as_matrix(step.transform(X), len(X), "new rows")
        return np.ravel(self.steps[-1].predict(X)) == 1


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
    reading : Reading
        How that table was read. New samples are read alike.
    """

    table: str
    configuration: Configuration
    feature_names: list[str]
    classes: list[str]
    detectors: Sequence[Detector]
    reading: Reading = field(default_factory=Reading)

    def read(self, source: TableSource) -> NewSamples:
        """New samples, from the same worksheet and the same kind of columns as the training table's."""
        return read_samples(source, self.feature_names, self.reading)

    def predict(self, source: TableSource | NewSamples) -> pd.DataFrame:
        """The columns ``sample`` and ``prediction``, for the samples of a file or a DataFrame.

        Where each class was set against the rest, a column ``is_<class>`` holds each task's answer, and
        the prediction is ``undecided`` unless exactly one class claims the sample.
        """
        samples = source if isinstance(source, NewSamples) else self.read(source)
        try:
            claims = {detector.positive: detector.detects(samples.X) for detector in self.detectors}
        except RError as error:
            raise InputError(f"{self.configuration} runs in R, which gave no prediction: {error}") from error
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
    table: Table,
    configuration: Configuration,
    steps: Pipeline,
    protocol: Protocol,
    positive: str | None = None,
) -> FittedPipeline:
    detectors = []
    for name, task in zip(table.positives(positive), table.binary_tasks(positive), strict=True):
        fitted = fit_on_all_rows(task, steps, protocol)
        if fitted[-1].error:
            raise InputError(f"{configuration} cannot be fitted on all of {task.name}: {fitted[-1].error}")
        detectors.append(
            Detector(name, [for_new_rows(each) for each in fitted if each.step.kind != "resampler"])
        )
    return FittedPipeline(
        table.name, configuration, table.feature_names, list(table.class_counts), detectors, table.reading
    )


def fit_on_all_rows(task: Task, steps: Pipeline, protocol: Protocol) -> list[FittedStep]:
    """Cross-validation's own function, on a split whose training rows are all the rows."""
    rows = np.arange(len(task.y))
    with threadpool_limits(1):
        return Stages(task, protocol, Split(repeat=-1, fold=0, train=rows, test=rows[:2])).fit(steps)


def for_new_rows(fitted: FittedStep) -> Any:
    """The fitted estimator. Of a selector, only its choice is needed."""
    return fitted.estimator if fitted.columns is None else KeptColumns(fitted.columns).fit()
