"""Put a value of the port in the place of one of R's, and see whether R then gives the port's result.

This settles what likeness cannot: a count that is off by one equals some other count by chance, and two
vectors may look alike without meaning the same.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from widebench.parity.locate.events import Event, Numbers
from widebench.parity.locate.matching import Side, are_close, layouts
from widebench.parity.locate.port_trace import as_numbers, leaves_of
from widebench.parity.locate.suspects import Stray, first_and_last, likeness, remoteness, upstream

_MOST_SWAPS = 150
_SWAPS_OF_ONE_VALUE = 6
_MOST_NUMBERS = 2_000_000

# The arrays in R's result: as it is, and then after each swap of an event's value.
Rerun = Callable[[Sequence[tuple[Event, Numbers]]], list[list[Numbers]]]


@dataclass(frozen=True)
class Swap:
    in_r: Stray
    in_port: Stray
    numbers: Numbers


def _candidates(r: Side, port: Side) -> Iterator[tuple[float, Swap]]:
    on_the_way = upstream(port.trace.last, port) | port.lacking.keys()
    ours = [Stray(event, *each) for event in first_and_last(on_the_way) for each in event.values.items()]
    ours.sort(key=remoteness)
    for event in first_and_last(upstream(r.trace.last, r)):
        name = event.statement.target
        if event.is_partial or (theirs := event.values.get(name)) is None:
            continue
        flat = theirs.ravel("F")
        distinct: dict[bytes, tuple[float, Swap]] = {}
        offsets = (0, 1) if event.statement.is_index and flat.max() > 1 else (0,)
        for stray in (each for each in ours if each.numbers.size == flat.size):
            forms = [form for offset in offsets for form in layouts(stray.numbers + offset)]
            if any(are_close(form, flat, 1e-10).all() for form in forms):
                continue
            strangeness = (event in r.lacking) / 4 + (stray.event in port.lacking) / 4
            for form in forms:
                swap = Swap(Stray(event, name, theirs), stray, form)
                distinct.setdefault(form.tobytes(), (likeness(form, flat) + strangeness, swap))
        yield from sorted(distinct.values(), key=lambda each: -each[0])[:_SWAPS_OF_ONE_VALUE]


def deciding_swap(r: Side, port: Side, output: Any, rerun: Rerun, tolerance: float) -> Swap | None:
    """The earliest of the swaps that bring the most of the port's result about, and spoil none of it."""
    wanted = [each for _, leaf in leaves_of(output, "") if (each := as_numbers(leaf)) is not None]
    wanted = [each for each in wanted if np.nan_to_num(each).any()]  # Too many swaps lead to zeros or NaN.
    swaps, numbers = [], 0
    for _, swap in sorted(_candidates(r, port), key=lambda each: -each[0])[:_MOST_SWAPS]:
        if (numbers := numbers + swap.numbers.size + sum(each.size for each in wanted)) < _MOST_NUMBERS:
            swaps.append(swap)
    if not (wanted and swaps):
        return None

    def brought_about(result: list[Numbers]) -> set[int]:
        return {
            place
            for place, ours in enumerate(wanted)
            for theirs in result
            if ours.size == theirs.size
            and any(are_close(each, theirs, tolerance).all() for each in layouts(ours))
        }

    before, *after = map(brought_about, rerun([(swap.in_r.event, swap.numbers) for swap in swaps]))
    gains = [
        (len(now), -swap.in_r.event.number, swap)
        for swap, now in zip(swaps, after, strict=True)
        if now > before
    ]
    return max(gains, key=lambda each: each[:2])[2] if gains else None
