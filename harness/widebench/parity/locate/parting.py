"""The statement to name, from the look-alikes and the swaps."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from widebench.parity.locate.events import RETURNED, Event, Statement
from widebench.parity.locate.matching import Side
from widebench.parity.locate.suspects import Stray, borne_out, first_look_alike, likeness, upstream
from widebench.parity.locate.swaps import Swap

_BEYOND_DOUBT = 0.8


@dataclass(frozen=True)
class Parting:
    """R's value and the port's nearest.

    Attributes
    ----------
    statement : Statement
        The one to name: that of `in_r`, or the one that called for it.
    is_proven : bool
        Whether R, given the port's value, gives more of the port's result.
    unseen : list of Statement
        Earlier ones on the way to it, whose values the port does not store.
    """

    statement: Statement
    in_r: Stray
    in_port: Stray | None
    is_proven: bool
    unseen: list[Statement]


def parting_of(r: Side, port: Side, swap: Swap | None) -> Parting | None:
    """None if the port has every value that leads to R's result, and no swap explains the difference."""
    theirs, ours = first_look_alike(r, port)
    is_proven = swap is not None and not (theirs and ours and _outweighs(theirs, ours, swap, r))
    if swap and is_proven:
        theirs, ours = swap.in_r, swap.in_port
    if theirs is None:
        return None
    returned = ours and _from_helper(ours, port)
    mirrors = returned and not theirs.event.statement.is_compiled
    named = theirs.event if mirrors else _assigning(theirs.event, r)
    if mirrors and not named.statement.target:
        ours = returned
    before = sorted(upstream(named.inputs, r) & r.lacking.keys() - borne_out(r), key=lambda each: each.number)
    unseen = dict.fromkeys(each.statement for each in before if each.statement.owner == named.statement.owner)
    shown = [each for each in unseen if each not in (named.statement, theirs.event.statement)]
    return Parting(named.statement, theirs, ours, is_proven, shown if ours else [])


def _outweighs(theirs: Stray, ours: Stray, swap: Swap, r: Side) -> bool:
    """One swap cannot undo a fault that acts in every turn of a loop, nor the first of two faults."""
    if theirs.event.number >= swap.in_r.event.number or theirs.event not in upstream([swap.in_r.event], r):
        return False
    turns = Counter(event.statement for event in r.lacking)[theirs.event.statement]
    if not theirs.event.statement.target and np.array_equal(theirs.numbers, swap.in_r.numbers):
        return False  # the same value, before it was handed back
    return turns > 1 or likeness(ours.numbers, theirs.numbers) >= _BEYOND_DOUBT


def _from_helper(ours: Stray, port: Side) -> Stray | None:
    """The same value as a helper of the port's own returned it, if one did."""
    for event in (ours.event, *ours.event.inputs):
        is_helper = event not in port.trace.last and "site-packages" not in event.statement.owner
        if is_helper and np.array_equal(event.values.get(RETURNED, ()), ours.numbers, equal_nan=True):
            return Stray(event, RETURNED, ours.numbers)
    return None


def _assigning(event: Event, r: Side) -> Event:
    """What a function such as `median` returns is named where its caller uses it."""
    found = event
    for later in r.trace.events[event.number + 1 :]:
        if found.statement.target:
            break
        if found in later.inputs:
            found = later
    return found if found.statement.target.strip() == found.statement.target != "" else event
