"""What a classifier says of new rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from widebench.errors import StepError
from widebench.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Prediction:
    """Class codes and, where they were asked for and the classifier has them, a score per class.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
    scores : ndarray of shape (n_samples, n_classes), optional
        Higher for a likelier class.
    are_probabilities : bool
        Whether the scores are probabilities rather than margins.
    """

    labels: NDArray[np.int64]
    scores: Floats | None = None
    are_probabilities: bool = False

    @classmethod
    def of(cls, classifier: Any, X: Floats, n_classes: int, with_scores: bool = False) -> Self:
        """The prediction of a classifier that was fitted on the codes 0 to ``n_classes`` − 1."""
        given = np.asarray(classifier.predict(X)).ravel()
        if len(given) != len(X) or not np.isin(given, np.arange(n_classes)).all():
            raise StepError(
                f"predict must give one of the class codes 0 to {n_classes - 1} for each of the {len(X)} "
                f"rows, but it gave {len(given)} values, among them {np.unique(given)[-3:].tolist()}."
            )
        labels = given.astype(np.int64)
        are_probabilities = with_scores and hasattr(classifier, "predict_proba")
        if are_probabilities:
            scores = np.asarray(classifier.predict_proba(X), float)
        elif with_scores and hasattr(classifier, "decision_function"):
            scores = np.asarray(classifier.decision_function(X), float)
        else:
            return cls(labels)
        if scores.ndim == 1:  # scikit-learn's margin for the second of two classes
            scores = np.column_stack([-scores, scores])
        return cls(labels, scores, are_probabilities) if scores.shape[1] == n_classes else cls(labels)
