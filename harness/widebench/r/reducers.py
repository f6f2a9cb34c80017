"""Rdimtools' reducers and h2o's autoencoder as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from widebench.compat.rng import Seed
from widebench.numerics.inputs import labelled_matrix, new_matrix, training_matrix
from widebench.r.packages import LINEAR, PACKAGES, REDUCER_PACKAGES, packages_for
from widebench.r.session import call, r_seed

_SUPERVISED = ("fscore", "lsls", "lfda", "mmc", "save", "slpe")
_STOP_SHORT_OF_FULL_WIDTH = ("pca", "lpe", "mmc", "save", "slpe")


def out_of_sample(X: ArrayLike, embedding: ArrayLike, X_new: ArrayLike) -> NDArray[np.float64]:
    """Place new rows (m, p) in the embedding (n, d) of `X` (n, p), by R's regression on five neighbours."""
    matrices = (np.asarray(matrix, float) for matrix in (X, embedding, X_new))
    return call("out_of_sample", *matrices, packages=PACKAGES["outofsample"])


class RReducer(TransformerMixin, BaseEstimator):
    """``Rdimtools::do.<method>`` with its default arguments, or h2o's autoencoder.

    Parameters
    ----------
    method : str
        A reducer's id, such as ``"mmc"`` or ``"autoencoder"``.
    n_components : int
        The output dimension.
    random_state : int, RandomState or None
        R's ``set.seed``, and the autoencoder's seed.
    full_width : bool
        Fit a linear method with as many dimensions as it allows and keep the first `n_components`,
        as the replication does.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        The training embedding.
    projection_ : ndarray of shape (n_features, n_components)
        For the linear methods.
    selected_ : ndarray of shape (n_components,)
        For ``"fscore"`` and ``"lsls"``: the chosen columns, in output order.

    References
    ----------
    You and Shung (2022). Rdimtools: an R package for dimension reduction and intrinsic dimension
    estimation. Software Impacts 14.
    """

    def __init__(
        self, method: str = "pca", n_components: int = 2, random_state: Seed = None, full_width: bool = False
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.random_state = random_state
        self.full_width = full_width

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Fit to `X` (n_samples, n_features) and, if the method is supervised, `y` (n_samples,)."""
        codes = None
        if self.method in _SUPERVISED:
            data, _, codes = labelled_matrix(self, X, y)
        else:
            data = training_matrix(self, X)
        self.seed_ = r_seed(self.random_state)
        if self.method in LINEAR:
            self._fit_linear(data, codes)
        else:
            self.training_rows_ = data
            self.embedding_ = (
                self._encode(data)
                if self.method == "autoencoder"
                else self._call("run_rdimtools", self.method, data, None, self.n_components, self.seed_)["Y"]
            )
        return self

    def _fit_linear(self, X: NDArray[np.float64], codes: NDArray[np.intp] | None) -> None:
        widest = X.shape[1] - (self.method in _STOP_SHORT_OF_FULL_WIDTH)
        ndim = widest if self.full_width else self.n_components
        fitted = self._call("run_rdimtools", self.method, X, codes, ndim, self.seed_, self.n_components)
        self.embedding_, self.projection_ = fitted["Y"], fitted["projection"]
        if "featidx" in fitted:
            self.selected_ = fitted["featidx"][: self.n_components].astype(int) - 1

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> NDArray[np.float64]:
        """The training embedding, which for a nonlinear method is not ``transform(X)``."""
        return self.fit(X, y).embedding_

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Embed new rows (m, n_features) as (m, n_components)."""
        data = new_matrix(self, X, "embedding_")
        if self.method in LINEAR:
            return data @ self.projection_
        if self.method == "autoencoder":
            return self._encode(data)
        return out_of_sample(self.training_rows_, self.embedding_, data)

    def _encode(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._call("encode", self.training_rows_, self.n_components, self.seed_, X)

    def _call(self, function: str, *arguments: Any) -> Any:
        return call(function, *arguments, packages=packages_for(self.method, REDUCER_PACKAGES))
