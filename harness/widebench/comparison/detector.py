"""A pipeline's steps, fitted on all of a task's samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from widebench.classification.calibration import Calibration
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.fitting import FittedStep, as_matrix
from widebench.evaluation.prediction import Prediction
from widebench.evaluation.protocol import Protocol, Split
from widebench.evaluation.stages import Stages
from widebench.evaluation.steps import Pipeline
from widebench.evaluation.weights import linear_weights
from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.threads import one_thread
from widebench.preprocessing.logarithms import Logarithm, LogCountsPerMillion
from widebench.preprocessing.standardiser import Standardiser
from widebench.reduction.base import Reducer
from widebench.selection.kept_columns import KeptColumns

_SUREST = 1e-12


@dataclass(frozen=True)
class Detector:
    """The fitted transformers, then the classifier whose codes stand for ``outcomes``."""

    outcomes: Sequence[str]
    steps: Sequence[Any]
    calibration: Calibration | None = None

    def detect(self, X: Floats) -> tuple[Indices, Floats | None]:
        """Each row's code and, if it is calibrated, the probability of each outcome."""
        for step in self.steps[:-1]:
            X = as_matrix(step.transform(X), len(X), "new rows")
        made = Prediction.of(self.steps[-1], X, len(self.outcomes), with_scores=bool(self.calibration))
        if self.calibration is None:
            return made.labels, None
        scores = np.eye(len(self.outcomes))[made.labels] if made.scores is None else made.scores
        return made.labels, self.calibration.probabilities(_margins(scores, made.are_probabilities))

    @property
    def logarithm(self) -> Logarithm | LogCountsPerMillion | None:
        return self.steps[0] if isinstance(self.steps[0], Logarithm | LogCountsPerMillion) else None

    @property
    def standardiser(self) -> Standardiser:
        return self.steps[bool(self.logarithm)]

    @property
    def reducers(self) -> Sequence[Any]:
        return self.steps[1 + bool(self.logarithm) : -1]

    def weights(self) -> Floats | None:
        """The weight of each standardised feature for each outcome, if all the steps are linear."""
        weights, widths = linear_weights(self.steps[-1]), [len(self.standardiser.mean_)]
        for step in self.reducers:
            if not isinstance(step, KeptColumns) and not (
                isinstance(step, Reducer) and step.components_ is not None
            ):
                return None
            widths.append(len(step.columns_ if isinstance(step, KeptColumns) else step.components_))  # type: ignore[arg-type]
        if weights is None:
            return None
        for step, width in zip(self.reducers[::-1], widths[-2::-1], strict=True):
            if isinstance(step, KeptColumns):
                weights, kept = np.zeros((len(weights), width)), weights
                weights[:, step.columns_] = kept
            else:
                weights = weights @ step.components_
        return weights

    def used_columns(self) -> Indices:
        """The features whose own values can change a prediction."""
        columns = np.arange(len(self.standardiser.mean_))
        for step in self.reducers:
            if not isinstance(step, KeptColumns):
                break
            columns = columns[step.columns_]
        if (weights := self.weights()) is not None and weights.any():
            columns = columns[weights[:, columns].any(axis=0)]
        return np.sort(columns)


def _margins(scores: Floats, are_probabilities: bool) -> Floats:
    margins = np.log(np.maximum(scores, _SUREST)) if are_probabilities else scores
    return margins - margins.mean(axis=1, keepdims=True)


def fit_detector(
    task: Task,
    outcomes: Sequence[str],
    steps: Pipeline,
    protocol: Protocol,
    unseen: Floats,
    are_probabilities: bool,
) -> Detector:
    """``unseen`` (n_repeats, n_samples, n_classes) are the steps' out-of-fold scores, to calibrate on."""
    fitted = fit_on_all_rows(task, steps, protocol)
    if fitted[-1].error:
        raise InputError(f"The winner cannot be fitted on all of {task.name}: {fitted[-1].error}")
    margins = _margins(np.concatenate(list(unseen)), are_probabilities)
    calibration = Calibration.fit(margins, np.tile(task.y, len(unseen)), copies=len(unseen))
    return Detector(
        outcomes, [for_new_rows(each) for each in fitted if each.step.kind != "resampler"], calibration
    )


def fit_on_all_rows(task: Task, steps: Pipeline, protocol: Protocol) -> list[FittedStep]:
    """Cross-validation's own function, on a split whose training rows are all the rows."""
    rows = np.arange(len(task.y))
    with one_thread():
        return Stages(task, protocol, Split(repeat=-1, fold=0, train=rows, test=rows[:2])).fit(steps)


def for_new_rows(fitted: FittedStep) -> Any:
    """The fitted estimator. Of a selector, only its choice is needed."""
    return fitted.estimator if fitted.columns is None else KeptColumns(fitted.columns).fit()
