"""A user's R function as an estimator of the same kind as the port beside it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier

from widebench.errors import InputError
from widebench.numerics.arrays import Floats, Indices
from widebench.r.session import evaluate

NO_CLASSES = "The R function must give classes as the integer codes that it got."


def estimator_like(port: Any, source: str, arguments: Mapping[str, Any], data: Any, seed: int) -> Any:
    kind = (
        _Resampler if hasattr(port, "fit_resample") else _Classifier if is_classifier(port) else _Transformer
    )
    return kind(source, arguments, data, seed)


class _OnFold(BaseEstimator):
    def __init__(self, source: str, arguments: Mapping[str, Any], data: Any, seed: int) -> None:
        self.source, self.arguments, self.data, self.seed = source, arguments, data, seed

    def _call(self) -> Any:
        fold = (self.data.X_train, self.data.y_train, self.data.X_test)
        return evaluate(self.source, *fold, random_state=self.seed, r_arguments=self.arguments)

    def _pair(self, first: str, second: str) -> tuple[Any, Any]:
        value = self._call()
        if not isinstance(value, dict) or not {first, second} <= value.keys():
            raise InputError(f"The R function must return list({first} = , {second} = ).")
        return value[first], value[second]


def class_codes(labels: Any) -> Indices:
    with suppress(TypeError, ValueError):
        codes = np.asarray(labels, float).ravel()
        if np.array_equal(codes, codes.round()):
            return codes.astype(np.intp)
    raise InputError(NO_CLASSES)


class _Resampler(_OnFold):
    def fit_resample(self, X: Floats, y: Indices) -> tuple[Floats, Indices]:
        rows, labels = self._pair("X", "y")
        return rows, class_codes(labels)


class _Classifier(ClassifierMixin, _OnFold):
    def fit(self, X: Floats, y: Indices) -> Self:
        return self

    def predict(self, X: Floats) -> Indices:
        return class_codes(self._call())


class _Transformer(_OnFold):
    def fit_transform(self, X: Floats, y: Indices) -> Floats:
        train, self.test_ = self._pair("train", "test")
        return train

    def transform(self, X: Floats) -> Floats:
        return self.test_
