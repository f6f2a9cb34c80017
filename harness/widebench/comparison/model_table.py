"""A linear model as a table, from which a spreadsheet can compute its probabilities."""

import numpy as np
import pandas as pd

from widebench.comparison.estimator import PipelineClassifier
from widebench.data.task import Task
from widebench.methods import NONE
from widebench.preprocessing.logarithms import LogCountsPerMillion

INTERCEPT = "(intercept)"
COLUMNS = ["feature", "fill", "weight", "transform", "offset", "share", "class", "task"]


def model_table(model: PipelineClassifier, task: Task) -> pd.DataFrame:
    """The intercept and a weight for each transformed value; of several classes, a block for each.

    Their sum is the positive class's log-odds, or what a softmax turns into the classes' probabilities.
    Empty unless that gives the model's own probabilities for the training samples.
    """
    steps, scaler = model.steps_, model.steps_.standardiser
    if (weights := steps.weights()) is None or model.calibration_ is None:
        return pd.DataFrame(columns=COLUMNS)
    values = np.hstack([steps.transformed(task.X), task.rows()[:, steps.n_features :]])
    slope, offsets = model.calibration_
    weights = (weights - weights.mean(axis=0)) / scaler.scale_
    sums = np.where(np.isnan(values), scaler.fill_, values) @ weights.T
    margins = model.calls(values).margins
    # A margin is the weighted sum, or half of it if the classifier gives one log-odds for two classes.
    centred = sums - sums.mean(axis=0)
    gain = np.vdot(centred, margins) / (np.vdot(centred, centred) or 1)
    starts = (margins - gain * sums).mean(axis=0)
    if not np.allclose(gain * sums + starts, margins, atol=1e-7):
        return pd.DataFrame(columns=COLUMNS)
    weights, intercepts, names = slope * gain * weights, slope * starts + offsets, model.outcomes_
    if len(names) == 2:
        weights, intercepts, names = np.diff(weights, axis=0), np.diff(intercepts), names[1:]

    beside = len(model.coding_.columns)
    per_million = isinstance(steps.logarithm, LogCountsPerMillion)
    columns = pd.DataFrame(
        {
            "feature": [*model.features_, *model.coding_.columns],
            "fill": scaler.fill_,
            "transform": [model.logarithm] * steps.n_features + [NONE] * beside,
            "offset": pd.Series(
                [steps.logarithm.offset_] * steps.n_features if steps.logarithm else [], dtype=float
            ),
            "share": pd.Series(getattr(steps.logarithm, "shares_", []), dtype=float),
        },
        index=range(len(scaler.fill_)),
    )
    listed = np.union1d(steps.used, np.arange(steps.n_features * per_million))  # all make a sample's total
    blocks = (
        pd.concat(
            [
                pd.DataFrame({"feature": [INTERCEPT], "weight": intercept}),
                columns.assign(weight=row + 0.0).loc[listed],
            ]
        ).assign(**{"class": name, "task": task.name})
        for name, row, intercept in zip(names, weights, intercepts, strict=True)
    )
    return pd.concat(blocks, ignore_index=True)[COLUMNS]
