"""Symmetric eigenproblems, with signs and ties settled so that the answer does not depend on rounding."""

import numpy as np
from scipy import linalg

from widebench.numerics.arrays import Floats, Mask

# Eigenvalues closer than this share of the largest count as one repeated eigenvalue.
TIE = 1e-9


def signs(vectors: Floats) -> Floats:
    """For each column, the sign of its first entry of (nearly) the largest size."""
    size = np.abs(vectors)
    leading = np.argmax(size >= (1 - 1e-6) * size.max(axis=0), axis=0)
    return np.where(vectors[leading, np.arange(vectors.shape[1])] < 0, -1.0, 1.0)


def descending(matrix: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues from the largest down, and their unit eigenvectors as columns."""
    values, vectors = linalg.eigh(-matrix, driver="evd", check_finite=False)
    return -values, vectors * signs(vectors)


def _steps(values: Floats) -> Mask:
    return np.abs(np.diff(values)) > TIE * np.abs(values).max()


def isolated(values: Floats) -> Mask:
    """Which of the sorted eigenvalues are not repeated, and so determine their eigenvector."""
    steps = _steps(values)
    return np.append(True, steps) & np.append(steps, True)


def settle_ties(values: Floats, vectors: Floats, data: Floats) -> Floats:
    """Within each repeated eigenvalue, choose the basis that orders ``data @ vectors`` by decreasing size."""
    settled = vectors.copy()
    for run in np.split(np.arange(len(values)), np.flatnonzero(_steps(values)) + 1):
        if len(run) > 1:
            image = data @ vectors[:, run]
            settled[:, run] = vectors[:, run] @ descending(image.T @ image)[1]
    return settled * signs(settled)


def smallest_ratios(scores: Floats, numerator: Floats, denominator: Floats) -> Floats:
    """Unit directions v in order of increasing vᵀAv / vᵀBv, for A and B written in the columns of ``scores``.

    Directions in which the denominator B vanishes have no ratio and are left out.
    """
    # Scaling the scores first keeps the rank test on B free of the features' units.
    scale = 1 / np.linalg.norm(scores, axis=0)
    sizes, axes = descending(denominator * np.outer(scale, scale))
    kept = sizes > TIE * sizes[0]
    if not kept.any():
        return axes[:, kept]
    whitener = scale[:, None] * axes[:, kept] / np.sqrt(sizes[kept])
    values, vectors = descending(-whitener.T @ numerator @ whitener)
    # Among equal ratios, the shortest whitened direction is the one of most variance.
    directions = whitener @ settle_ties(values, vectors, np.linalg.pinv(whitener).T)
    return directions * signs(directions) / np.linalg.norm(directions, axis=0)
