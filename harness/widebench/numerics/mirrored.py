"""The symmetric matrix made by mirroring the upper triangle of a matrix of low rank."""

import numpy as np
from numba import njit

from widebench.numerics.arrays import Floats

_SEGMENT = 64


class MirroredTriangle:
    """The p × p matrix with the upper triangle of ``axes.T @ core @ axes``, applied in time linear in p.

    It is that product plus the strict lower triangle of ``axes.T @ (core.T - core) @ axes``. Cut into
    segments of features, the triangle is a small dense block on each plus a running sum over those before it.
    """

    def __init__(self, axes: Floats, core: Floats) -> None:
        self._core, self._skew = core.T.copy(), np.ascontiguousarray(core - core.T)
        self._axes = _segments(np.ascontiguousarray(axes))
        self._blocks = np.triu(self._axes.mT @ self._skew @ self._axes, 1)

    def __call__(self, rows: Floats) -> Floats:
        """The image of each row."""
        return _multiply(np.ascontiguousarray(rows), self._axes, self._blocks, self._core, self._skew)


@njit(cache=True)
def _segments(rows: Floats) -> Floats:
    """The columns in runs of equal length, the last padded with zeros."""
    segments = np.zeros((-(-rows.shape[1] // _SEGMENT), len(rows), _SEGMENT))
    for at in range(len(segments)):
        for i in range(len(rows)):
            source, target = rows[i, at * _SEGMENT : (at + 1) * _SEGMENT], segments[at, i]
            for j in range(len(source)):
                target[j] = source[j]
    return segments


@njit(cache=True)
def _multiply(rows: Floats, axes: Floats, blocks: Floats, core: Floats, skew: Floats) -> Floats:
    segments = _segments(rows)
    before = np.empty((len(axes), len(rows), len(core)))
    total, part = np.zeros(before.shape[1:]), np.empty(before.shape[1:])
    for at in range(len(axes)):
        np.dot(total, skew, before[at])
        total += np.dot(segments[at], axes[at].T, part)
    whole = total @ core
    image = np.empty_like(rows)
    far, near = np.empty(segments.shape[1:]), np.empty(segments.shape[1:])
    # Backwards, to start with the segments that are still in the cache.
    for at in range(len(axes) - 1, -1, -1):
        np.dot(np.add(before[at], whole, part), axes[at], far)
        np.dot(segments[at], blocks[at], near)
        for i in range(len(rows)):
            target = image[i, at * _SEGMENT : (at + 1) * _SEGMENT]
            for j in range(len(target)):
                target[j] = far[i, j] + near[i, j]
    return image
