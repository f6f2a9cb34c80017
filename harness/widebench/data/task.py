"""One classification problem."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from widebench.errors import InputError

Role = Literal["id", "class", "group", "covariate", "excluded"]


@dataclass(frozen=True, eq=False)
class Task:
    """Samples and their classes.

    Attributes
    ----------
    name : str
    X : ndarray of shape (n_samples, n_features)
        NaN marks a missing cell.
    y : ndarray of shape (n_samples,)
        Class codes from 0. With two classes, 1 is the positive one.
    feature_names : sequence of str, optional
    groups : ndarray of shape (n_samples,), optional
        Samples with equal values stay in one fold.
    covariates : ndarray of shape (n_samples, n_covariates), optional
        Columns that pass by the transform and the reducers, and reach the classifier beside the features.
    roles : dict
        What each column of the user's files was taken for, other than the features.
    """

    name: str
    X: NDArray[np.float64]
    y: NDArray[np.int64]
    feature_names: Sequence[str] | None = None
    groups: NDArray | None = None
    covariates: NDArray[np.float64] | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", np.ascontiguousarray(self.X, dtype=np.float64))
        object.__setattr__(self, "y", np.ascontiguousarray(self.y, dtype=np.int64))
        if self.X.ndim != 2 or len(self.X) != len(self.y):
            raise InputError(f"{self.name}: {len(self.y)} labels do not fit a table of shape {self.X.shape}.")
        if np.isinf(self.X).any():
            row, column = np.argwhere(np.isinf(self.X))[0]
            feature = column + 1 if self.feature_names is None else self.feature_names[column]
            raise InputError(f"{self.name}: sample {row + 1} has an infinite value in feature {feature}.")

    @property
    def n_covariates(self) -> int:
        return 0 if self.covariates is None else self.covariates.shape[1]

    def rows(self, rows: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.float64]:
        """What a pipeline is given: the features, then the covariates."""
        return self.X[rows] if self.covariates is None else np.hstack([self.X[rows], self.covariates[rows]])

    @cached_property
    def group_codes(self) -> NDArray[np.int64] | None:
        """Groups numbered by first appearance, so that their names decide nothing."""
        if self.groups is None:
            return None
        seen: dict[object, int] = {}
        return np.array([seen.setdefault(group, len(seen)) for group in self.groups])

    @cached_property
    def digest(self) -> str:
        """A hash of everything here that can change a result."""
        content = hashlib.sha256(repr(self.X.shape).encode())
        for part in (self.X, self.y, self.group_codes, self.covariates):
            if part is not None:
                content.update(np.ascontiguousarray(part).data)
        return content.hexdigest()

    def first_columns(self, count: int | None) -> "Task":
        """The same task on its first ``count`` features; all of them for None."""
        if count is None or count >= self.X.shape[1]:
            return self
        names = None if self.feature_names is None else self.feature_names[:count]
        return replace(self, X=self.X[:, :count], feature_names=names)
