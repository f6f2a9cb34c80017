"""The smallest eigenvalues of a large symmetric operator, by block Lanczos."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from widebench.numerics.arrays import Floats

_BLOCK = 4
_RESIDUAL = 1e-11
_OVERLAP = 1e-10
_EXHAUSTED = 1e-10


def smallest_eigenpairs(multiply: Callable[[Floats], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    """The ``count`` algebraically smallest eigenvalues, increasing, and their eigenvectors as rows.

    ``multiply`` maps rows of length ``size`` to their images. Time goes in reading the operator and the basis
    from memory, so the first is applied to several vectors at once and the second is read only when needed.
    """
    krylov = _Krylov(multiply, size, capacity=min(size, 6 * count + 120))
    target = 5 * count + 84
    while True:
        while krylov.filled < min(target, size):
            krylov.extend()
        values, vectors = linalg.eigh(
            krylov.projected[: krylov.filled, : krylov.filled],
            subset_by_index=(0, count - 1),
            check_finite=False,
        )
        residuals = np.linalg.norm(vectors[-len(krylov.remainder) :].T @ krylov.remainder, axis=1)
        excess = residuals.max() / (_RESIDUAL * krylov.scale or 1)
        if krylov.filled == size or excess <= 1:
            return values, vectors.T @ krylov.basis[: krylov.filled]
        # A digit of accuracy costs about 4% more vectors.
        target = krylov.filled + max(int(0.04 * np.log10(excess) * krylov.filled), _BLOCK)


class _Krylov:
    """An orthonormal basis of a growing Krylov space, and the operator's lower triangle in that basis."""

    def __init__(self, multiply: Callable[[Floats], Floats], size: int, capacity: int) -> None:
        self._multiply, self._size = multiply, size
        self._generator = np.random.default_rng(0)
        self.basis, self.projected = np.empty((capacity, size)), np.zeros((capacity, capacity))
        self.remainder = self._generator.uniform(-1, 1, (min(_BLOCK, size), size))
        self.filled, self.scale = 0, 0.0
        # A random mixture of the basis: one product with it shows whether orthogonality is being lost.
        self._witness = np.zeros(size)

    def extend(self) -> None:
        start, previous = self.filled, max(self.filled - _BLOCK, 0)
        block = self._next_block(self.remainder[: self._size - start], previous)
        self.filled += len(block)
        if self.filled > len(self.basis):
            more = min(len(self.basis), self._size - len(self.basis))
            self.basis, self.projected = (
                np.pad(self.basis, ((0, more), (0, 0))),
                np.pad(self.projected, (0, more)),
            )
        self.basis[start : self.filled] = block
        self._witness += self._generator.standard_normal(len(block)) @ block
        recent, image = self.basis[previous : self.filled], self._multiply(block)
        self.projected[start : self.filled, previous : self.filled] = products = image @ recent.T
        self.scale = max(self.scale, np.abs(products).max())
        self.remainder = image - products @ recent

    def _next_block(self, remainder: Floats, previous: int) -> Floats:
        sizes, axes = np.linalg.eigh(remainder @ remainder.T)
        if sizes[0] <= max(1e-4 * sizes[-1], _EXHAUSTED * self.scale**2):
            return self._careful_block(remainder)
        block = (axes / np.sqrt(sizes)).T @ remainder
        if np.abs(block @ self._witness).max() > _OVERLAP:
            # The next step uses the last two blocks, so both must be cleaned.
            older, last = self.basis[:previous], self.basis[previous : self.filled]
            both = np.vstack([last, block])
            both -= (both @ older.T) @ older
            last[:], block = both[: len(last)], both[len(last) :]
            block -= (block @ last.T) @ last
        return block

    def _careful_block(self, remainder: Floats) -> Floats:
        """Where the space is nearly exhausted, a trace of noise supplies the directions that it lacks."""
        basis = self.basis[: self.filled]
        block = remainder + self._generator.uniform(-1e-18, 1e-18, remainder.shape) * (self.scale or 1)
        for _ in range(3):
            block = np.linalg.qr((block - (block @ basis.T) @ basis).T)[0].T
        return block
