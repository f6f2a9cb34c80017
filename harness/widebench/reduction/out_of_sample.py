"""The out-of-sample estimator, for any embedding."""

from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from widebench.numerics.arrays import Floats
from widebench.numerics.inputs import new_matrix, paired_matrices
from widebench.numerics.threads import one_thread
from widebench.reduction.base import check_variant
from widebench.reduction.placement import place


class OutOfSample(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Extend an embedding of the training rows to new rows.

    For each new row, the embeddings of its five nearest training rows are regressed on those rows' leading
    principal components: as many as the embedding has columns, and at most four.

    Parameters
    ----------
    variant : {"textbook", "rdimtools"}
        ``"rdimtools"`` is the R code of the wide-data study, which does not centre the new row on its
        neighbours, so that even a training row lands away from its own embedding.

    References
    ----------
    Y. Yang, F. Nie, S. Xiang, Y. Zhuang and W. Wang, "Local and global regressive mapping for manifold
    learning with out-of-sample extrapolation", 2010.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.arange(10.0)[:, None]
    >>> OutOfSample().fit(X, 2 * X).transform([[3.5]]).round(6)
    array([[7.]])
    """

    def __init__(self, variant: str = "textbook") -> None:
        self.variant = variant

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep X of shape (n_samples, n_features) and its embedding y of shape (n_samples, n_components)."""
        check_variant(self.variant)
        self.training_rows_, self.embedding_ = paired_matrices(self, X, y)
        self._n_features_out = self.embedding_.shape[1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The embedding of new rows, of shape (n_samples, n_components)."""
        rows = new_matrix(self, X, "embedding_")
        with one_thread():
            return place(self.training_rows_, self.embedding_, rows, centre=self.variant == "textbook")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags
