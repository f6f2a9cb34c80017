"""Products of long vectors that are kept eight to a block, side by side: an array (blocks, length, 8).

Each number of one side then meets all eight of the other in one instruction, and memory is read in order.
BLAS first copies such thin matrices into a layout of its own, which takes longer than the arithmetic.
"""

import numpy as np

from widebench.numerics.arrays import Floats
from widebench.numerics.compiled import inlined, uncounted
from widebench.numerics.lanes import WIDTH, aligned_empty, load, multiply_add, padded, prefetch, store

CACHED = 512  # places of a block that are worked on while they stay in the cache


def to_blocks(rows: Floats) -> Floats:
    """Vectors that are given as rows. Zero vectors fill the last block."""
    blocks = aligned_empty((padded(len(rows)) // WIDTH, rows.shape[1], WIDTH))
    blocks[-1:] = 0
    for at, block in enumerate(blocks):
        some = rows[at * WIDTH : (at + 1) * WIDTH]
        block[:, : len(some)] = some.T
    return blocks


def to_rows(blocks: Floats) -> Floats:
    return blocks.transpose(0, 2, 1).reshape(-1, blocks.shape[1])


def inner_products(left: Floats, right: Floats) -> Floats:
    """Of shape (blocks of right, vectors of left, 8)."""
    products = np.zeros((len(right), len(left) * WIDTH, WIDTH))
    _add_inner_products(left, right, products)
    return products


@inlined
def next_stretch(blocks: Floats, block: int) -> int:
    """The flat offset of the places that come after a block's. The processor cannot foresee that jump."""
    return WIDTH * ((block + 1) * blocks.shape[1] if block + 1 < len(blocks) else CACHED)


@uncounted
def _add_inner_products(left: Floats, right: Floats, products: Floats) -> None:
    length = left.shape[1]
    for first in range(0, length, CACHED):
        for i in range(len(left)):
            ahead = next_stretch(left, i)
            for k in range(len(right)):
                at = (k * len(left) + i) * WIDTH * WIDTH
                a, b = load(products, at), load(products, at + 8)
                c, d = load(products, at + 16), load(products, at + 24)
                e, f = load(products, at + 32), load(products, at + 40)
                g, h = load(products, at + 48), load(products, at + 56)
                for j in range(first, min(first + CACHED, length)):
                    prefetch(left, ahead + j * WIDTH)
                    x, own = load(right, (k * length + j) * WIDTH), left[np.uint64(i), np.uint64(j)]
                    a, b = multiply_add(own[0], x, a), multiply_add(own[1], x, b)
                    c, d = multiply_add(own[2], x, c), multiply_add(own[3], x, d)
                    e, f = multiply_add(own[4], x, e), multiply_add(own[5], x, f)
                    g, h = multiply_add(own[6], x, g), multiply_add(own[7], x, h)
                for row, sums in enumerate((a, b, c, d, e, f, g, h)):
                    store(products, at + row * WIDTH, sums)


@uncounted
def add_mixtures(left: Floats, shares: Floats, right: Floats) -> None:
    """Add to the vectors of ``right`` those of ``left``, by ``shares`` in the shape of `inner_products`."""
    length = left.shape[1]
    for first in range(0, length, CACHED):
        for i in range(len(left)):
            ahead = next_stretch(left, i)
            for k in range(len(right)):
                at = (k * len(left) + i) * WIDTH * WIDTH
                a, b, c = load(shares, at), load(shares, at + 8), load(shares, at + 16)
                d, e, f = load(shares, at + 24), load(shares, at + 32), load(shares, at + 40)
                g, h = load(shares, at + 48), load(shares, at + 56)
                for j in range(first, min(first + CACHED, length)):
                    prefetch(left, ahead + j * WIDTH)
                    x, own = load(right, (k * length + j) * WIDTH), left[np.uint64(i), np.uint64(j)]
                    x = multiply_add(own[1], b, multiply_add(own[0], a, x))
                    x = multiply_add(own[3], d, multiply_add(own[2], c, x))
                    y = multiply_add(own[5], f, own[4] * e)
                    y = multiply_add(own[7], h, multiply_add(own[6], g, y))
                    store(right, (k * length + j) * WIDTH, x + y)
