"""The symmetric matrix made by mirroring the upper triangle of a matrix of low rank."""

import numpy as np
from scipy import linalg

from widebench.numerics.arrays import Floats
from widebench.numerics.compiled import uncounted
from widebench.numerics.lanes import WIDTH, load, multiply_add, padded, prefetch, store
from widebench.numerics.vector_blocks import CACHED, inner_products, next_stretch, to_blocks

_NO_TURN = 1e-60  # stands for 0, so that it can divide


class MirroredTriangle:
    """The p × p matrix with the upper triangle of ``axes.T @ core @ axes``, applied in time linear in p.

    It is that product plus the strict lower triangle of ``axes.T @ (core.T - core) @ axes``, which is a
    running sum over the features. The axes are rotated and scaled until that skew matrix is a quarter turn in
    each of their pairs, so the sum costs no more than one product with them.
    """

    def __init__(self, axes: Floats, core: Floats) -> None:
        rank, room = len(core), padded(len(core))
        turns, pairs = _plane_turns(np.pad(core.T - core, (0, room - rank)))
        scale = np.repeat(np.sqrt(np.maximum(turns, _NO_TURN)), 2)
        self._axes = to_blocks((pairs[:rank] * scale).T @ axes)
        self._unscaled = pairs[:rank] / scale
        self._core = self._unscaled.T @ core @ self._unscaled

    def __call__(self, block: Floats, image: Floats) -> Floats:
        """Write the ``image`` of a block (1, p, 8), and return the block's coordinates on the axes."""
        totals = inner_products(self._axes, block)[0]
        image[:] = 0
        _add_running_sums(self._axes, self._core @ totals, block, image)
        return self._unscaled @ totals


def _plane_turns(skew: Floats) -> tuple[Floats, Floats]:
    """σ and orthonormal columns u₁, v₁, u₂, v₂, ... such that ``skew`` is the sum of σ(uvᵀ − vuᵀ)."""
    # A skew matrix's Hessenberg form is tridiagonal, and joins each even place to odd ones only.
    tridiagonal, basis = linalg.hessenberg(skew, calc_q=True, check_finite=False)
    left, turns, right = linalg.svd(tridiagonal[::2, 1::2], check_finite=False, lapack_driver="gesvd")
    pairs = np.empty_like(basis)
    pairs[:, ::2], pairs[:, 1::2] = basis[:, ::2] @ left, basis[:, 1::2] @ right.T
    return turns, pairs


@uncounted
def _add_running_sums(axes: Floats, sums: Floats, block: Floats, image: Floats) -> None:
    """Each feature adds its axes' mixture of the ``sums`` to its image, then moves the sums by its value."""
    length = axes.shape[1]
    for first in range(0, length, CACHED):
        for i in range(len(axes)):
            at, ahead = i * WIDTH * WIDTH, next_stretch(axes, i)
            a, b, c, d = load(sums, at), load(sums, at + 8), load(sums, at + 16), load(sums, at + 24)
            e, f, g, h = load(sums, at + 32), load(sums, at + 40), load(sums, at + 48), load(sums, at + 56)
            for j in range(first, min(first + CACHED, length)):
                prefetch(axes, ahead + j * WIDTH)
                own = axes[np.uint64(i), np.uint64(j)]
                x = multiply_add(own[1], b, multiply_add(own[0], a, load(image, j * WIDTH)))
                x = multiply_add(own[3], d, multiply_add(own[2], c, x))
                x = multiply_add(own[5], f, multiply_add(own[4], e, x))
                x = multiply_add(own[7], h, multiply_add(own[6], g, x))
                plus = load(block, j * WIDTH)
                minus = -1.0 * plus
                a, b = multiply_add(own[1], plus, a), multiply_add(own[0], minus, b)
                c, d = multiply_add(own[3], plus, c), multiply_add(own[2], minus, d)
                e, f = multiply_add(own[5], plus, e), multiply_add(own[4], minus, f)
                g, h = multiply_add(own[7], plus, g), multiply_add(own[6], minus, h)
                store(image, j * WIDTH, x)
            for row, moved in enumerate((a, b, c, d, e, f, g, h)):
                store(sums, at + row * WIDTH, moved)
