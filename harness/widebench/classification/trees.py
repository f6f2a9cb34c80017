"""Binary trees as flat arrays, shared by C4.5 and the forest.

Node k sends a row to ``left[k]`` if its value in ``feature[k]`` is at most ``threshold[k]``, and otherwise to
``left[k] + 1``. A leaf has the feature ``LEAF``.
"""

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.compiled import inlined

LEAF = -1


@inlined
def leaf_of(X: Floats, row: int, node: int, feature: Indices, threshold: Floats, left: Indices) -> int:
    """The leaf that a row reaches from ``node``."""
    while feature[node] != LEAF:
        node = left[node] + (X[row, feature[node]] > threshold[node])
    return node
