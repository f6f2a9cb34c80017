"""What the samplers share: input checks, and one random stream for all classes."""

from typing import Any

import numpy as np
from imblearn.base import BaseSampler
from imblearn.utils import check_target_type
from numpy.typing import ArrayLike, NDArray

from widebench.compat.rng import Seed
from widebench.numerics.arrays import Floats
from widebench.numerics.inputs import labelled_matrix

Labels = NDArray[Any]
Strategy = str | float | dict[Any, int]


class Sampler(BaseSampler):
    """A subclass sees finite floats. ``sampling_strategy_`` gives it the classes in sorted order."""

    _parameter_constraints: dict[str, list[Any]] = {}  # noqa: RUF012

    def __init__(self, *, sampling_strategy: Strategy = "auto", random_state: Seed = None) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state

    def _check_X_y(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Labels, bool]:
        y, one_hot = check_target_type(y, indicate_one_vs_all=True)
        matrix, classes, codes = labelled_matrix(self, X.sparse.to_dense() if hasattr(X, "sparse") else X, y)
        single = getattr(X, "dtype", None) == np.float32  # imbalanced-learn's samplers keep the precision
        return matrix.astype(np.float32) if single else matrix, classes[codes], one_hot

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags
