"""Remember the result for the most recent array."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from widebench.numerics.arrays import Floats

Result = TypeVar("Result")


class LastInput(Generic[Result]):
    """A function of one array that is computed again only when the array's bits differ from the last call's.

    The function receives a private, read-only copy, so a caller who edits the array later spoils nothing.
    """

    def __init__(self, function: Callable[[Floats], Result]) -> None:
        self._function = function
        self._last: tuple[Floats, Result] | None = None

    def __call__(self, array: Floats) -> Result:
        last = self._last
        if last is not None and np.array_equal(last[0].view(np.uint64), array.view(np.uint64)):
            return last[1]
        last = self._last = None  # Free the old result before the new one is built.
        copy = np.array(array, order="C")
        copy.flags.writeable = False
        result = self._function(copy)
        self._last = (copy, result)
        return result

    def clear(self) -> None:
        """Forget the last call."""
        self._last = None
