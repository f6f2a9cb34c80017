"""The study's five metrics, from hard labels. Each is 0 where it is undefined."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

METRICS = ("auc", "f1", "gmean", "mcc", "kappa")
METRIC_LABELS = {"auc": "AUC", "f1": "F1", "gmean": "G-mean", "mcc": "MCC", "kappa": "kappa"}


def _ratio(top: NDArray[np.float64], bottom: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(bottom == 0, 0.0, top / np.where(bottom == 0, 1.0, bottom))


def from_counts(tp: ArrayLike, fp: ArrayLike, fn: ArrayLike, tn: ArrayLike) -> dict[str, NDArray[np.float64]]:
    """Every metric, for confusion counts of any one shape."""
    tp, fp, fn, tn = (np.asarray(count, float) for count in (tp, fp, fn, tn))
    recall, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    agreement = tp * tn - fp * fn
    return {
        "auc": (recall + specificity) / 2,
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "gmean": np.sqrt(recall * specificity),
        "mcc": _ratio(agreement, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "kappa": _ratio(2 * agreement, (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
    }


def confusion(truth: ArrayLike, predictions: ArrayLike) -> NDArray[np.intp]:
    """(tp, fp, fn, tn) of labels that are 1 for the positive class and 0 for the other."""
    return np.bincount(3 - 2 * np.asarray(predictions, int) - np.asarray(truth, int), minlength=4)


def score(truth: ArrayLike, predictions: ArrayLike) -> dict[str, float]:
    """Every metric of one set of predictions.

    Examples
    --------
    >>> score([1, 1, 0, 0], [1, 0, 0, 0])["auc"]
    0.75
    """
    return {name: float(value) for name, value in from_counts(*confusion(truth, predictions)).items()}


def score_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells with a column per metric, which is NaN where the cell failed."""
    counts = np.full((len(cells), 4), np.nan)
    for row, (truth, predictions) in enumerate(zip(cells["truth"], cells["predictions"], strict=True)):
        if predictions is not None:
            counts[row] = confusion(truth, predictions)
    return cells.assign(**from_counts(*counts.T))
