"""What the compiled parts of the tree share."""

from numba import njit

from widebench.numerics.compiled import compiler

# The kernels allocate nothing, so they run without reference counts, which would cost more than a small node.
# They index with unsigned integers where it matters, which spares the test for a negative index.
kernel = compiler(nogil=True, error_model="numpy", _nrt=False)
inlined = njit(inline="always")

NO_SPLIT = 0.0


@inlined
def purity(side_squares: float, side_size: float, other_squares: float, other_size: float) -> float:
    """The row count less the weighted Gini impurity, from each side's sum of squared class counts.

    One division of exact integers, so that splits which tie in theory tie here too.
    """
    return (side_squares * other_size + other_squares * side_size) / (side_size * other_size)
