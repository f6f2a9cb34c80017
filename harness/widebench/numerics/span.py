"""The space spanned by the rows of a matrix: the dual form, in which no p × p matrix is needed."""

import numpy as np
from scipy import linalg

from widebench.numerics.arrays import Floats
from widebench.numerics.eigen import signs

# Singular values below this share of the largest are rounding error.
NEGLIGIBLE = 1e-10
_EXTENSION_STEP = 32


class Span:
    """The thin singular value decomposition ``rows = scores @ axes``.

    A matrix XᵀAX has the non-zero eigenvalues of ``scores.T @ A @ scores``, and ``lift`` turns the
    eigenvectors of the small matrix into those of the large one.

    Attributes
    ----------
    singular_values : ndarray of shape (min(n, p),)
    all_scores : ndarray of shape (n, min(n, p))
        Includes the columns past the rank, which hold rounding error.
    scores : ndarray of shape (n, rank)
    axes : ndarray of shape (rank, p)
    """

    def __init__(self, rows: Floats) -> None:
        right, self.singular_values, left = linalg.svd(rows.T, full_matrices=False, check_finite=False)
        flips = signs(left.T)
        self.n_features = rows.shape[1]
        self.rank = int(np.count_nonzero(self.singular_values > NEGLIGIBLE * self.singular_values[0]))
        self.nullity = self.n_features - self.rank
        self.all_scores = left.T * (flips * self.singular_values)
        self.scores = self.all_scores[:, : self.rank]
        right *= flips
        self.axes = right.T[: self.rank]
        self._extensions: dict[int, Floats] = {}

    def lift(self, inside: Floats, outside: Floats | None = None) -> Floats:
        """Directions in feature space, one per row, from columns of coordinates.

        ``inside`` holds coordinates on the leading axes; ``outside`` on directions orthogonal to every row.
        """
        if outside is None or not outside.size:
            return inside.T @ self.axes[: len(inside)]
        if len(outside) > outside.shape[1]:
            # Lengths and angles are all that is defined outside the span, and the triangle keeps them.
            outside = np.linalg.qr(outside, mode="r")
        # One product, not a sum of two, so that an inside part at the level of rounding is not rounded away.
        return np.vstack([inside, outside]).T @ self.extended_axes(len(outside))

    def extended_axes(self, count: int) -> Floats:
        """The axes, then ``count`` more orthonormal rows in general position."""
        # Rounding the count up lets methods of nearly equal width share the work.
        size = min(count + -count % _EXTENSION_STEP, self.nullity)
        if size not in self._extensions:
            rows = np.random.default_rng(0).uniform(-1, 1, (size, self.n_features))
            for _ in range(2):
                rows -= (rows @ self.axes.T) @ self.axes
                rows = np.linalg.inv(np.linalg.cholesky(rows @ rows.T)) @ rows
            self._extensions[size] = np.vstack([self.axes, rows])
        return self._extensions[size][: self.rank + count]
