"""The order in which R's quicksort leaves equal values.

The forest sums inexact class weights in this order, so it decides their rounding, and so the trees.
The sort is Singleton's (1969), Algorithm 347, CACM 12(3), with R's moving choice of pivot.
"""

import numpy as np

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.compiled import compiled

_SHORT = 10


def sort_columns(columns: Floats) -> tuple[Floats, Indices]:
    """Each row of ``columns`` (p, n) in ascending order, and the positions that its values came from."""
    order = columns.argsort(axis=1)
    values = np.sort(columns, axis=1)
    for column in np.flatnonzero((values[:, 1:] == values[:, :-1]).any(axis=1)):
        order[column] = _quicksort(columns[column])
    return values, order


@compiled
def _quicksort(values: Floats) -> Indices:
    order = np.arange(len(values))
    fraction = 0.375 + 0.0390625
    waiting = [(0, len(values) - 1)]
    while waiting:
        first, last = waiting.pop()
        if last - first <= _SHORT:
            if first > 0 or last <= first:
                _insertion_sort(values, order, first, last)
                continue
            if last < len(values) - 1:
                fraction += 0.0390625 if fraction < 0.5898437 else -0.21875
        low_end, high_start = _partition(values, order, first, first + int((last - first) * fraction), last)
        low, high = (first, low_end), (high_start, last)
        waiting.extend([high, low] if low_end - first <= last - high_start else [low, high])
    return order


@compiled
def _partition(values: Floats, order: Indices, first: int, middle: int, last: int) -> tuple[int, int]:
    for a, b in ((first, middle), (middle, last), (first, middle)):
        if values[order[a]] > values[order[b]]:
            order[a], order[b] = order[b], order[a]
    pivot = values[order[middle]]
    up, down = first, last
    while True:
        up, down = up + 1, down - 1
        while values[order[down]] > pivot:
            down -= 1
        while values[order[up]] < pivot:
            up += 1
        if up > down:
            return down, up
        order[up], order[down] = order[down], order[up]


@compiled
def _insertion_sort(values: Floats, order: Indices, first: int, last: int) -> None:
    for place in range(first + 1, last + 1):
        while place > first and values[order[place - 1]] > values[order[place]]:
            order[place - 1], order[place] = order[place], order[place - 1]
            place -= 1
