"""What rounding accounts for.

Where a result cancels, two right programs differ in more than its last digits. So R is run again with the
last digits of the arguments changed, and an element may differ by a multiple of how far it then moves: its
room. The port's own movement counts too, but not where R's element is steady. So 1e-17 may equal 0 as a
residual, and never does as a p-value.

The changed runs are compared with each other, not with the first, so that a jump at a whole number, as from
``floor``, is not taken for rounding.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from widebench.parity.comparator.agreement import TINY, lenient, with_slack
from widebench.parity.comparator.elements import aligned, errors_of, is_by_column
from widebench.parity.comparator.gaps import MISSING, VALUES, gap_of, missing_unlike
from widebench.parity.comparator.measures import column_sizes
from widebench.parity.comparator.pairs import Compared, Pair
from widebench.parity.functions.arguments import on_columns
from widebench.parity.rules import TOLERANCE
from widebench.r.answers import Answer
from widebench.r.from_python import from_python
from widebench.r.value import RVector

Floats = NDArray[np.float64]

_DISTURBANCE = 2.0**-50  # times 1 to 4: from 4 to 32 units in the last place
MULTIPLE = 100
_STEADY = TOLERANCE / 10
# Rounding error takes few values, so a few changes of the last digits can leave it as it was.
_RUNS, _MOST_RUNS = 4, 12
_SECONDS = 10  # of R's time, after which two runs will do
_NOTICED = 1e-4  # no relative error of this size is excused on the port's word alone


@dataclass(frozen=True)
class _Held:
    value: Any


def holding(arguments: Sequence[Any], fixed: Sequence[int]) -> tuple[Any, ...]:
    """The arguments, with those at these places out of reach of `disturbed` until they are `released`."""
    return tuple(_Held(each) if place in fixed else each for place, each in enumerate(arguments))


def released(arguments: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(each.value if isinstance(each, _Held) else each for each in arguments)


def disturbed(value: Any, draw: int, wholes: bool, is_data: bool = False) -> Any:
    """With each fraction moved a little: outwards for a positive `draw`, and equal ones alike.

    With `wholes`, also the whole numbers in vectors and tables. One that stands alone is a setting.
    """

    def factors(numbers: Any) -> Any:
        numbers = np.array(numbers, float, ndmin=1)
        bits = (numbers.view(np.uint64) + np.uint64(abs(draw))) * np.uint64(0x9E3779B97F4A7C15)
        shares = ((bits ^ (bits >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)) / 2.0**64
        moves = (wholes and is_data) | (numbers != numbers.round())
        return 1 + np.sign(draw) * _DISTURBANCE * (1 + 3 * shares) * moves

    kinds = "fiu" if wholes else "f"
    if isinstance(value, pd.DataFrame):
        frame = on_columns(value, kinds, lambda numbers: disturbed(numbers, draw, wholes)).copy()
        for place in (at for at, dtype in enumerate(frame.dtypes) if not isinstance(dtype, np.dtype)):
            frame.isetitem(place, disturbed(frame.iloc[:, place], draw, wholes))
        return frame
    if isinstance(value, np.ndarray | pd.Series | pd.api.extensions.ExtensionArray):
        if value.dtype.kind not in kinds:
            return value
        is_data = True
        numbers = value if isinstance(value, np.ndarray) else value.to_numpy(float, na_value=np.nan)
        return value * factors(numbers).reshape(value.shape)
    if isinstance(value, Mapping):
        return {key: disturbed(item, draw, wholes) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(disturbed(item, draw, wholes, type(value) is list) for item in value)
    if isinstance(value, float) or (type(value) is int and wholes and is_data):
        return value * factors(value).item()
    return value


def _forms(arguments: Any) -> Iterator[bool]:
    """Whether to move whole numbers too: each choice that changes something more."""
    before = from_python(arguments).digest()
    for wholes in (False, True):
        if before != (before := from_python(disturbed(arguments, 1, wholes)).digest()):
            yield wholes


def _spreads(run: Callable[[Any], Floats | None], arguments: Any, wholes: bool) -> Iterator[Floats]:
    """The range of each number over ever more runs, from two on. `run` gives None where it is refused."""
    for direction in (1, -1):
        low: Any = np.nan
        high: Any = np.nan
        for draw in range(1, _MOST_RUNS + 1):
            if (numbers := run(disturbed(arguments, direction * draw, wholes))) is None:
                break
            low, high = np.fmin(low, numbers), np.fmax(high, numbers)
            if draw > 1:
                with np.errstate(invalid="ignore"):
                    yield np.where(high > low, high - low, 0)
        if draw > 2:
            return


def _is_measured(value: RVector) -> bool:
    is_plain = "class" not in value.attributes or value.inherits("difftime")
    return is_plain and value.type in ("logical", "integer", "double", "complex")


def sizes_in(value: RVector) -> Floats:
    """The size of each number in a value. Signs may be arbitrary, so they count for nothing."""
    if value.type == "list":
        return np.concatenate([np.empty(0), *map(sizes_in, value.elements)])
    return np.where(value.na, np.nan, np.abs(value.elements)) if _is_measured(value) else np.empty(0)


def largest_number(value: RVector) -> float:
    """The largest finite size of a number anywhere in the value, or 1 if that is more."""
    return max(1.0, float(column_sizes(sizes_in(value))))


def is_doubtful(value: RVector, arguments: Any) -> bool:
    """Whether an element is so small that only R can say if rounding decides it."""
    tiny = TINY * max(largest_number(value), largest_number(from_python(arguments)))

    def has_one(part: RVector) -> bool:
        if part.type == "list":
            return any(map(has_one, part.elements))
        sizes = sizes_in(part)
        return bool(
            np.any((sizes > 0) & (_NOTICED * sizes < np.maximum(tiny, TOLERANCE * column_sizes(sizes))))
        )

    return has_one(value)


def room_in_r(rerun: Callable[[Any], Answer], arguments: Any, value: RVector) -> RVector:
    """R's `value` for these arguments, with each number replaced by its room. See `as_room`."""
    sizes, seconds = sizes_in(value), 0.0
    scale = max(largest_number(value), largest_number(from_python(arguments)))
    tiny = (sizes > 0) & (sizes < TOLERANCE * scale)

    def run(changed: Any) -> Floats | None:
        nonlocal seconds
        answer = rerun(changed)
        seconds += np.nan_to_num(answer.seconds)
        return None if answer.error or len(again := sizes_in(answer.value)) != len(sizes) else again

    moved = np.zeros(len(sizes))
    for wholes in _forms(arguments):
        for runs, spread in enumerate(_spreads(run, arguments, wholes), 2):
            moved = np.maximum(moved, spread)
            are_steady = (moved > 0) & (MULTIPLE * moved < _STEADY / 100 * sizes)
            if seconds > _SECONDS or are_steady.all() or (runs >= _RUNS and moved[tiny].all()):
                break
    return as_room(value, moved)


