"""Make failing arguments smaller and simpler, for as long as they still fail."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from widebench.parity.functions.arguments import Arguments, on_columns
from widebench.parity.functions.variations import as_symmetric_as

Fails = Callable[[Arguments], bool]
# Numbers are simplified one by one only in an argument with no more distinct ones than this.
_FEW = 30


def shrunk(arguments: Arguments, fails: Fails) -> Arguments:
    """Arguments from which no single row or column can be taken, unless `fails` has stopped saying yes."""
    while True:
        before = arguments
        for key in [each for each in arguments.lengths() if each not in arguments.held]:
            arguments = _shortened(arguments, key, fails)
        while simpler := next(filter(fails, _simpler(arguments)), None):
            arguments = simpler
        if arguments is before:
            return arguments


def _shortened(arguments: Arguments, key: int, fails: Fails) -> Arguments:
    """Drop runs of rows or columns, halving the run's length down to one."""
    run = arguments.lengths()[key]
    while run > 1:
        run, start = (run + 1) // 2, 0
        while start < (length := arguments.lengths()[key]) and run < length:
            shorter = arguments.taken(key, np.delete(np.arange(length), slice(start, start + run)))
            if fails(shorter):
                arguments = shorter
            else:
                start += run
    return arguments


def _simpler(arguments: Arguments) -> Iterator[Arguments]:
    """With plainer numbers, and no new ties, which could make the two differ for another reason."""
    cost, distinct = _cost(arguments), _distinct(arguments)
    return (each for each in _candidates(arguments) if _distinct(each) == distinct and _cost(each) < cost)


def _candidates(arguments: Arguments) -> Iterator[Arguments]:
    everywhere = np.unique(_numbers(arguments, np.floating))
    yield arguments.changed(lambda frame: on_columns(frame, "f", partial(_places_in, everywhere)))
    for place, data in arguments.data.items():
        for frame in _plainer(data.frame):
            yield arguments.having(place, as_symmetric_as(data, frame))


def _plainer(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    yield on_columns(frame, "f", _ranks)
    yield on_columns(frame, "iu", _ranks, keep_dtypes=True)
    for digits in range(4):
        yield on_columns(frame, "f", partial(_rounded, digits))
    if len(distinct := np.unique(_finite(frame, np.floating))) <= _FEW:
        for number in distinct:
            rounded = (float(_rounded(digits, number)) for digits in range(4))
            for other in dict.fromkeys([1.0, 2.0, 3.0, 0.0, *rounded]):
                yield on_columns(frame, "f", partial(_replaced, number, other))


def _places_in(ordered: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(numbers), np.searchsorted(ordered, numbers) + 1, numbers)


def _ranks(numbers: np.ndarray) -> np.ndarray:
    """1, 2, 3 and so on in place of each column's values, which keeps their order and their ties."""
    return np.where(np.isfinite(numbers), pd.DataFrame(numbers).rank(method="dense"), numbers)


def _rounded(digits: int, numbers: np.ndarray) -> np.ndarray:
    return np.vectorize(lambda number: float(f"{number:.{digits}e}"), otypes=[float])(numbers)


def _replaced(number: float, other: float, numbers: np.ndarray) -> np.ndarray:
    return np.where(numbers == number, other, numbers)


def _finite(frame: pd.DataFrame, kind: type) -> np.ndarray:
    numbers = frame.select_dtypes(kind).to_numpy(float, na_value=np.nan).ravel()
    return numbers[np.isfinite(numbers)]


def _numbers(arguments: Arguments, kind: type) -> np.ndarray:
    return np.concatenate([[], *(_finite(data.frame, kind) for data in arguments.data.values())])


def _distinct(arguments: Arguments) -> list[list[int]]:
    return [data.frame.select_dtypes(np.number).nunique().tolist() for data in arguments.data.values()]


def _cost(arguments: Arguments) -> tuple[int, float, float]:
    """The characters that the floats take to write, their distance from 1, and the size of the integers."""
    floats = _numbers(arguments, np.floating)
    forms = ((repr(each).removesuffix(".0"), np.format_float_scientific(each)) for each in floats.tolist())
    written = sum(min(map(len, each)) for each in forms)
    return written, float(np.abs(floats - 1.1).sum()), float(np.abs(_numbers(arguments, np.integer)).sum())
