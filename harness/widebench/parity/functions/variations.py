"""What real data bring, applied to an example."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from widebench.parity.functions.arguments import Arguments, Data, on_columns

Change = Callable[[pd.DataFrame, Generator], pd.DataFrame]
Variation = Callable[[Arguments, Generator], Arguments]


def _ties(frame: pd.DataFrame, random: Generator) -> pd.DataFrame:
    few = random.choice(len(frame), max(1, min(len(frame) // 2, 4)), replace=False)
    return frame.iloc[random.choice(few, len(frame))].set_axis(frame.index)


def _constant(frame: pd.DataFrame, random: Generator) -> pd.DataFrame:
    return frame.iloc[[0] * len(frame)].set_axis(frame.index)


def _one_cell(frame: pd.DataFrame, random: Generator) -> np.ndarray:
    return np.arange(frame.size).reshape(frame.shape) == random.integers(frame.size)


def _missing(frame: pd.DataFrame, random: Generator) -> pd.DataFrame:
    can_miss = [not isinstance(dtype, np.dtype) or dtype.kind in "fOM" for dtype in frame.dtypes]
    return frame.mask(_one_cell(frame, random) & can_miss)


def _zero(frame: pd.DataFrame, random: Generator) -> pd.DataFrame:
    return frame.mask(_one_cell(frame, random) & [dtype.kind in "iuf" for dtype in frame.dtypes], 0)


def _floats(change: Callable[[np.ndarray], np.ndarray]) -> Change:
    return lambda frame, random: on_columns(frame, "f", change)


def _far_from_zero(numbers: np.ndarray) -> np.ndarray:
    """Far enough to show a cancelling formula, and near enough for a sound one to keep ten digits."""
    return numbers + 1e6 * np.abs(np.nan_to_num(numbers - numbers[0], posinf=0, neginf=0)).max(axis=0) / 4


_OF_VALUES: dict[str, list[Change]] = {
    "ties": [_ties, _floats(np.round), _floats(lambda numbers: np.round(2 * numbers) / 2)],
    "a constant column": [_constant],
    "missing values": [_missing],
    "zeros and negatives": [_zero, _floats(np.negative)],
    "extreme scales": [
        *(_floats(partial(np.multiply, by)) for by in (1e3, 1e12, 1e-12)),
        _floats(_far_from_zero),
    ],
}
_OF_ROWS: dict[str, list[Callable[[int, Generator], np.ndarray]]] = {
    "repeated rows": [lambda n, random: np.append(np.arange(n), random.integers(n, size=1 + n // 4))],
    "another order": [lambda n, random: random.permutation(n)],
    "fewer rows": [lambda n, random, kept=kept: np.arange(n)[:kept] for kept in (-1, 3, 2)],  # type: ignore[misc]
    "one row": [lambda n, random: np.arange(1)],
}
KINDS = (*_OF_VALUES, *_OF_ROWS)
# These also come by the way, as when rounding makes ties. Each tests a column's counts of values and rows.
_BY_THE_WAY: dict[str, Callable[[int, int], bool]] = {
    "ties": lambda distinct, rows: distinct < rows,
    "a constant column": lambda distinct, rows: distinct == 1 < rows,
    "one row": lambda distinct, rows: rows == 1,
}


def brings_in(varied: Arguments, example: Arguments, kinds: Sequence[str]) -> bool:
    """Whether a column has come to be of one of these kinds, which it was not in the example."""

    def marked(arguments: Arguments, kind: str) -> set[tuple[int, object]]:
        return {
            (place, name)
            for place, data in arguments.data.items()
            for name, column in data.frame.items()
            if _BY_THE_WAY[kind](column.astype(str).nunique(dropna=False), len(column))
        }

    return any(marked(varied, kind) - marked(example, kind) for kind in kinds if kind in _BY_THE_WAY)


def variations(
    example: Arguments, kinds: Sequence[str], random: Generator
) -> Iterator[tuple[str, Arguments]]:
    """Each variation of each argument, with its kind, and then as many pairs of them, drawn at random."""
    single = [each for kind in KINDS if kind in kinds for each in _of_kind(example, kind)]
    for kind, vary in single:
        yield kind, vary(example, random)
    for first, second in random.integers(len(single), size=(len(single), 2)) if single else ():
        (one_kind, one), (other_kind, other) = single[first], single[second]
        if all((varied := one(example, random)).lengths().values()):
            yield " and ".join(dict.fromkeys([one_kind, other_kind])), other(varied, random)


def _of_kind(example: Arguments, kind: str) -> Iterator[tuple[str, Variation]]:
    for rows in _OF_ROWS.get(kind, ()):
        for key in dict.fromkeys(data.axes[0] for data in example.data.values()):
            if key not in example.held:
                yield kind, partial(_take, key, rows)
    for change in _OF_VALUES.get(kind, ()):
        for place, data in example.data.items():
            if (width := data.frame.shape[1]) > 1:
                # A table's columns each mean something else; a matrix's are alike.
                for column in range(min(width, 6 if isinstance(data.example, pd.DataFrame) else 1)):
                    yield kind, partial(_change, [place], partial(_in_column, column, change))
            yield kind, partial(_change, [place], change)
        if len(example.data) > 1:
            yield kind, partial(_change, list(example.data), change)


def _take(key: int, rows: Callable[..., np.ndarray], arguments: Arguments, random: Generator) -> Arguments:
    return arguments.taken(key, rows(arguments.lengths()[key], random))


def _in_column(column: int, change: Change, frame: pd.DataFrame, random: Generator) -> pd.DataFrame:
    frame, column = frame.copy(), column % frame.shape[1]
    frame.isetitem(column, change(frame.iloc[:, [column]], random).iloc[:, 0])
    return frame


def _change(places: list[int], change: Change, arguments: Arguments, random: Generator) -> Arguments:
    for place in places:
        data = arguments.data[place]
        arguments = arguments.having(place, as_symmetric_as(data, change(data.frame, random)))
    return arguments


def as_symmetric_as(data: Data, frame: pd.DataFrame) -> pd.DataFrame:
    """`frame`, symmetric if the example was, and with the example's diagonal of zeros if it had one."""
    if data.axes[0] != data.axes[1]:
        return frame
    example = np.asarray(data.example)
    if example.dtype.kind not in "iuf" or not np.allclose(example, example.T, rtol=1e-12, atol=0):
        return frame
    upper = np.triu(frame.to_numpy(), 0 if example.diagonal().any() else 1)
    return pd.DataFrame(upper + np.triu(upper, 1).T, frame.index, frame.columns)
