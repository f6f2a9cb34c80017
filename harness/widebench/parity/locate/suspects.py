"""Of R's values that the port lacks, the one at which the two part.

Most of them are harmless: the port never stores them. So only those count that lead to the result without
passing a value that the port has again, and the first is named for which the port holds a look-alike.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from widebench.parity.locate.events import RETURNED, Event, Numbers, Statement
from widebench.parity.locate.matching import Side, are_close, is_telling, layouts, series_of

_MOST_COMPARED = 300
_ALIKE, _PLAINLY_ALIKE = 0.45, 0.7


@dataclass(frozen=True, eq=False)
class Stray:
    """A value that one side alone has."""

    event: Event
    name: str
    numbers: Numbers
    is_series: bool = False


def upstream(starts: Iterable[Event], side: Side) -> set[Event]:
    """The events that these come from, as far back as the values that both sides have."""
    found: set[Event] = set()
    waiting = list(starts)
    while waiting:
        if (event := waiting.pop()) not in found and event not in side.shared:
            found.add(event)
            waiting += event.inputs
    return found


def borne_out(side: Side) -> set[Event]:
    """If something that both sides have was made from a value, that value was most likely right too."""
    return upstream((each for event in side.shared for each in event.inputs), side)


def first_and_last(events: Iterable[Event]) -> list[Event]:
    """Of each statement the first two runs and the last, in their order."""
    runs: dict[Statement, list[Event]] = {}
    for event in sorted(events, key=lambda each: each.number):
        if not event.is_argument:
            runs.setdefault(event.statement, []).append(event)
    kept = {event for each in runs.values() for event in (*each[:2], each[-1])}
    return sorted(kept, key=lambda each: each.number)[:_MOST_COMPARED]


def _strays(side: Side, events: Iterable[Event]) -> Iterator[Stray]:
    """With what a statement gave over a whole loop."""
    series = series_of(side.trace.events)
    for event in first_and_last(side.lacking.keys() & events):
        for name, numbers in side.lacking[event].items():
            yield Stray(event, name, numbers)
            if (whole := series.pop((event.statement, name), None)) is not None:
                yield Stray(event, name, whole, is_series=True)


def likeness(ours: Numbers, theirs: Numbers) -> float:
    """From 0 to 1: how plausibly the port's value was meant to be R's."""
    flat = theirs.ravel("F")
    if ours.size == flat.size:
        return max(_likeness(each, flat) for each in layouts(ours))
    if min(ours.size, flat.size) < 3 or not is_telling(flat):
        return 0.0
    # One side has dropped or added a few elements.
    return 0.8 * float(np.isin(ours, flat).sum() / ours.size * np.isin(flat, ours).sum() / flat.size)


def _likeness(ours: Numbers, theirs: Numbers) -> float:
    equal = are_close(ours, theirs, 1e-8)
    finite = np.isfinite(ours) & np.isfinite(theirs)
    one, other = ours[finite], theirs[finite]
    if not one.size:
        return 0.3
    scale = max(np.abs(one).max(), np.abs(other).max(), np.finfo(float).tiny)
    one, other = one / scale, other / scale
    distance = np.linalg.norm(one - other) / max(np.linalg.norm(one), np.linalg.norm(other), 1e-300)
    signs = [1 - min(float(distance), 1) ** 0.7]
    if ours.size == 1:
        # One number is near another by chance more easily than an array is, and far from it more easily too.
        return max(0.8 * signs[0], 0.25 * (is_telling(ours) and is_telling(theirs)))
    if one.size > 3 and np.ptp(one) > 0 and np.ptp(other) > 0:
        signs.append(0.75 * float(np.corrcoef(one, other)[0, 1]) ** 2)
    if is_telling(theirs):
        signs.append(0.5 + equal.mean() / 2 if is_telling(theirs[equal]) else 0)
        signs.append(0.7 * bool(are_close(np.sort(ours), np.sort(theirs), 1e-8).all()))
    return float(max(signs))


def remoteness(orphan: Stray) -> tuple[bool, bool, int]:
    """Of equal values, a porter would rather see a variable, and in their own code than in a library's."""
    return (
        orphan.name.startswith(RETURNED),
        "site-packages" in orphan.event.statement.owner,
        orphan.event.number,
    )


def _paired(
    suspects: list[Stray], orphans: list[Stray], r: Side, port: Side
) -> dict[Stray, tuple[Stray, float]]:
    """Each of R's statements with at most one of the port's, the most alike first.

    Being made from the same shared values counts towards it, since two numbers alone say little.
    """
    r_sources = {each.event: r.sources(each.event) for each in suspects}
    port_sources = {each.event: port.sources(each.event) for each in orphans}
    astray = upstream(port.trace.last, port) - borne_out(port)
    scored = []
    for suspect in suspects:
        for orphan in orphans:
            offsets = (0, 1) if suspect.event.statement.is_index else (0,)
            alike = max(likeness(orphan.numbers + offset, suspect.numbers) for offset in offsets)
            if alike or orphan.numbers.size == suspect.numbers.size:
                ours, theirs = port_sources[orphan.event], r_sources[suspect.event]
                kinship = len(ours & theirs) / len(ours | theirs) if theirs else 0.5 * (not ours) + 0.25
                doubt = 0.15 * (alike < _PLAINLY_ALIKE and orphan.event not in astray)
                scored.append((0.7 * alike + 0.3 * kinship - doubt, suspect, orphan))
    scored.sort(key=lambda each: (-round(each[0], 9), each[1].event.number, remoteness(each[2])))
    pairs = {}
    taken: set[tuple[Statement, str]] = set()
    for score, suspect, orphan in scored:
        places = {(each.event.statement, each.name) for each in (suspect, orphan)}
        if not places & taken:
            pairs[suspect] = orphan, score
            taken |= places
    return pairs


def first_look_alike(r: Side, port: Side) -> tuple[Stray | None, Stray | None]:
    """R's first value for which the port has a look-alike, and that. Failing this, R's first of all."""
    suspects = list(_strays(r, upstream(r.trace.last, r)))[:_MOST_COMPARED]
    pairs = _paired(suspects, list(_strays(port, port.lacking))[:_MOST_COMPARED], r, port)
    harmless = borne_out(r)
    for suspect in suspects:
        orphan, score = pairs.get(suspect, (None, 0.0))
        if score >= (_PLAINLY_ALIKE if suspect.event in harmless else _ALIKE):
            return suspect, orphan
    return min(suspects, key=lambda each: each.event in harmless, default=None), None
