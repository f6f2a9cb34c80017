"""The final model's own features."""

from collections import Counter

import numpy as np
import pandas as pd

from widebench.comparison.question import TableQuestion
from widebench.comparison.steps import FittedSteps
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
    "role",
]


def signature(question: TableQuestion, steps: FittedSteps, folds: pd.DataFrame) -> pd.DataFrame:
    """A row per feature and covariate that the model uses, the heaviest first.

    ``folds`` are the same pipeline's cells.
    ``direction`` and ``difference`` (in standard deviations) set ``class`` against the other samples. That is
    the positive class, or of several the one that stands out most.
    """
    columns, task = steps.used, question.task
    values = np.hstack([steps.transformed(task.X), task.rows()[:, steps.n_features :]])
    members = np.eye(len(question.outcomes))[task.y]
    sums = (members.T @ steps.standardiser.transform(values))[:, columns]  # the others' are their opposite
    spreads = (members.sum(axis=0) * (1 - members.mean(axis=0)))[:, None]
    codes = (
        np.ones(len(columns), int) if question.positive else np.abs(sums / np.sqrt(spreads)).argmax(axis=0)
    )
    differences = (sums / spreads)[codes, np.arange(len(columns))]
    weights = steps.weights()
    given = [*question.table.feature_names, *question.table.coding.columns]
    names = [given[column] for column in columns]
    frame = pd.DataFrame(
        {
            "feature": names,
            "direction": np.where(differences > 0, "up", "down"),
            "weight": differences if weights is None else weights[codes, columns],
            "stability": np.append(_stability(folds, steps.n_features), np.ones(task.n_covariates))[columns],
            "description": [question.table.descriptions.get(name, "") for name in names],
            "class": np.array(question.outcomes)[codes],
            "difference": differences,
            "weight_is": "difference" if weights is None else "coefficient",
            "task": task.name,
            "role": np.where(columns < steps.n_features, "feature", "covariate"),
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
