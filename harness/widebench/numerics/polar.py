"""Normal draws by Marsaglia's polar method, from R's uniform stream."""

import math

from numba import njit

from widebench.numerics.arrays import Floats
from widebench.numerics.rng import Stream, uniform


@njit(cache=True, error_model="numpy")
def fill_polar_normals(state: Stream, out: Floats) -> None:
    """Fill ``out`` with both values of each accepted pair. An odd length drops the last pair's second."""
    filled = 0
    while filled < len(out):
        first, second = 2 * uniform(state) - 1, 2 * uniform(state) - 1
        radius = first * first + second * second
        if radius < 1:
            scale = math.sqrt(-2 * math.log(radius) / radius)
            out[filled] = first * scale
            if filled + 1 < len(out):
                out[filled + 1] = second * scale
            filled += 2
