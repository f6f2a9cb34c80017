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


@dataclass(frozen=True)
class Parting:
    """R's value, the port's nearest, and the earlier values on the way to it that the port does not store."""

    in_r: Stray
    in_port: Stray | None
    unseen: list[Statement]


def _upstream(starts: Iterable[Event], side: Side) -> set[Event]:
    """The events that these come from, as far back as the values that both sides have."""
    found: set[Event] = set()
    waiting = list(starts)
    while waiting:
        if (event := waiting.pop()) not in found and event not in side.shared:
            found.add(event)
            waiting += event.inputs
    return found


def _borne_out(side: Side) -> set[Event]:
    """If something that both sides have was made from a value, that value was most likely right too."""
    return _upstream((each for event in side.shared for each in event.inputs), side)


def _outermost(suspect: Stray, suspects: list[Stray], followed: set[str]) -> Stray:
    """A value from a function that the port does not follow step by step is named where it is assigned."""
    for other in suspects:
        is_inside = suspect.event.statement.owner not in followed
        if is_inside and other.event.number > suspect.event.number and other.event.statement.target:
            is_same = np.array_equal(other.numbers, suspect.numbers, equal_nan=True)
            suspect = (
                other if is_same and other.event.statement.owner != suspect.event.statement.owner else suspect
            )
    return suspect


def _strays(side: Side, events: Iterable[Event], turns: int) -> Iterator[Stray]:
    """The first few and the last of each statement, and what it gave over a whole loop."""
    by_statement: dict[Statement, list[Event]] = {}
    for event in sorted(events, key=lambda each: each.number):
        if event in side.lacking:
            by_statement.setdefault(event.statement, []).append(event)
    series = series_of(side.trace.events)
    for statement, runs in by_statement.items():
        for event in dict.fromkeys([*runs[:turns], runs[-1]]):
            yield from (Stray(event, name, numbers) for name, numbers in side.lacking[event].items())
        for name in side.lacking[runs[0]]:
            if (statement, name) in series:
                yield Stray(runs[0], name, series[statement, name], is_series=True)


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


def _remoteness(orphan: Stray) -> tuple[bool, bool, int]:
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
    astray = _upstream(port.trace.last, port) - _borne_out(port)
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
    scored.sort(key=lambda each: (-round(each[0], 9), each[1].event.number, _remoteness(each[2])))
    pairs = {}
    taken: set[tuple[Statement, str]] = set()
    for score, suspect, orphan in scored:
        places = {(each.event.statement, each.name) for each in (suspect, orphan)}
        if not places & taken:
            pairs[suspect] = orphan, score
            taken |= places
    return pairs


def parting_of(r: Side, port: Side) -> Parting | None:
    """None if the port has every value that leads to R's result."""
    leading = _upstream(r.trace.last, r)
    suspects = list(_strays(r, leading, 2))[:_MOST_COMPARED]
    if not suspects:
        return None
    orphans = list(_strays(port, port.lacking, 2))[:_MOST_COMPARED]
    pairs = _paired(suspects, orphans, r, port)
    borne_out = _borne_out(r)
    followed = {
        event.statement.owner for event in r.shared if event.statement.target and not event.is_argument
    }
    suspects.sort(key=lambda each: each.event.number)
    for suspect in suspects:
        orphan, score = pairs.get(suspect, (None, 0.0))
        if score >= (_PLAINLY_ALIKE if suspect.event in borne_out else _ALIKE):
            suspect = _outermost(suspect, suspects, followed)
            named, before = suspect.event.statement, _upstream(suspect.event.inputs, r) - borne_out
            unseen = dict.fromkeys(each.event.statement for each in suspects if each.event in before)
            shown = [each for each in unseen if each != named and each.owner in {*followed, named.owner}]
            return Parting(suspect, orphan, shown)
    first = next((each for each in suspects if each.event not in borne_out), suspects[0])
    return Parting(first, None, [])
