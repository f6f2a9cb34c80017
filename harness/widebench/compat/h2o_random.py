"""The autoencoder's random choices, as h2o makes them from a seed. The generator is O'Neill's PCG32."""

import numpy as np
from numpy.typing import NDArray

from widebench.numerics.arrays import Indices
from widebench.numerics.compiled import compiled

_MULTIPLIER, _INCREMENT = 6364136223846793005, 3
_LAYER_OFFSET = 195911405
_ROW_OFFSET, _EPOCH_OFFSET = -8704322056524490956, -7484065362112007133


def initial_weights(seed: int, hidden: int, inputs: int) -> NDArray[np.float32]:
    """Each hidden unit's incoming and outgoing weights (hidden, 2, inputs), uniform in Glorot's range."""
    bound = np.sqrt(6 / (inputs + hidden))
    encoder, decoder = (_outputs(seed + _LAYER_OFFSET + layer, 2 * hidden * inputs)[1::2] for layer in (1, 2))
    draws = np.stack([encoder.reshape(hidden, inputs), decoder.reshape(inputs, hidden).T], axis=1)
    return ((draws & (2**24 - 1)) * (2 * bound / 2**24) - bound).astype(np.float32)


def visiting_order(seed: int, n_rows: int, epochs: int) -> Indices:
    """The rows in the order of training, shuffled anew for each epoch."""
    order = np.tile(np.arange(n_rows), (epochs, 1))
    for done, rows in enumerate(order):
        draws = _outputs((seed + done * n_rows + _ROW_OFFSET) * (done + 1 + _EPOCH_OFFSET), n_rows)
        for place, draw in enumerate(draws.tolist()):
            other = place + draw % (n_rows - place)
            rows[place], rows[other] = rows[other], rows[place]
    return order.ravel()


def _outputs(seed: int, count: int) -> NDArray[np.uint32]:
    return _generate(np.uint64(((seed + _INCREMENT) * _MULTIPLIER + _INCREMENT) % 2**64), count)


@compiled
def _generate(state: np.uint64, count: int) -> NDArray[np.uint32]:
    outputs = np.empty(count, np.uint32)
    for i in range(count):
        word = np.uint64(np.uint32(((state >> np.uint64(18)) ^ state) >> np.uint64(27)))
        outputs[i] = (word | word << np.uint64(32)) >> (state >> np.uint64(59))
        state = state * np.uint64(_MULTIPLIER) + np.uint64(_INCREMENT)
    return outputs
