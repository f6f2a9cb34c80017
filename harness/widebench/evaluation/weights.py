"""The weights of a linear classifier."""

from typing import Any

import numpy as np
from sklearn.multiclass import OneVsRestClassifier

from widebench.numerics.arrays import Floats, Indices

# Whose ``coef_`` is known to be the whole model, with a row per class.
_LINEAR = ("widebench.classification", "sklearn.linear_model")
MOST_HEAVY = 100


def linear_weights(classifier: Any) -> Floats | None:
    """Of shape (n_classes, n_features), and positive in favour of the class. None if it is not linear."""
    parts = classifier.estimators_ if type(classifier) is OneVsRestClassifier else [classifier]
    if not all(type(part).__module__.startswith(_LINEAR) and hasattr(part, "coef_") for part in parts):
        return None
    weights = np.vstack([part.coef_ for part in parts])
    return np.vstack([-weights, weights]) if len(weights) == 1 else weights


def heavy_count(n_features: int) -> int:
    return min(MOST_HEAVY, -(-n_features // 10))


def heaviest(weights: Floats) -> Indices:
    """The columns that a sparse model uses, or else the tenth of most weight, up to ``MOST_HEAVY``."""
    sizes = np.abs(weights).max(axis=0)
    if np.count_nonzero(sizes) < len(sizes) / 2:
        return np.flatnonzero(sizes)
    return np.sort(np.argsort(-sizes, kind="stable")[: heavy_count(len(sizes))])
