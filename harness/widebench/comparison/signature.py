"""The final model's own features."""

from collections import Counter

import numpy as np
import pandas as pd

from widebench.comparison.detector import Detector
from widebench.comparison.question import TableQuestion
from widebench.numerics.arrays import Floats

COLUMNS = [
    "feature",
    "direction",
    "weight",
    "stability",
    "description",
    "class",
    "difference",
    "weight_is",
    "task",
]


def signature(question: TableQuestion, detector: Detector, folds: pd.DataFrame) -> pd.DataFrame:
    """A row per feature that the model uses, the heaviest first. ``folds`` are the same pipeline's cells.

    ``direction`` and ``difference`` (in standard deviations) set ``class`` against the other samples. That is
    the positive class, or of several the one that stands out most.
    """
    columns, task = detector.used_columns(), question.task
    values = detector.logarithm.transform(task.X) if detector.logarithm else task.X
    members = np.eye(len(question.outcomes))[task.y]
    sums = (members.T @ detector.standardiser.transform(values))[:, columns]  # the others' are their opposite
    spreads = (members.sum(axis=0) * (1 - members.mean(axis=0)))[:, None]
    codes = (
        np.ones(len(columns), int) if question.positive else np.abs(sums / np.sqrt(spreads)).argmax(axis=0)
    )
    differences = (sums / spreads)[codes, np.arange(len(columns))]
    weights = detector.weights()
    names = [question.table.feature_names[column] for column in columns]
    frame = pd.DataFrame(
        {
            "feature": names,
            "direction": np.where(differences > 0, "up", "down"),
            "weight": differences if weights is None else weights[codes, columns],
            "stability": _stability(folds, task.X.shape[1])[columns],
            "description": [question.table.descriptions.get(name, "") for name in names],
            "class": np.array(question.outcomes)[codes],
            "difference": differences,
            "weight_is": "difference" if weights is None else "coefficient",
            "task": task.name,
        }
    )
    return frame.sort_values(
        "weight", key=lambda weight: -weight.abs().round(10), kind="stable", ignore_index=True
    )


def _stability(folds: pd.DataFrame, n_features: int) -> Floats:
    """The share of the folds that chose each feature: by the selector, or else by its weight."""
    chosen = folds["selected"].dropna() if folds["selected"].notna().any() else folds["heaviest"].dropna()
    shares = np.zeros(n_features) if len(chosen) else np.ones(n_features)
    for column, count in Counter(column for columns in chosen for column in columns).items():
        shares[column] = count / len(chosen)
    return shares
