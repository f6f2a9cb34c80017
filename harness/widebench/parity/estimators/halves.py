"""The folds of repeated 2-fold cross-validation, as `evaluation.protocol` makes them, with NumPy alone.

That module compiles R's generator with numba, which a porter need not have. A test holds the two equal.
"""

import hashlib
from collections.abc import Iterator
from itertools import count

import numpy as np

from widebench.numerics.arrays import Indices

_WORDS = 624


def halves(strata: Indices, seed: int) -> Iterator[tuple[Indices, Indices]]:
    """The training and test rows of each fold, without end."""
    for repeat in count():
        identity = f"{seed} {repeat} 0 folds ".encode() + strata.astype("<i8").tobytes()
        shuffled = _shuffled(len(strata), int.from_bytes(hashlib.sha256(identity).digest()[:8]) % (2**31 - 1))
        ordered = shuffled[np.argsort(strata[shuffled], kind="stable")]
        first, second = np.sort(ordered[::2]), np.sort(ordered[1::2])
        yield from ((second, first), (first, second))


def _shuffled(size: int, seed: int) -> Indices:
    """R's ``sample.int(size) - 1`` after ``set.seed(seed)``, whose constants these are."""
    words = [seed := (69069 * seed + 1) % 2**32 for _ in range(51 + _WORDS)][-_WORDS:]
    twister = np.random.MT19937()
    twister.state = {"bit_generator": "MT19937", "state": {"key": np.array(words, np.uint32), "pos": _WORDS}}
    pool, drawn = list(range(size)), []
    while pool:
        bits, place = (len(pool) - 1).bit_length(), 0
        for _ in range(bits // 16 + 1):
            place = place << 16 | int(twister.random_raw()) >> 16
        if (place := place % 2**bits) < len(pool):
            drawn.append(pool[place])
            pool[place] = pool[-1]
            pool.pop()
    return np.array(drawn, np.intp)
