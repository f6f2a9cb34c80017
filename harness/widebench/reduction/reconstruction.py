"""The weights that rebuild each row from its neighbours, as locally linear methods use them."""

import numpy as np

from widebench.errors import InputError
from widebench.numerics.arrays import Floats
from widebench.numerics.geometry import Geometry
from widebench.numerics.graph import default_neighbours, exact_graph, local_grams, tied_graph, union

_RIDGE = 1e-3
_SINGULAR = 1e-13


def textbook_residual(data: Geometry) -> Floats:
    """I − W, for weights on exactly k neighbours, with a ridge of a thousandth of the local trace."""
    residual = np.eye(data.n_rows)
    graph = exact_graph(data.squared_distances, default_neighbours(data.n_rows, at_least=2))
    # Keeps the weights equal, rather than left to rounding, where all the neighbours repeat the row.
    least_ridge = _SINGULAR * data.squared_distances.mean()
    for row, (members, gram) in enumerate(local_grams(data.squared_distances, graph)):
        ridge = max(_RIDGE * np.trace(gram), least_ridge)
        weights = np.linalg.solve(gram + ridge * np.eye(len(members)), np.ones(len(members)))
        residual[row, members] = -weights / weights.sum()
    return residual


def rdimtools_residual(data: Geometry) -> Floats:
    """I − W on the symmetrised graph. A singular neighbourhood gets the weights of least norm."""
    residual = np.eye(data.n_rows)
    graph = union(tied_graph(data.squared_distances, default_neighbours(data.n_rows)))
    for row, (members, gram) in enumerate(local_grams(data.squared_distances, graph)):
        if len(members) > data.n_features:
            gram += np.eye(len(members))
        weights = np.linalg.lstsq(gram, np.ones(len(members)), rcond=_SINGULAR)[0]
        if not weights.sum() > 0:
            raise InputError(
                f"Row {row + 1} has no neighbours but its own duplicates, so Rdimtools' weights for it are "
                "undefined. Oversample after the reduction, or use variant='textbook'."
            )
        residual[row, members] = -weights / weights.sum()
    return residual
