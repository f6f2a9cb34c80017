"""R's side: the events of one call."""

from pathlib import Path

import numpy as np

from widebench.parity.harvest.in_r import HERE, call_in, items_of, parts_of
from widebench.parity.locate.events import Event, Statement, Trace
from widebench.r.session import time_limit
from widebench.r.value import NULL, RVector

_SHARED = ("apart.R", "statements.R", "crossing.R", "coverage.R")
_FILES = [*(HERE / name for name in _SHARED), Path(__file__).with_name("trace.R")]
_LOADING_SECONDS = 300


def trace_r(
    function: str | tuple[str, str],
    arguments: RVector,
    seed: int,
    seconds: float,
    room: int,
    attributes: RVector = NULL,
) -> Trace:
    """`function` is source, or a case's package and function. `room` is how many numbers may be kept."""
    named = ("", *function) if isinstance(function, tuple) else (function, "", "")
    with time_limit(seconds + _LOADING_SECONDS):
        said = parts_of(call_in(_FILES, "trace_call", *named, arguments, attributes, seed, seconds, room))
    numbers = np.where(said["numbers"].na, np.nan, said.pop("numbers").elements)
    lists = {name: items_of(part) for name, part in said.items()}

    fields = (lists[name] for name in ("owner", "line", "text", "target", "index", "compiled"))
    statements = [Statement(*row) for row in zip(*fields, strict=True)]
    arrays = np.split(numbers, np.cumsum(lists["sizes"], dtype=int))
    leaves = zip(lists["paths"], arrays, lists["rows"], strict=False)
    events = []
    for number, (place, count) in enumerate(zip(lists["statement"], lists["leaf_counts"], strict=True)):
        statement, values = statements[place - 1], {}
        for path, flat, rows in (next(leaves) for _ in range(count)):
            is_matrix = 1 < rows < len(flat) and len(flat) % rows == 0
            values[statement.target + path] = flat.reshape(rows, -1, order="F") if is_matrix else flat
        events.append(Event(number, statement, values, [], lists["partial"][number], not statement.text))
    inputs = iter(lists["inputs"])
    for event, count in zip(events, lists["input_counts"], strict=True):
        event.inputs = [events[next(inputs) - 1] for _ in range(count)]
    return Trace(events, [events[number - 1] for number in lists["last"]], lists["truncated"][0])
