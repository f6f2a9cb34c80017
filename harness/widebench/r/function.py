"""A user's R function as an estimator of the same kind as the port beside it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier

from widebench.errors import InputError
from widebench.numerics.arrays import Floats, Indices
from widebench.r.from_python import argument_list
from widebench.r.session import evaluate

NO_CLASSES = "The R function must give classes as the integer codes that it got."
_FILE = re.compile(r"[^\n(){}#]+\.[Rr]")


class _Fold(Protocol):
    @property
    def X_train(self) -> Floats: ...
    @property
    def y_train(self) -> Any: ...
    @property
    def X_test(self) -> Floats: ...


@dataclass(frozen=True)
class RFunction:
    """The source of an R ``function(X, y, X_test)``, which is called after ``set.seed``.

    ``X`` and ``X_test`` are matrices, and ``y`` holds integer class codes from 0. Beside a classifier it
    returns the test rows' codes, as numbers or a factor; beside a transformer ``list(train = , test = )``;
    beside a resampler ``list(X = , y = )``. It also gets `arguments`, by name.
    """

    source: str
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, function: "str | os.PathLike[str] | RFunction", arguments: Any = None) -> "RFunction":
        """From source, a function's name, an ``.R`` file or an `RFunction`, with further named arguments."""
        if isinstance(function, os.PathLike) or (isinstance(function, str) and _FILE.fullmatch(function)):
            function = cls.read(Path(function))
        elif isinstance(function, str):
            function = cls(function)
        elif not isinstance(function, RFunction):
            raise InputError(
                f"Give the R function as source or as an .R file, not as a {type(function).__name__}."
            )
        argument_list((), arguments)
        return replace(function, arguments={**function.arguments, **(arguments or {})})

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """The function that an ``.R`` file defines last. What precedes it in the file runs first."""
        try:
            return cls(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"Cannot read the R file {path}: {error}") from None

    def like(self, port: Any, data: _Fold, seed: int) -> Any:
        """An estimator that answers with this function's result on one fold."""
        if hasattr(port, "fit_resample"):
            return _Resampler(self, data, seed)
        return (_Classifier if is_classifier(port) else _Transformer)(self, data, seed)


class _OnFold(BaseEstimator):
    def __init__(self, function: RFunction, data: _Fold, seed: int) -> None:
        self.function, self.data, self.seed = function, data, seed

    def _call(self) -> Any:
        fold = (self.data.X_train, self.data.y_train, self.data.X_test)
        return evaluate(
            self.function.source, *fold, random_state=self.seed, r_arguments=self.function.arguments
        )

    def _pair(self, first: str, second: str) -> tuple[Any, Any]:
        value = self._call()
        if not isinstance(value, dict) or not {first, second} <= value.keys():
            raise InputError(f"The R function must return list({first} = , {second} = ).")
        return value[first], value[second]


def _codes(labels: Any) -> Indices:
    with suppress(TypeError, ValueError):
        codes = np.asarray(labels, float).ravel()
        if np.array_equal(codes, codes.round()):
            return codes.astype(np.intp)
    raise InputError(NO_CLASSES)


class _Resampler(_OnFold):
    def fit_resample(self, X: Floats, y: Indices) -> tuple[Floats, Indices]:
        rows, labels = self._pair("X", "y")
        return rows, _codes(labels)


class _Classifier(ClassifierMixin, _OnFold):
    def fit(self, X: Floats, y: Indices) -> Self:
        return self

    def predict(self, X: Floats) -> Indices:
        return _codes(self._call())


class _Transformer(_OnFold):
    def fit_transform(self, X: Floats, y: Indices) -> Floats:
        train, self.test_ = self._pair("train", "test")
        return train

    def transform(self, X: Floats) -> Floats:
        return self.test_
