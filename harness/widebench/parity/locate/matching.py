"""Which of R's values the port has too, under whatever name and in whatever layout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from widebench.parity.locate.events import Event, Numbers, Statement, Trace

_LINES_OF_A_MATRIX = 200
_NOISE = 1e-13


def are_close(ours: Numbers, theirs: Numbers, tolerance: float) -> np.ndarray:
    """Element by element. What is rounding noise beside the largest element counts as zero."""
    sizes = np.abs(theirs[np.isfinite(theirs)])
    floor = _NOISE * (sizes.max() if sizes.size > 1 else 0.1)
    return np.isclose(ours, theirs, tolerance, floor, equal_nan=True)


def is_telling(numbers: Numbers) -> bool:
    """Whether two programs are unlikely to have this value by chance."""
    finite = numbers[np.isfinite(numbers)]
    return bool(np.any(finite * 8 != np.round(finite * 8)) or len(np.unique(finite[:1000])) > 3)


def layouts(numbers: Numbers) -> list[Numbers]:
    return [numbers] if numbers.ndim == 1 else [numbers.ravel("F"), numbers.ravel("C")]


def series_of(events: Iterable[Event]) -> dict[tuple[Statement, str], Numbers]:
    """What a statement gave over the turns of a loop, as one array."""
    turns = defaultdict(list)
    for event in events:
        for name, numbers in event.values.items():
            turns[event.statement, name].append(numbers)
    return {
        key: np.squeeze(arrays)
        for key, arrays in turns.items()
        if len(arrays) > 1 and arrays[0].ndim == 1 and len({each.shape for each in arrays}) == 1
    }


class Stock:
    """One side's values, to look others up in. Each is found with the event that first had it."""

    def __init__(self, trace: Trace, tolerance: float) -> None:
        self._tolerance = tolerance
        self._by_size: dict[int, list[tuple[Numbers, Event]]] = defaultdict(list)
        first: dict[Statement, Event] = {}
        for event in trace.events:
            first.setdefault(event.statement, event)
            for numbers in event.values.values():
                self._add(numbers, event)
        for (statement, _), numbers in series_of(trace.events).items():
            self._add(numbers, first[statement], with_lines=False)
        self._sums = {
            size: np.array([_summary(numbers) for numbers, _ in held]) for size, held in self._by_size.items()
        }
        arrays = [numbers.ravel() for event in trace.events for numbers in event.values.values()]
        self._elements = np.unique(np.concatenate([[np.inf], *arrays]))
        self._lengths = {
            length
            for event in trace.events
            for numbers in event.values.values()
            for length in (*numbers.shape, numbers.size)
        }

    def _add(self, numbers: Numbers, event: Event, with_lines: bool = True) -> None:
        for flat in (*layouts(numbers), *(_lines(numbers) if with_lines else ())):
            self._by_size[flat.size].append((flat, event))

    def holder(self, numbers: Numbers) -> Event | None:
        """The first event that has these numbers in this order, whole or as a row or column."""
        flat = numbers.ravel("F")
        if (sums := self._sums.get(flat.size)) is not None:
            near = np.isclose(sums, _summary(flat), 10 * self._tolerance, _NOISE * flat.size)
            for place in np.flatnonzero(near)[:500]:
                held, event = self._by_size[flat.size][place]
                if are_close(held, flat, self._tolerance).all():
                    return event
        return None

    def has(self, numbers: Numbers, offset: int = 0) -> bool:
        """Also as an element of an array, as a length, or column by column. An index may be `offset` away."""
        if self.holder(numbers) or (offset and _are_whole(numbers) and self.holder(numbers + offset)):
            return True
        if numbers.ndim == 2:
            return any(all(map(self.holder, lines)) for lines in (numbers.T, numbers) if len(lines) <= 50)
        if numbers.size > 1:
            return bool(np.all(numbers == numbers[0])) and self.has(numbers[:1])
        if not is_telling(numbers):
            return numbers[0] in self._lengths
        place = int(np.searchsorted(self._elements, numbers[0]))
        return bool(are_close(self._elements[max(place - 1, 0) : place + 1], numbers, self._tolerance).any())


def _lines(numbers: Numbers) -> Iterator[Numbers]:
    if numbers.ndim == 2:
        yield from numbers[:_LINES_OF_A_MATRIX]
        yield from numbers.T[:_LINES_OF_A_MATRIX]


def _has_data(event: Event) -> bool:
    return any(numbers.size > 1 for numbers in event.values.values())


def _summary(flat: Numbers) -> float:
    return float(np.abs(flat[np.isfinite(flat)]).sum())


def _are_whole(numbers: Numbers) -> bool:
    return bool(np.all((numbers == np.round(numbers)) | np.isnan(numbers)))


@dataclass
class Side:
    """A trace, seen against the other side's.

    Attributes
    ----------
    lacking : dict
        For each event that has some, its values that the other side does not have.
    shared : dict
        For each event whose values the other side has beyond chance: the port's first event that has them.
    """

    trace: Trace
    lacking: dict[Event, dict[str, Numbers]] = field(default_factory=dict)
    shared: dict[Event, Event | None] = field(default_factory=dict)

    def sources(self, event: Event) -> set[Event]:
        """The nearest shared values that an event was made from, as the port's events."""
        found, seen, waiting = set(), {event}, list(event.inputs)
        while waiting and len(seen) < 2000:
            if (each := waiting.pop()) not in seen:
                seen.add(each)
                if holder := self.shared.get(each):
                    found.add(holder)
                else:
                    waiting += each.inputs
        return found


def matched(r: Trace, port: Trace, tolerance: float, in_time: Iterable[None]) -> tuple[Side, Side]:
    """R's side and the port's. `in_time` is asked for an item before each event, and may raise."""
    of_port, of_r, clock = Stock(port, tolerance), Stock(r, tolerance), iter(in_time)
    sides = Side(r), Side(port)
    for side, other in zip(sides, (of_port, of_r), strict=True):
        whole = {key for key, series in series_of(side.trace.events).items() if other.holder(series)}
        for event in side.trace.events:
            next(clock)
            offset = 1 if other is of_r else -event.statement.is_index
            lacking = {
                name: numbers
                for name, numbers in event.values.items()
                if (event.statement, name) not in whole
                and not other.has(numbers, offset if other is of_port or numbers.size > 1 else 0)
            }
            if lacking and not event.is_argument:
                side.lacking[event] = lacking
            elif event.is_argument:
                holders = (of_port.holder(numbers) for numbers in event.values.values())
                side.shared[event] = next(filter(None, holders), None) if _has_data(event) else None
            elif not event.is_partial and (telling := [*filter(is_telling, event.values.values())]):
                side.shared[event] = of_port.holder(telling[0]) or of_port.holder(telling[0] - 1)
    return sides
