"""Arguments with other last digits, and how far a result moves over them.

The changed runs are compared with each other, not with the first, so that a jump at a whole number, as from
``floor``, is not taken for rounding.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from widebench.numerics.arrays import Floats
from widebench.parity.functions.arguments import on_columns
from widebench.r.from_python import from_python

_DISTURBANCE = 2.0**-50  # times 1 to 4: from 4 to 32 units in the last place
# Rounding error takes few values, so a few changes of the last digits can leave it as it was.
_MOST_RUNS = 12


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
        # A hash of the number and the draw, with two multipliers of SplitMix64.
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


def forms(arguments: Any) -> Iterator[bool]:
    """Whether to move whole numbers too: each choice that changes something more."""
    before = from_python(arguments).digest()
    for wholes in (False, True):
        if before != (before := from_python(disturbed(arguments, 1, wholes)).digest()):
            yield wholes


def spreads(run: Callable[[Any], Floats | None], arguments: Any, wholes: bool) -> Iterator[Floats]:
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