def as_room(value: RVector, moved: Floats) -> RVector:
    """Each room as a power of 2, which stores well; 0 for a steady number, and NaN if it did not move."""
    with np.errstate(all="ignore"):
        rooms = 2.0 ** np.round(np.log2(MULTIPLE * moved))
    is_steady = rooms <= _STEADY * np.nan_to_num(sizes_in(value), posinf=0)
    rooms, used = np.where(moved > 0, np.where(is_steady, 0, rooms), np.nan), 0

    def filled(part: RVector) -> RVector:
        nonlocal used
        if part.type == "list":
            return part.with_items(map(filled, part.elements))
        if not _is_measured(part):
            return part
        used += len(part.na)
        return replace(part, type="double", elements=rooms[used - len(part.na) : used], was_nan=False)

    return filled(value)


def may_matter(compared: Compared, scale: float) -> bool:
    """Whether a part that differs would agree if all that could be rounding were."""
    return any(gap_of(pair).kind and not gap_of(lenient(pair, scale)).kind for pair in compared)


def rooms_of(compared: Compared, in_r: Compared | None) -> list[Any]:
    """The room of each pair's elements. `in_r` is the same pairing with R's room in place of R's value."""
    if in_r is None or not _alike(compared, in_r):
        return [None] * len(compared)
    return [
        np.abs(each.theirs.values) if isinstance(each, Pair) and each.has_numbers else None for each in in_r
    ]


