"""What the reducers that solve a generalised eigenproblem (XᵀAX, XᵀBX) share."""

from typing import ClassVar

from widebench.compat.unsorted_qz import Solution, solve_unsorted
from widebench.numerics.arrays import Floats
from widebench.numerics.eigen import smallest_ratios
from widebench.numerics.geometry import Geometry
from widebench.reduction.base import Projection, Reducer


class PencilReducer(Reducer):
    """A reducer that Rdimtools solves by an unsorted QZ, which gives noise unless XᵀBX is invertible."""

    _least_frame: ClassVar[int] = 128

    def _unsorted(
        self, data: Geometry, numerator: Floats, denominator: Floats, width: int, from_end: bool = True
    ) -> Solution:
        solution = solve_unsorted(data, numerator, denominator, width, from_end, self._least_frame)
        if not solution.determined.any():
            self._warn_of_noise("with too few rows for the features, its eigenproblem is singular")
        return solution


def well_posed(data: Geometry, numerator: Floats, denominator: Floats, width: int) -> Projection:
    """The directions of smallest ratio, sought among the leading principal components."""
    scores = data.leading_scores
    directions = smallest_ratios(scores, scores.T @ numerator @ scores, scores.T @ denominator @ scores)
    return Projection(data.span.lift(directions[:, :width]))
