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
        for key in arguments.lengths():
            arguments = _shortened(arguments, key, fails)
        for place in arguments.data:
            arguments = _simplified(arguments, place, fails)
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


def _simplified(arguments: Arguments, place: int, fails: Fails) -> Arguments:
    while True:
        data = arguments.data[place]
        frames = (as_symmetric_as(data, frame) for frame in _candidates(data.frame))
        cost = _cost(data.frame)
        simpler = (arguments.having(place, frame) for frame in frames if _cost(frame) < cost)
        if (found := next(filter(fails, simpler), None)) is None:
            return arguments
        arguments = found


def _candidates(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    yield on_columns(frame, "f", _ranks)
    for digits in range(4):
        yield on_columns(frame, "f", partial(_rounded, digits))
    if len(distinct := np.unique(_numbers(frame))) <= _FEW:
        for number in distinct:
            for other in dict.fromkeys([1, 2, 3, 0, *(_rounded(digits, number) for digits in range(4))]):
                yield on_columns(frame, "f", partial(_replaced, number, other))


def _ranks(numbers: np.ndarray) -> np.ndarray:
    """1, 2, 3 and so on in place of each column's values, which keeps their order and their ties."""
    return np.where(np.isfinite(numbers), pd.DataFrame(numbers).rank(method="dense"), numbers)


def _rounded(digits: int, numbers: np.ndarray) -> np.ndarray:
    return np.vectorize(lambda number: float(f"{number:.{digits}e}"))(numbers)[()]


def _replaced(number: float, other: float, numbers: np.ndarray) -> np.ndarray:
    return np.where(numbers == number, other, numbers)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    numbers = frame.select_dtypes(np.floating).to_numpy(float, na_value=np.nan).ravel()
    return numbers[np.isfinite(numbers)]


def _cost(frame: pd.DataFrame) -> tuple[int, float]:
    """The characters that the numbers take to write, and then their distance from 1."""
    numbers = _numbers(frame)
    written = (
        min(len(repr(each).removesuffix(".0")), len(np.format_float_scientific(each)))
        for each in numbers.tolist()
    )
    return sum(written), float(np.abs(numbers - 1.1).sum())
