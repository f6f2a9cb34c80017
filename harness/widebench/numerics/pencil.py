"""Rdimtools' generalised eigenproblem: LAPACK's QZ, with the eigenvectors left in the order it gives them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dggev

from widebench.errors import InputError
from widebench.numerics.arrays import Floats, Mask
from widebench.numerics.eigen import TIE, isolated
from widebench.numerics.span import Span

# Up to this many features the pencil is solved as it stands.
_DIRECT_FEATURES = 64
_FRAME = 2.25


class Solution(NamedTuple):
    """Eigenvectors as columns of coordinates, the rows projected on them, and which are determined."""

    inside: Floats
    outside: Floats
    embedding: Floats
    determined: Mask


def solve_unsorted(
    rows: Floats, span: Span, numerator: Floats, denominator: Floats, width: int, from_end: bool
) -> Solution:
    """The first ``width`` eigenvectors of (XᵀAX, XᵀBX), or the last in reverse, for n × n matrices A and B.

    On wide data the pencil is singular and rounding decides the vectors. The rows are then rotated into a
    frame just large enough to hold their span and the vectors asked for. That keeps every length and angle,
    so the pencil is the same but for the size of its null space, and the same QZ runs on it.
    """
    size = max(int(_FRAME / 2 * (span.rank + width)), _DIRECT_FEATURES)
    if span.n_features <= size:
        rotation = None
    else:
        rotation = _rotation(size)
        rows = span.scores @ rotation[: span.rank]
    right = rows.T @ denominator @ rows
    values, vectors = _qz(rows.T @ numerator @ rows, right)
    determined = np.zeros(len(values), bool)
    if span.nullity == 0 and _definite(right):
        order = np.argsort(values)
        determined[order] = isolated(values[order])
    chosen = (np.arange(len(values))[::-1] if from_end else np.arange(len(values)))[:width]
    vectors = vectors[:, chosen]
    if rotation is None:
        rotation = np.vstack([span.axes, span.complement(span.nullity)])
    inside, outside = np.split(rotation @ vectors, [span.rank])
    return Solution(inside, outside, rows @ vectors, determined[chosen])


def _definite(matrix: Floats) -> bool:
    scale = np.sqrt(np.abs(np.diag(matrix)))
    return bool(scale.all() and np.linalg.eigvalsh(matrix / np.outer(scale, scale))[0] > TIE)


@lru_cache(maxsize=4)
def _rotation(size: int) -> Floats:
    return np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))[0]


def _qz(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The real parts of the eigenvalues, and of the eigenvectors scaled to unit length."""
    real, imaginary, scale, _, vectors, _, failure = dggev(
        left, right, compute_vl=False, lwork=64 * len(left)
    )
    if failure:
        raise InputError("The QZ iteration did not converge on this singular pencil. Use variant='textbook'.")
    # LAPACK stores a conjugate pair as its real part, then its imaginary part.
    second = np.flatnonzero(imaginary < 0)
    vectors[:, second] = vectors[:, second - 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        return real / scale, vectors / np.linalg.norm(vectors, axis=0)
