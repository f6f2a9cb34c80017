"""The symmetric matrix made by mirroring the upper triangle of a matrix of low rank."""

import numpy as np

from widebench.numerics.arrays import Floats
from widebench.numerics.compiled import compiled, uncounted
from widebench.numerics.lanes import aligned_zeros, load_run, multiply_add, padded, store

_ROWS = 4
_SEGMENT, _RUN = 64, 16


class MirroredTriangle:
    """The p × p matrix with the upper triangle of ``axes.T @ core @ axes``, applied in time linear in p.

    It is that product plus the strict lower triangle of ``axes.T @ (core.T - core) @ axes``. Cut into
    segments of features, the triangle is a small dense block on each plus a running sum over those before it.
    """

    def __init__(self, axes: Floats, core: Floats) -> None:
        rank, self._size = axes.shape
        room, count = padded(rank, _RUN), padded(self._size, _SEGMENT) // _SEGMENT
        self._core, self._skew = core.T.copy(), aligned_zeros((rank, room))
        self._skew[:, :rank] = skew = core - core.T
        self._axes = aligned_zeros((count, rank, _SEGMENT))
        self._transposed = aligned_zeros((count, _SEGMENT, room))
        self._blocks = aligned_zeros((count, _SEGMENT, _SEGMENT))
        for at, segment in enumerate(self._axes):  # one at a time, so that no temporary leaves the cache
            part = axes[:, at * _SEGMENT : (at + 1) * _SEGMENT]
            segment[:, : part.shape[1]] = part
            self._transposed[at, :, :rank] = segment.T
            self._blocks[at] = np.triu(segment.T @ skew @ segment, 1)
        self._rows, self._image = aligned_zeros((2, _ROWS, count * _SEGMENT))
        self._before = aligned_zeros((count, _ROWS, room))

    def __call__(self, rows: Floats) -> Floats:
        """The image of each row, for at most four rows."""
        self._rows[: len(rows), : self._size] = rows
        rank = len(self._core)
        total = _running_sums(self._rows, self._transposed, self._skew, self._before)
        self._before[:, :, :rank] += total[:, :rank] @ self._core
        _images(self._rows, self._axes, self._blocks, self._before, self._image)
        return self._image[: len(rows), : self._size].copy()


@compiled
def _running_sums(rows: Floats, transposed: Floats, skew: Floats, before: Floats) -> Floats:
    """``rows @ axes.T``. For each segment, ``before`` gets the sum over the earlier ones, times ``skew``."""
    total = np.zeros(before.shape[1:])
    before[:] = 0
    for at in range(len(transposed)):
        _add_product(total, 0, skew, before[at], 0, False)
        _add_product(rows, at * _SEGMENT, transposed[at], total, 0, False)
    return total


@compiled
def _images(rows: Floats, axes: Floats, blocks: Floats, mixtures: Floats, image: Floats) -> None:
    image[:] = 0
    for at in range(len(axes)):
        _add_product(mixtures[at], 0, axes[at], image, at * _SEGMENT, False)
        _add_product(rows, at * _SEGMENT, blocks[at], image, at * _SEGMENT, True)


@uncounted
def _add_product(left: Floats, first: int, right: Floats, out: Floats, start: int, upper: bool) -> None:
    """``out[:, start:] += left[:, first:] @ right`` for four rows, which BLAS does at half the speed."""
    (depth, width), stride = right.shape, out.shape[1]
    left_a, left_b, left_c, left_d = left[0, first:], left[1, first:], left[2, first:], left[3, first:]
    for column in range(0, width, _RUN):
        at = start + column
        a, b = load_run(out, at, _RUN), load_run(out, at + stride, _RUN)
        c, d = load_run(out, at + 2 * stride, _RUN), load_run(out, at + 3 * stride, _RUN)
        for k in range(column + _RUN if upper else depth):
            run = load_run(right, k * width + column, _RUN)
            a, b = multiply_add(left_a[k], run, a), multiply_add(left_b[k], run, b)
            c, d = multiply_add(left_c[k], run, c), multiply_add(left_d[k], run, d)
        store(out, at, a)
        store(out, at + stride, b)
        store(out, at + 2 * stride, c)
        store(out, at + 3 * stride, d)
