"""What the classifiers share: input checks and the coding of classes."""

from abc import ABC, abstractmethod
from typing import Any, Self

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.inputs import labelled_matrix, new_matrix


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass sees finite doubles, and classes coded 0, 1, ... in sorted order, as R orders levels."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from ``X`` (n_samples, n_features) and ``y`` (n_samples,)."""
        matrix, self.classes_, codes = labelled_matrix(self, X, y)
        self._fit(matrix, codes)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row, of shape (n_samples,)."""
        codes = self._predict(new_matrix(self, X))
        return self.classes_[codes]

    @abstractmethod
    def _fit(self, X: Floats, codes: Indices) -> None: ...

    @abstractmethod
    def _predict(self, X: Floats) -> Indices: ...


class ProbabilisticClassifier(Classifier):
    """A classifier that weighs the classes. By default it predicts the first of the heaviest."""

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share, of shape (n_samples, n_classes), in the order of ``classes_``."""
        weights = self._weights(new_matrix(self, X))
        return weights / weights.sum(axis=1, keepdims=True)

    def _predict(self, X: Floats) -> Indices:
        return self._weights(X).argmax(axis=1)

    @abstractmethod
    def _weights(self, X: Floats) -> Floats: ...
