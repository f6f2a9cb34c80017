"""The port's side: what each line leaves in its local variables."""

import dis
import linecache
import sys
import sysconfig
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from numbers import Real
from types import CodeType, FrameType
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from widebench.parity.locate.events import RETURNED, Event, Numbers, Statement, Trace

_EVENTS_OF_ONE_LINE = 200
_LARGEST_VALUE = 1_000_000
_LEAVES = 40
_LIBRARIES = {"numpy", "pandas", "scipy", "widebench", "numba", "llvmlite", "_pytest", "pluggy"}


class OutOfTime(BaseException):
    """No Exception, so that the port does not catch it."""


def leaves_of(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The numeric arrays in a value, each under the code that reaches it. They are not yet copied."""
    if isinstance(value, Real | np.bool_):
        yield path, value
    elif isinstance(value, pd.Categorical):
        yield path, value.codes + 1
    elif isinstance(value, pd.DataFrame):
        yield path, value.select_dtypes(["number", "bool"])
        for name in value.columns[:_LEAVES]:
            yield from leaves_of(value[name], f"{path}[{name!r}]", 3) if depth < 3 else ()
    elif isinstance(value, np.ndarray | pd.Series | pd.Index):
        if value.dtype.kind in "biuf":
            yield path, value
    elif issparse(value):
        if np.prod(value.shape) <= _LARGEST_VALUE:
            yield path, value.toarray()
    elif isinstance(value, list | tuple | range) and all(isinstance(each, Real) for each in value[:50]):
        yield path, value
    elif depth < 3:
        for part, item in islice(_parts(value), _LEAVES):
            yield from leaves_of(item, path + part, depth + 1)


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return ((f"[{key!r}]", item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return ((f"[{place}]", item) for place, item in enumerate(value))
    if isinstance(value, type | type(sys) | type(_parts)):
        return iter(())
    return ((f".{name}", item) for name, item in getattr(value, "__dict__", {}).items())


def as_numbers(leaf: Any) -> Numbers | None:
    """A copy, with at most two axes, and one if the other has length 1."""
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(leaf, pd.DataFrame | pd.Series):
            leaf = leaf.to_numpy(float, na_value=np.nan)
        numbers = np.atleast_1d(np.ma.filled(np.ma.array(leaf, float, copy=True), np.nan).squeeze())
        if numbers.size:
            return np.asarray(numbers if numbers.ndim < 3 else numbers.reshape(len(numbers), -1, order="F"))
    return None


@dataclass
class _Line:
    """The variables that a statement reads, and those that it assigns."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)


@cache
def _lines_of(code: CodeType) -> dict[int, _Line]:
    lines: dict[int, _Line] = defaultdict(_Line)
    for each in dis.get_instructions(code):
        if each.positions and each.positions.lineno and ("FAST" in each.opname or "DEREF" in each.opname):
            names = each.argval if isinstance(each.argval, tuple) else (each.argval,)
            actions = [word for word in each.opname.split("_") if word in ("LOAD", "STORE")]
            for action, name in zip(actions, names, strict=False):
                line = lines[each.positions.lineno]
                (line.reads if action == "LOAD" else line.writes).add(name)
    return lines


@dataclass
class _Frame:
    """`read` gathers the inputs of a statement, which may span lines and call other functions."""

    line: int = 0
    makers: dict[str, list[Event]] = field(default_factory=dict)
    seen: dict[str, Numbers] = field(default_factory=dict)
    read: list[Event] = field(default_factory=list)


class _Tracer:
    def __init__(self, own: set[str], seconds: float, room: int) -> None:
        self.events: list[Event] = []
        self.is_cut = False
        self._own, self._room = own, room
        self._deadline = time.process_time() + seconds
        self._runs: Counter[tuple[CodeType, int]] = Counter()
        self._stack: list[_Frame] = []

    def on_call(self, frame: FrameType, *_: Any) -> Any:
        if not self._is_followed(frame):
            return None
        outer = self._stack[-1] if self._stack else None
        state = _Frame(frame.f_code.co_firstlineno)
        self._stack.append(state)
        before = len(self.events)
        for name in frame.f_code.co_varnames:
            if name in frame.f_locals:
                self._keep(frame, state, name, frame.f_locals[name], list(outer.read) if outer else [])
        for event in self.events[before:]:
            event.is_argument = before == 0 and outer is None
        state.line = 0
        return self._on_step

    def _is_followed(self, frame: FrameType) -> bool:
        module = frame.f_globals.get("__name__") or ""
        package = module.partition(".")[0]
        if any(module == each or module.startswith(f"{each}.") for each in self._own):
            return True
        if frame.f_code.co_filename == "<string>" and frame.f_code.co_name in ("__new__", "__init__"):
            return False  # made for a named tuple or a dataclass
        is_standard = package in sys.stdlib_module_names and _is_in_python(frame.f_code.co_filename)
        return package not in _LIBRARIES and not is_standard

    def _on_step(self, frame: FrameType, kind: str, result: Any) -> Any:
        if time.process_time() > self._deadline:
            raise OutOfTime
        if kind == "exception":
            return self._on_step
        state, lines = self._stack[-1], _lines_of(frame.f_code)
        if state.line and (line := lines.get(state.line)) and self._has_turn(frame, state.line):
            variables = frame.f_locals
            names = [name for name in (*line.writes, *sorted(line.reads - line.writes)) if name in variables]
            read = list(dict.fromkeys(state.read))
            if sum(
                self._keep(frame, state, name, variables[name], read, name in line.writes) for name in names
            ):
                state.read = []
        if kind == "return":
            self._on_return(frame, state, result)
        else:
            state.line = frame.f_lineno
            if (line := lines.get(state.line)) and len(state.read) < _EVENTS_OF_ONE_LINE:
                state.read += [maker for name in line.reads for maker in state.makers.get(name, ())]
        return self._on_step

    def _has_turn(self, frame: FrameType, line: int) -> bool:
        """A line in a long loop is noted at first. What the loop made is noted when it is next read."""
        self._runs[frame.f_code, line] += 1
        return self._runs[frame.f_code, line] <= _EVENTS_OF_ONE_LINE

    def _on_return(self, frame: FrameType, state: _Frame, result: Any) -> None:
        self._stack.pop()
        if self._has_turn(frame, -1):
            self._keep(frame, state, RETURNED, result, list(dict.fromkeys(state.read)), True)
        if self._stack:
            self._stack[-1].read += state.makers.get(RETURNED, [])

    def _keep(
        self, frame: FrameType, state: _Frame, name: str, value: Any, inputs: list[Event], anew: bool = True
    ) -> bool:
        """Note the arrays of a variable that are new or have changed, and say whether there were any."""
        if state.line == frame.f_code.co_firstlineno and not self._has_turn(frame, -2):
            return False
        changed = {}
        with suppress(Exception):  # The port's own classes may do anything when they are looked at.
            for path, leaf in islice(leaves_of(value, name), _LEAVES):
                if np.size(leaf) > min(self._room, _LARGEST_VALUE):
                    self.is_cut = True
                elif (numbers := as_numbers(leaf)) is not None:
                    before = state.seen.get(path)
                    if before is None or not np.array_equal(before, numbers, equal_nan=True):
                        changed[path] = state.seen[path] = numbers
                        self._room -= numbers.size
        if changed:
            file = frame.f_code.co_filename
            statement = Statement(file, state.line, linecache.getline(file, state.line).strip(), name)
            self.events.append(Event(len(self.events), statement, changed, inputs))
            kept = [] if anew else state.makers.get(name, [])[-_LEAVES:]
            state.makers[name] = [*kept, self.events[-1]]
        elif anew and name not in state.makers:
            state.makers[name] = inputs
        return bool(changed) or anew


def _is_in_python(file: str) -> bool:
    """A user's module may have the name of one of Python's."""
    return file.startswith(("<frozen", sysconfig.get_path("stdlib")))


def _home_of(port: Any) -> set[str]:
    """A port that lies in a library is followed within its part of it, such as ``scipy.stats``."""
    module = getattr(getattr(port, "func", port), "__module__", None) or ""
    return {".".join(module.split(".")[:2])} if module.partition(".")[0] in _LIBRARIES else set()


def trace_port(port: Any, call: Callable[[], Any], seconds: float, room: int) -> Trace:
    """The events of `call()`, up to its end or its exception. Raises OutOfTime."""
    tracer, before = _Tracer(_home_of(port), seconds, room), sys.gettrace()
    sys.settrace(tracer.on_call)
    try:
        with suppress(Exception):
            call()
    finally:
        sys.settrace(before)
    return Trace(tracer.events, tracer.events[-1:], tracer.is_cut)
