"""The symmetric matrix made by mirroring the upper triangle of a matrix of low rank."""

import numpy as np

from widebench.numerics.arrays import Floats

_SEGMENT = 64


class MirroredTriangle:
    """The p × p matrix with the upper triangle of ``axes.T @ core @ axes``, applied in time linear in p.

    It is that product plus the strict lower triangle of ``axes.T @ (core.T - core) @ axes``. Cut into
    segments of features, the triangle is a small dense block on each plus a running sum over those before it.
    """

    def __init__(self, axes: Floats, core: Floats) -> None:
        self._size = axes.shape[1]
        self._core, self._skew = core, core.T - core
        self._axes = np.ascontiguousarray(self._segments(axes))
        self._axes_transposed = np.ascontiguousarray(self._axes.mT)
        self._blocks = np.triu(self._axes_transposed @ self._skew.T @ self._axes, 1)

    def _segments(self, rows: Floats) -> Floats:
        padded = np.zeros((len(rows), self._size + -self._size % _SEGMENT))
        padded[:, : self._size] = rows
        return padded.reshape(len(rows), -1, _SEGMENT).transpose(1, 0, 2)

    def __call__(self, rows: Floats) -> Floats:
        """The image of each row."""
        segments = self._segments(rows)
        sums = np.cumsum(segments @ self._axes_transposed, axis=0)
        carried = np.zeros_like(sums)
        np.matmul(sums[:-1], self._skew.T, out=carried[1:])
        carried += sums[-1] @ self._core.T
        image = carried @ self._axes
        image += segments @ self._blocks
        return image.transpose(1, 0, 2).reshape(len(rows), -1)[:, : self._size]
