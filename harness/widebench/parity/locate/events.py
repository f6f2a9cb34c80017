"""What either side computed, statement by statement."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
RETURNED = "the value returned"  # stands where a variable's name would


@dataclass(frozen=True)
class Statement:
    """A place in R's code or in the port's.

    `owner` is R's function or the port's file. `is_index` marks R's values that a port would count from 0.
    """

    owner: str
    line: int
    text: str
    target: str = ""
    is_index: bool = False
    is_compiled: bool = False


@dataclass(eq=False)
class Event:
    """One run of a statement: its arrays by name, and the events whose variables it read.

    An event that `is_partial` changed a part of its variable, and has only that part. One that
    `is_argument` holds what both sides were given.
    """

    number: int
    statement: Statement
    values: dict[str, Numbers]
    inputs: list["Event"] = field(default_factory=list, repr=False)
    is_partial: bool = False
    is_argument: bool = False


@dataclass(frozen=True)
class Trace:
    """`last` are the events that gave the result. A trace that `is_cut` lacks values that were too large."""

    events: list[Event]
    last: list[Event]
    is_cut: bool = False