def allowing(
    compared: Compared, rooms: list[Any], port: Callable[[Any], Compared], arguments: Any, scale: float
) -> Compared:
    """With the slack that R's `rooms` give, and as much of the port's own as is needed and allowed."""
    compared = [
        with_slack(pair, np.nan if room is None else room, scale)
        for pair, room in zip(compared, rooms, strict=True)
    ]
    if not may_matter(compared, scale):
        return compared
    for wholes, moved in _moves_of(compared, port, arguments):
        compared = [
            pair
            if own is None
            else with_slack(
                pair, np.where(_port_counts(pair, room, wholes) & np.isfinite(own), MULTIPLE * own, 0), scale
            )
            for pair, room, own in zip(compared, rooms, moved, strict=True)
        ]
        if not may_matter(compared, scale):
            break
    return compared


def _port_counts(pair: Any, room: Any, wholes: bool) -> Any:
    if room is None or is_by_column(pair):
        return True
    # R rounds what must be whole, so that it does not move says nothing for a port that does.
    return (room > 0) | (pair.theirs.values == 0) | (np.isnan(room) & (not wholes))


def _moves_of(
    compared: Compared, port: Callable[[Any], Compared], arguments: Any
) -> Iterator[tuple[bool, list[Any]]]:
    """How far the port's elements move, over ever more runs. What does not repeat is random: no room."""

    def numbers(pairs: Compared) -> Floats | None:
        if not _alike(compared, pairs):
            return None
        return np.concatenate(
            [
                [],
                *(
                    np.abs(aligned(each)).ravel()
                    for each in pairs
                    if isinstance(each, Pair) and each.has_numbers
                ),
            ]
        )

    shapes = _shapes(compared)
    ends = np.cumsum([np.prod(shape) if shape else 0 for shape in shapes])
    repeats = numbers(compared) == numbers(port(arguments))
    for wholes in _forms(arguments) if np.any(repeats) else ():
        for spread in _spreads(lambda changed: numbers(port(changed)), arguments, wholes):
            parts = np.split(np.where(repeats, spread, 0), ends[:-1])
            yield (
                wholes,
                [part.reshape(shape) if shape else None for part, shape in zip(parts, shapes, strict=True)],
            )


def _shapes(compared: Compared) -> list[Any]:
    return [isinstance(pair, Pair) and pair.has_numbers and pair.theirs.values.shape for pair in compared]


def _alike(one: Compared, other: Compared) -> bool:
    return _shapes(one) == _shapes(other)


@np.errstate(all="ignore")
def decides(compared: Compared, rooms: list[Any], port: Callable[[Any], Compared], arguments: Any) -> bool:
    """Whether rounding decides every element that differs, so that there is no right value to have.

    It does if R's room covers the difference, or if one side has no finite number and the other's is noise.
    """
    own: list[Any] | None = None
    for place, (pair, room) in enumerate(zip(compared, rooms, strict=True)):
        if not (kind := gap_of(pair).kind):
            continue
        if kind not in (VALUES, MISSING) or room is None or not isinstance(pair, Pair):
            return False
        ours, theirs = aligned(pair), pair.theirs.values
        left = errors_of(pair).wrong | missing_unlike(pair.ours, pair.theirs)
        is_noise = room > _NOTICED * np.abs(np.nan_to_num(theirs, posinf=0, neginf=0))
        left &= ~np.where(np.isfinite(ours - theirs), np.abs(ours - theirs) <= room, is_noise)
        if left.any() and not np.isfinite(theirs[left]).any():
            own = own or _largest_moves(compared, port, arguments)
            left &= ~(MULTIPLE * own[place] > _NOTICED * np.abs(ours))
        if left.any():
            return False
    return True


def _largest_moves(compared: Compared, port: Callable[[Any], Compared], arguments: Any) -> list[Any]:
    largest: list[Any] = [0.0] * len(compared)
    for _, moved in _moves_of(compared, port, arguments):
        largest = [
            was if now is None else np.maximum(was, now) for was, now in zip(largest, moved, strict=True)
        ]
    return largest
