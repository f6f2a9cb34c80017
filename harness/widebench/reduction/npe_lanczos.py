"""The smallest eigenvalues of a large symmetric operator, by block Lanczos."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from widebench.numerics.arrays import Floats
from widebench.numerics.lanes import WIDTH, aligned_empty, aligned_zeros, padded
from widebench.numerics.vector_blocks import add_mixtures, inner_products, to_blocks, to_rows

# Writes the image of a block (1, size, 8) into its second argument, and gives a linear view of the block.
Operator = Callable[[Floats, Floats], Floats]

_RESIDUAL = 1e-11
_OVERLAP, _SLIGHT_OVERLAP = 1e-10, 1e-12
_EXHAUSTED = 1e-10


def smallest_eigenpairs(multiply: Operator, size: int, count: int) -> tuple[Floats, Floats]:
    """The ``count`` algebraically smallest eigenvalues, increasing, and their vectors' views as columns.

    Time goes in reading the operator and the basis from memory, so the first is applied to several vectors at
    once and the second is read only when, and as far as, needed.
    """
    target = 5 * count + 160
    krylov = _Krylov(multiply, size, expected=min(size, target))
    while True:
        while krylov.filled < min(target, size):
            krylov.extend()
        values, vectors = linalg.eigh(
            krylov.projected[: krylov.filled, : krylov.filled],
            subset_by_index=(0, count - 1),
            check_finite=False,
        )
        excess = 0.0 if krylov.filled == size else krylov.residual(vectors) / (_RESIDUAL * krylov.scale or 1)
        if excess <= 1:
            return values, np.hstack(krylov.views)[:, : krylov.filled] @ vectors
        # A digit of accuracy costs about 4% more vectors.
        target = krylov.filled + max(int(0.04 * np.log10(excess) * krylov.filled), WIDTH)


class _Krylov:
    """An orthonormal basis of a growing Krylov space, and the operator's lower triangle in that basis."""

    def __init__(self, multiply: Operator, size: int, expected: int) -> None:
        self._multiply, self._size, self._expected = multiply, size, expected
        self._generator = np.random.default_rng(0)
        capacity = padded(min(size, expected * 5 // 4))
        self._basis = aligned_empty((capacity // WIDTH, size, WIDTH))
        self._remainder = to_blocks(self._generator.uniform(-1, 1, (WIDTH, size)))
        # Random mixtures of each eighth of the basis: one product shows where orthogonality is being lost.
        self._witnesses = aligned_zeros((1, size, WIDTH))
        self.projected, self.filled, self.scale = np.zeros((capacity, capacity)), 0, 0.0
        self.views: list[Floats] = []

    def residual(self, vectors: Floats) -> float:
        """The greatest error in the eigenvalue equation of these mixtures of the basis."""
        last, gram = vectors[-WIDTH:], inner_products(self._remainder, self._remainder)[0]
        return float(np.sqrt(np.abs((last * (gram @ last)).sum(axis=0)).max()))

    def extend(self) -> None:
        start, at = self.filled, self.filled // WIDTH
        if at == len(self._basis):
            self._basis = np.concatenate([self._basis, np.empty_like(self._basis)])
            self.projected = np.pad(self.projected, (0, start))
        block, recent = self._basis[at : at + 1], self._basis[max(at - 1, 0) : at + 1]
        self._next_block(at)
        self.filled = min(start + WIDTH, self._size)
        shares = np.zeros((1, WIDTH, WIDTH))
        shares[0, :, self._eighth(start)] = self._generator.standard_normal(WIDTH)
        add_mixtures(block, shares, self._witnesses)
        self.views.append(self._multiply(block, self._remainder))
        products = _take_out(recent, self._remainder)[0]
        self.projected[start : start + WIDTH, start + WIDTH - len(products) : start + WIDTH] = products.T
        self.scale = max(self.scale, np.abs(products).max())

    def _eighth(self, vector: int) -> int:
        return min(WIDTH * vector // self._expected, WIDTH - 1)

    def _next_block(self, at: int) -> None:
        block = self._basis[at : at + 1]
        sizes, axes = np.linalg.eigh(inner_products(self._remainder, self._remainder)[0])
        if sizes[0] <= max(1e-4 * sizes[-1], _EXHAUSTED * self.scale**2) or self.filled + WIDTH > self._size:
            block[:] = self._careful_block(to_rows(self._basis[:at]))
            return
        block[:] = 0
        add_mixtures(self._remainder, (axes / np.sqrt(sizes))[None], block)
        overlaps = np.abs(inner_products(self._witnesses, block)[0]).max(axis=1)
        if overlaps.max() > _OVERLAP:
            # It is lost first to the largest eigenvectors, which the earliest blocks hold.
            last_eighth = np.flatnonzero(overlaps > _SLIGHT_OVERLAP)[-1]
            older = sum(self._eighth(WIDTH * each) <= last_eighth for each in range(at - 1))
            # The next step uses the last two blocks, so both must be cleaned.
            _take_out(self._basis[:older], self._basis[at - 1 : at + 1])
            _take_out(self._basis[at - 1 : at], block)

    def _careful_block(self, basis: Floats) -> Floats:
        """Where the space is nearly exhausted, a trace of noise supplies the directions that it lacks."""
        rows = to_rows(self._remainder)[: self._size - self.filled]
        rows = rows + self._generator.uniform(-1e-18, 1e-18, rows.shape) * (self.scale or 1)
        for _ in range(3):
            rows = np.linalg.qr((rows - (rows @ basis.T) @ basis).T)[0].T
        return to_blocks(rows)


def _take_out(basis: Floats, blocks: Floats) -> Floats:
    """Make ``blocks`` orthogonal to an orthonormal basis, and return their former products with it."""
    products = inner_products(basis, blocks)
    add_mixtures(basis, -products, blocks)
    return products
