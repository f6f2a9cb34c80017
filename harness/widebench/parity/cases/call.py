"""One call of an R function with R's answer, and its arguments as a port takes them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from widebench.r.answers import Answer
from widebench.r.to_python import to_python
from widebench.r.value import RVector

_VALUES_SHOWN = 6


@dataclass(frozen=True, eq=False)
class RCall:
    """What is stored of a case.

    Attributes
    ----------
    r_arguments, r_attributes : RVector
        Lists, with an item for each argument. Attributes are those that no Python value has.
    origin, change : str
        The example, test or script that made the call, and how its arguments were varied, if they were.
    random : bool
        Whether R drew random numbers, after ``set.seed(seed)``.
    changing : tuple of str
        The parts of the result that another seed or run changes. "" stands for the whole.
    reached : int
        A bit for each of the function's probes.
    room : RVector or None
        How far rounding moves R's result.
    unstored : tuple of str
        The parts of the result that are functions.
    takes_vector : bool
        Whether the function's first argument is a vector in other cases, so that one number is one too.
    """

    package: str
    function: str
    r_arguments: RVector = field(repr=False)
    r_attributes: RVector = field(repr=False)
    answer: Answer = field(repr=False)
    origin: str
    change: str = ""
    seed: int = 1
    random: bool = False
    changing: tuple[str, ...] = ()
    reached: int = field(default=0, repr=False)
    room: RVector | None = field(default=None, repr=False)
    unstored: tuple[str, ...] = field(default=(), repr=False)
    takes_vector: bool = field(default=False, repr=False)

    @cached_property
    def id(self) -> str:
        """The same for the same arguments, in any harvest."""
        whole = RVector.of("list", [self.r_arguments, *filter(_has_items, self.r_attributes.elements)])
        return f"{self.function}-{whole.digest()[:6]}"

    @property
    def names(self) -> list[str]:
        """R's name for each argument. One without is ``..1``, ``..2`` and so on, as in R."""
        given = self.r_arguments.attribute("names") or [""] * len(self.r_arguments.elements)
        numbers = iter(range(1, len(given) + 1))
        return [name or f"..{next(numbers)}" for name in given]

    @property
    def arguments(self) -> dict[str, Any]:
        """Under R's names, as arrays, tables and plain values."""
        return {name: self.argument(name) for name in self.names}

    @property
    def attributes(self) -> dict[str, dict[str, Any]]:
        """What an argument has in R besides, such as the ``tsp`` of a time series."""
        dressed = zip(self.names, self.r_attributes.elements, strict=False)
        return {name: for_port(each) for name, each in dressed if _has_items(each)}

    @property
    def result(self) -> Any:
        """R's result, or None if R stopped."""
        return to_python(self.answer.value)

    @property
    def error(self) -> str:
        """R's message, if it stopped."""
        return self.answer.error

    @property
    def source(self) -> str:
        return f"{self.origin}, with {self.change}" if self.change else self.origin

    def __str__(self) -> str:
        """The call, with only the size of a long argument."""
        given = (
            f"{name}={_briefly(value)}".removeprefix(f"{name}=" * name.startswith(".."))
            for name, value in self.arguments.items()
        )
        return f"{self.function}({', '.join(given)})"

    def argument(self, name: str, labelled: bool = False) -> Any:
        place = self.names.index(name)
        value = self.r_arguments.elements[place]
        if place == 0 and self.takes_vector and value.type in ("integer", "double") and value.shape == (1,):
            value = value.having({"dim": RVector.of("integer", [1])})
        return for_port(value, labelled)


def _briefly(value: Any) -> str:
    if isinstance(value, list | dict):
        return f"<a list of {len(value)}>"
    if np.ndim(value) == 0:
        return repr(value)
    if np.ndim(value) == 1 and len(value) <= _VALUES_SHOWN:
        items = (
            f"{each:.6g}" if isinstance(each, float) else repr(each) for each in np.asarray(value).tolist()
        )
        return f"[{', '.join(items)}]"
    return f"<{' × '.join(map(str, np.shape(value)))} values>"


def _has_items(value: RVector) -> bool:
    return len(value.elements) > 0


def for_port(value: RVector, labelled: bool = False) -> Any:
    """As Python's libraries expect it: NaN for a missing number, and an int for a single whole one.

    Vectors and matrices are NumPy arrays. If `labelled`, those with names are pandas objects.
    """
    if value.inherits("data.frame"):
        return _with_nan(to_python(value))
    if value.type == "list":
        items, names = [for_port(each, labelled) for each in value.elements], value.attribute("names")
        return (
            dict(zip(names, items, strict=True))
            if names and all(names) and len(set(names)) == len(names)
            else items
        )
    if not labelled:
        kept = {name: each for name, each in value.attributes.items() if name not in ("names", "dimnames")}
        value = RVector(value.type, value.elements, value.na, kept)
    result = _with_nan(to_python(value))
    return (
        int(result) if isinstance(result, float) and result.is_integer() and abs(result) < 2**31 else result
    )


def _with_nan(value: Any) -> Any:
    if value is pd.NA:
        return np.nan
    if isinstance(value, np.ma.MaskedArray):
        return np.ma.filled(value.astype(np.result_type(value, float)), np.nan)
    if isinstance(value, pd.Series) and value.dtype.kind in "biuf" and not isinstance(value.dtype, np.dtype):
        return value.astype(float)
    if isinstance(value, pd.DataFrame):
        for place in range(value.shape[1]):
            value.isetitem(place, _with_nan(value.iloc[:, place]))
    return value
