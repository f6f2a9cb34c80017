"""What reducers need to know about a training matrix, computed once however many of them ask."""

from functools import cached_property

import numpy as np

from widebench.numerics.arrays import Floats
from widebench.numerics.distances import squared_distances
from widebench.numerics.memo import LastInput
from widebench.numerics.span import Span

_CENTRED_ALREADY = 1e-12


class Geometry:
    """A matrix of n rows and p features, with its factorisations and distances computed on first use."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        self.n_rows, self.n_features = rows.shape

    @cached_property
    def mean(self) -> Floats:
        return self.rows.mean(axis=0)

    @cached_property
    def centred(self) -> Floats:
        return self.rows - self.mean

    @cached_property
    def span(self) -> Span:
        """The span of the centred rows."""
        return Span(self.centred)

    @cached_property
    def uncentred_span(self) -> Span:
        offset = np.sqrt(self.n_rows) * np.linalg.norm(self.mean)
        return self.span if offset <= _CENTRED_ALREADY * np.linalg.norm(self.rows) else Span(self.rows)

    @cached_property
    def gram(self) -> Floats:
        """Inner products of the centred rows."""
        return self.centred @ self.centred.T

    @cached_property
    def squared_distances(self) -> Floats:
        """From differences, not inner products, so that repeated rows tie exactly and are exactly 0 apart."""
        return squared_distances(self.rows)

    @property
    def leading_scores(self) -> Floats:
        """Principal component scores, at most n/2 of them: with n − 1, any embedding could be fitted."""
        return self.span.scores[:, : self.n_rows // 2]


geometry_of = LastInput(Geometry)
