"""The winner of a comparison as a scikit-learn classifier."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from widebench.comparison.detector import Detector, fit_detector
from widebench.comparison.question import default_folds
from widebench.comparison.recipes import Recipes, protocol_of
from widebench.data.readers.names import some
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.protocol import Configuration, splits
from widebench.evaluation.stages import Stages
from widebench.methods import NONE
from widebench.numerics.arrays import Floats
from widebench.numerics.inputs import labelled_matrix


@dataclass(frozen=True)
class Fitting:
    """What it takes to fit a configuration again. A user's own methods are in ``recipes``, never saved."""

    transform: str = NONE
    width: int | None = None
    seed: int = 0
    engine: str = "native"
    has_own_methods: bool = False
    recipes: Recipes | None = field(default=None, compare=False, repr=False)


class PipelineClassifier(ClassifierMixin, BaseEstimator):
    """A whole pipeline, from raw values with missing cells to calibrated probabilities.

    `compare` gives it fitted. A clone fits the same steps afresh, so it works in ``cross_val_score``; on the
    table that chose it, that score is as flattered as the leaderboard's.

    Parameters
    ----------
    configuration : Configuration
    fitting : Fitting

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    feature_names_in_ : ndarray of shape (n_features,)
        A DataFrame's columns are found by these names, and those that the model does not use may be absent.
    """

    def __init__(self, configuration: Configuration, fitting: Fitting) -> None:
        self.configuration = configuration
        self.fitting = fitting

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.configuration, self.fitting)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on all rows, and calibrate by a cross-validation within them."""
        how = self.fitting
        if how.has_own_methods and how.recipes is None:
            raise InputError(
                "A loaded pipeline with a method of your own can predict, but not be fitted again."
            )
        matrix, self.classes_, codes = labelled_matrix(self, X, y, imputes=True)
        task = Task("X", matrix, codes)
        steps = (how.recipes or Recipes()).after(how.transform).pipeline(self.configuration, how.engine)
        protocol = protocol_of(how.engine, how.seed, 1, max(default_folds(task), 2), how.width)
        unseen, are_probabilities = np.zeros((1, len(codes), len(self.classes_))), False
        for split in splits(task, protocol):
            last = Stages(task, protocol, split).fit(steps, with_scores=True)[-1]
            if (made := last.prediction) is None:
                raise InputError(f"{self.configuration} cannot be fitted: {last.error}")
            unseen[0, split.test] = (
                np.eye(unseen.shape[2])[made.labels] if made.scores is None else made.scores
            )
            are_probabilities = made.are_probabilities
        self.detector_ = fit_detector(
            task, list(map(str, self.classes_)), steps, protocol, unseen, are_probabilities
        )
        self.codes_ = np.arange(len(self.classes_))
        return self

    def adopt(self, detector: Detector, feature_names: Sequence[str]) -> Self:
        """Become a detector that is fitted already. Classes that were whole numbers are so again."""
        names: list[Any] = list(detector.outcomes)
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in names):
            names = list(map(int, names))
        elif set(names) == {"True", "False"}:
            names = [name == "True" for name in names]
        self.classes_, self.codes_ = np.unique(names, return_index=True)
        self.detector_, self.n_features_in_ = detector, len(feature_names)
        self.feature_names_in_ = np.array(feature_names, object)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row, of shape (n_samples,)."""
        codes = self._detect(X)[0]
        return self.classes_[np.argsort(self.codes_)[codes]]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Of shape (n_samples, n_classes), in the order of ``classes_``."""
        if (probabilities := self._detect(X)[1]) is None:
            raise InputError("This pipeline was saved without probabilities. Run `widebench compare` again.")
        return probabilities[:, self.codes_]

    def _detect(self, X: Any) -> tuple[Any, Floats | None]:
        check_is_fitted(self)
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            X = X.rename(columns=str)
            needed = self.feature_names_in_[self.detector_.used_columns()]
            if len(absent := needed[~np.isin(needed.astype(str), X.columns.to_numpy(str))]):
                raise InputError(f"X lacks features that the pipeline needs: {some(absent)}.")
            X = X.reindex(columns=self.feature_names_in_)
        matrix = np.asarray(X, np.float64)
        if matrix.ndim != 2 or matrix.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has the shape {matrix.shape}, but the pipeline takes {self.n_features_in_} features."
            )
        return self.detector_.detect(matrix)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
