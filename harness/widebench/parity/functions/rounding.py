"""What rounding accounts for.

Where the exact result is 0, two right programs give unrelated tiny numbers. A difference is put down to
rounding if it is tiny beside the numbers at hand, and a side's own result moves as far with the last digits
of the arguments. So 1e-17 may equal 0 as a residual, and never does as a p-value.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from widebench.parity.alignment import column_sizes
from widebench.parity.functions.gaps import aligned, gap_of
from widebench.parity.functions.pairs import Compared, Mismatch, Pair
from widebench.r.value import RVector

_TINY = 1e-13
_MOVES = 100
DRAWS = 8  # rounding error takes few values, so one change of the last digits can leave it as it was


def largest_number(value: RVector) -> float:
    """The largest finite size of a number anywhere in the value, or 1 if that is more."""
    if value.type == "list":
        return max(map(largest_number, value.elements), default=1.0)
    is_measured = value.type in ("double", "complex") and "class" not in value.attributes
    return max(1.0, float(column_sizes(value.elements))) if is_measured else 1.0


def lenient(pair: Pair | Mismatch, scale: float) -> Pair | Mismatch:
    """With every tiny difference put down to rounding."""
    return _with_slack(pair, np.inf, scale)


def may_matter(compared: Compared, scale: float) -> bool:
    """Whether a part that differs would agree if every tiny difference were rounding."""
    return any(gap_of(pair).kind and not gap_of(lenient(pair, scale)).kind for pair in compared)


@np.errstate(invalid="ignore")
def with_ports(compared: Compared, repeat: Compared, moved: Compared, scale: float) -> Compared:
    """With room for the port's movement. What does not repeat is random, and gets none."""
    if not _alike(compared, repeat) or not _alike(compared, moved):
        return compared

    def room(pair: Any, same: Any, other: Any) -> Any:
        return np.where(aligned(same) == aligned(pair), np.abs(aligned(other) - aligned(pair)), 0)

    return [
        _with_slack(pair, room(pair, same, other), scale) if _has_numbers(pair) else pair
        for pair, same, other in zip(compared, repeat, moved, strict=True)
    ]


@np.errstate(invalid="ignore")
def with_rs(compared: Compared, moved: Compared, scale: float) -> Compared:
    """With room for R's movement. In `moved`, R's second answer takes the port's place."""
    if not _alike(compared, moved):
        return compared

    def room(other: Any) -> Any:
        return np.abs(aligned(other) - other.theirs.values)

    return [
        _with_slack(pair, room(other), scale) if _has_numbers(pair) else pair
        for pair, other in zip(compared, moved, strict=True)
    ]


def _has_numbers(pair: Pair | Mismatch) -> bool:
    return isinstance(pair, Pair) and pair.is_whole and not (pair.ours.is_text or pair.theirs.is_text)


def _alike(one: Compared, other: Compared) -> bool:
    def shapes(compared: Any) -> list[Any]:
        return [_has_numbers(pair) and pair.theirs.values.shape for pair in compared]

    return shapes(one) == shapes(other)


def _with_slack(pair: Any, movement: Any, scale: float) -> Pair | Mismatch:
    if not _has_numbers(pair):
        return pair
    tiny = _TINY * max(scale, np.max(column_sizes(pair.theirs.values)))
    slack = np.minimum(tiny, _MOVES * np.where(np.isnan(movement), 0, np.minimum(movement, tiny)))
    return replace(pair, slack=np.maximum(pair.slack, slack))
