"""How far rounding moves R's answer to a case, so that a replay can tell 1e-17 from a small p-value."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from widebench.parity.cases.case import Case
from widebench.parity.functions.disturbance import disturbed
from widebench.parity.functions.rounding import is_doubtful, room_in_r
from widebench.r.answers import Answer
from widebench.r.from_python import from_python
from widebench.r.value import RVector

# R's answer to each of several other argument lists.
Ask = Callable[[Case, Sequence[RVector]], list[Answer]]
# Each call of R costs a fork, so the draws that will most likely be wanted are asked for together.
_BATCHES = (range(1, 5), range(5, 13), range(-12, 0))


def _is_numbers(value: RVector) -> bool:
    return value.type in ("double", "integer") and "class" not in value.attributes


def _numbers_in(value: RVector) -> Iterator[Any]:
    if value.type == "list":
        for each in value.elements:
            yield from _numbers_in(each)
    elif _is_numbers(value):
        yield value.elements.item() if len(value.elements) == 1 else value.elements


def _with_numbers(value: RVector, numbers: Iterator[Any]) -> RVector:
    if value.type == "list":
        return value.with_items([_with_numbers(each, numbers) for each in value.elements])
    if not _is_numbers(value):
        return value
    elements = np.atleast_1d(next(numbers))
    return (
        value
        if np.array_equal(elements, value.elements)
        else replace(value, type="double", elements=elements)
    )


def with_rooms(cases: Sequence[Case], ask: Ask, seconds: float) -> tuple[Case, ...]:
    """Those that the time does not reach get none. Then only the port's own rounding excuses a difference."""
    deadline = time.monotonic() + seconds
    return tuple(_with_room(case, ask) if time.monotonic() < deadline else case for case in cases)


def _with_room(case: Case, ask: Ask) -> Case:
    numbers = tuple(_numbers_in(case.r_arguments))
    if case.error or not is_doubtful(case.answer.value, numbers):
        return case
    answers: dict[str, Answer] = {}
    batches = iter(_BATCHES)

    def rerun(changed: Any) -> Answer:
        if (key := from_python(changed).digest()) not in answers:
            likely = [
                disturbed(numbers, draw, wholes) for draw in next(batches, ()) for wholes in (False, True)
            ]
            wanted = {from_python(each).digest(): each for each in (changed, *likely)}
            lists = [_with_numbers(case.r_arguments, iter(each)) for each in wanted.values()]
            answers.update(zip(wanted, ask(case, lists), strict=True))
        return answers[key]

    return replace(case, room=room_in_r(rerun, numbers, case.answer.value))
