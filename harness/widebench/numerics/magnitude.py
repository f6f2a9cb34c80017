"""Rdimtools' choice of eigenvectors: picked by magnitude, returned in decreasing algebraic order."""

import numpy as np

from widebench.numerics.arrays import Floats, Mask
from widebench.numerics.eigen import TIE, descending, isolated
from widebench.numerics.span import Span


def by_magnitude(
    span: Span, matrix: Floats, n_fitted: int, width: int, elsewhere: float = 0.0
) -> tuple[Floats, Mask]:
    """The first ``width`` of ``n_fitted`` eigenvectors, as rows, and which of them are determined.

    The p × p matrix is ``matrix`` on the span and ``elsewhere`` times the identity off it. That repeated
    eigenvalue's space may reach into the span, and its basis is arbitrary.
    """
    inner, vectors = descending(matrix)
    tied = (np.abs(inner - elsewhere) <= TIE * np.abs(inner).max()) & (span.nullity > 0)
    values = np.append(np.where(tied, elsewhere, inner), np.full(span.nullity, elsewhere))
    ranked = np.argsort(-values, kind="stable")
    fitted = np.sort(np.argsort(-np.abs(values[ranked]), kind="stable")[:n_fitted])[:width]
    chosen = ranked[fitted]
    arbitrary = np.append(tied, np.ones(span.nullity, bool))[chosen]

    count, n_tied = int(arbitrary.sum()), int(tied.sum())
    generic = np.vstack(
        [
            np.random.default_rng(0).standard_normal((count, n_tied)).T,
            np.sqrt(span.nullity) * np.eye(min(count, span.nullity), count),
        ]
    )
    generic = np.linalg.qr(generic)[0]
    inside = np.empty((span.rank, len(chosen)))
    outside = np.zeros((len(generic) - n_tied, len(chosen)))
    inside[:, ~arbitrary] = vectors[:, chosen[~arbitrary]]
    inside[:, arbitrary] = vectors[:, tied] @ generic[:n_tied]
    outside[:, arbitrary] = generic[n_tied:]
    return span.lift(inside, outside), isolated(values[ranked])[fitted] & ~arbitrary
