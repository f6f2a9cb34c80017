"""The smallest eigenvalues of a large symmetric operator, by block Lanczos."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from widebench.numerics.arrays import Floats

BLOCK = 8
_RESIDUAL = 1e-11
_LOST = 1e-3


def smallest_eigenpairs(multiply: Callable[[Floats], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    """The ``count`` algebraically smallest eigenvalues, increasing, and their eigenvectors as rows.

    ``multiply`` maps rows of length ``size`` to their images. Working on several vectors at once makes every
    large step a matrix product, which is what makes this several times faster than ARPACK.
    """
    generator = np.random.default_rng(0)
    capacity = min(size, 8 * count + 32 * BLOCK)
    basis, projected = np.empty((capacity, size)), np.zeros((capacity, capacity))
    block = np.linalg.qr(generator.uniform(-1, 1, (size, min(BLOCK, size))))[0].T
    filled, next_check = 0, 4 * count + 8 * BLOCK
    while True:
        start, filled = filled, filled + len(block)
        if filled > len(basis):
            more = min(len(basis), size - len(basis))
            basis, projected = np.pad(basis, ((0, more), (0, 0))), np.pad(projected, (0, more))
        basis[start:filled] = block
        image = multiply(basis[start:filled])
        recent = slice(max(start - BLOCK, 0), filled)
        projected[start:filled, recent] = image @ basis[recent].T
        scale = np.abs(projected[start:filled, recent]).max()
        image -= projected[start:filled, recent] @ basis[recent]
        if filled >= min(next_check, size):
            values, vectors = linalg.eigh(
                projected[:filled, :filled], subset_by_index=(0, count - 1), check_finite=False
            )
            tail = vectors[start:]
            residual = np.sqrt(np.abs(np.einsum("ij,ij->j", tail, image @ image.T @ tail)).max())
            if filled == size or residual <= _RESIDUAL * np.abs(values).max():
                return values, vectors.T @ basis[:filled]
            next_check = filled + max(filled // 12, BLOCK)
        block = _next_block(image[: size - filled], basis[:filled], scale, generator)


def _next_block(image: Floats, basis: Floats, scale: float, generator: np.random.Generator) -> Floats:
    """Orthonormal rows that span the image and are orthogonal to the basis."""
    image -= (image @ basis.T) @ basis
    sizes, axes = np.linalg.eigh(image @ image.T)
    if sizes[0] > _LOST**2 * max(sizes[-1], scale**2):
        return (axes / np.sqrt(sizes)).T @ image
    # The Krylov space is nearly exhausted: a trace of noise supplies the directions that it lacks.
    image += generator.uniform(-1e-16, 1e-16, image.shape) * (scale or 1) / np.sqrt(image.shape[1])
    for _ in range(3):
        image = np.linalg.qr(image.T)[0].T
        image -= (image @ basis.T) @ basis
    return np.linalg.qr(image.T)[0].T
