"""Normal draws by Marsaglia's polar method, from R's uniform stream."""

import numpy as np

from widebench.compat.rng import Stream, fill_uniforms
from widebench.numerics.arrays import Floats
from widebench.numerics.compiled import uncounted

_BATCH = 1024


def polar_normals(state: Stream, n_blocks: int, size: int) -> Floats:
    """Rows of ``size`` draws, using both values of each pair. An odd size drops a row's last second value."""
    count = n_blocks * ((size + 1) // 2)
    pairs, radii = np.empty(2 * count), np.empty(count)
    _draw_in_disc(state, pairs, radii, np.empty(2 * _BATCH))
    _stretch(pairs, radii, np.log(radii))  # NumPy's logarithm is vectorised; numba's is not
    return pairs.reshape(n_blocks, -1)[:, :size]


@uncounted
def _draw_in_disc(state: Stream, pairs: Floats, radii: Floats, draws: Floats) -> None:
    count = len(radii)
    one, two, filled = np.uint64(1), np.uint64(2), np.uint64(0)  # unsigned, so that indexing needs no check
    while filled < count:
        # No more than are sure to be used, so that the stream stops where R's does.
        batch = min(count - int(np.int64(filled)), _BATCH)
        fill_uniforms(state, draws[: 2 * batch])
        for i in range(batch):
            first, second = 2 * draws[2 * i] - 1, 2 * draws[2 * i + 1] - 1
            radius = first * first + second * second
            pairs[two * filled], pairs[two * filled + one], radii[filled] = first, second, radius
            filled += np.uint64(radius < 1)


@uncounted
def _stretch(pairs: Floats, radii: Floats, logarithms: Floats) -> None:
    for i in range(len(radii)):
        scale = np.sqrt(-2 * logarithms[i] / radii[i])
        pairs[2 * i] *= scale
        pairs[2 * i + 1] *= scale
