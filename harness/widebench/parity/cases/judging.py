"""The verdict on one case."""

import io
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

import numpy as np

from widebench.errors import InputError
from widebench.parity.cases.binding import Unpaired, bound
from widebench.parity.cases.call import RCall
from widebench.parity.check import FAIL, NOT_RUN, Check
from widebench.parity.comparator.blocks import listed, plain_name
from widebench.parity.comparator.parts import parts_of, result_of, shared_names
from widebench.parity.comparator.terms import SHARED, Terms
from widebench.parity.functions.checks import check_against
from widebench.r.value import RVector


@dataclass(frozen=True)
class Options:
    """How a function's cases are put to its port. The manual's page on whole ports describes each."""

    rule: Any = "identical"
    tolerance: Any = None
    parts: Any = None
    arguments: Mapping[str, str | None] = field(default_factory=dict)
    labelled: bool = False
    refusals: bool = True
    same_draws: bool = False
    seconds: float = 60

    def __post_init__(self) -> None:
        Terms.checked(self.rule, self.tolerance, self.parts)
        if not isinstance(self.arguments, Mapping):
            raise InputError(f"`arguments` is a dict from R's names to the port's, not {self.arguments!r}.")


class _Interrupted(BaseException):
    """No Exception, so that neither the port nor the comparison takes it for a refusal."""


def judged(call: RCall, port: Callable[..., Any], options: Options) -> Check:
    """Fails if the port differs, stops, hangs or lacks a part. "Not run" if there is nothing to judge."""
    blank = Check(call.id, str(options.rule), np.nan, "", NOT_RUN)
    if call.error and not options.refusals:
        return replace(blank, note="R refuses these arguments, and refusals are not checked.")
    try:
        positional, keywords = bound(port, call, options.arguments, options.labelled)
        with _guarded(options.seconds):
            check = _compared(call, _watched(port), positional, keywords, options)
    except Unpaired as error:
        return replace(blank, note=str(error))
    except _Interrupted as error:
        return replace(blank, verdict=error.args[0], note=error.args[1])
    return replace(check, method=call.id)


def _compared(
    call: RCall, port: Callable[..., Any], positional: list[Any], keywords: dict[str, Any], options: Options
) -> Check:
    value = call.answer.value

    def check_of(parts: Any) -> Check:
        rule, tolerance = (
            _for_these(term, value, parts, options) for term in (options.rule, options.tolerance)
        )
        terms = {"rule": rule or "identical", "tolerance": tolerance, "parts": parts, "room": call.room}
        return check_against(port, call.answer, *positional, keywords=keywords, **terms)

    if call.error:
        return check_against(port, call.answer, *positional, keywords=keywords)
    if (parts := _present(options.parts, value)) == {}:
        raise Unpaired("R's result has none of the chosen parts.")
    try:
        if parts is not None or not is_record(value):
            check = check_of(parts)
        elif type((check := check_of(SHARED)).port_output) in (tuple, list):
            check = check_of(None)
        elif not isinstance(check.port_output, Exception):
            parts = shared_names(result_of(check.port_output, value, SHARED), value)
            if lacking := [name for name in numeric_parts(value) if name not in parts]:
                note = f"The port's result lacks {listed(lacking)}. To compare only some parts, set `parts`."
                return replace(check, verdict=FAIL, error=np.inf, where="result", note=note)
    except InputError as error:  # such as a result that cannot cross
        raise _Interrupted(FAIL, str(error)) from None
    if (
        check.verdict != FAIL
        or not call.changing
        or options.same_draws
        or isinstance(check.port_output, Exception)
    ):
        return check

    if parts == SHARED:
        parts = shared_names(result_of(check.port_output, value, SHARED), value)
    parts = parts or {name: name for name in parts_of(value)[0] or ()}
    steady = {ours: theirs for ours, theirs in parts.items() if not _changes(theirs, call)}
    if steady == parts != {} or (
        steady and type(check.port_output) is not tuple and not (check := check_of(steady))
    ):
        return check
    what = listed([each for each in call.changing if each]) or "its result"
    cause = "R's random numbers decide" if call.random else "From one run to the next, R changes"
    return replace(check, verdict=NOT_RUN, note=f"{cause} {what}, and the port differs in nothing else.")


def _changes(part: str, call: RCall) -> bool:
    return bool({"", plain_name(part.partition("$")[0])} & set(map(plain_name, call.changing)))


def is_record(value: RVector) -> bool:
    """A list whose parts all have names of their own."""
    names = value.attribute("names") or []
    return (
        value.type == "list" and not value.inherits("data.frame") and 0 < len(names) == len(set(names) - {""})
    )


def numeric_parts(value: RVector) -> list[str]:
    """What a port must have: all parts but single phrases, such as a test's name, if there are others."""
    names, items = parts_of(value)
    pairs = [(name, item) for name, item in zip(names or (), items, strict=False) if len(item.elements)]
    kept = [name for name, item in pairs if item.type != "character" or len(item.elements) > 1]
    return kept or [name for name, _ in pairs]


def has_part(value: RVector, path: str) -> bool:
    names = parts_of(value)[0] if value.type != "NULL" else None
    return bool({plain_name(path), plain_name(path.partition("$")[0])} & set(map(plain_name, names or ())))


def _present(parts: Any, value: RVector) -> Any:
    """Some arguments add parts to a result, so each case is compared on those that it has."""
    if (parts := Terms.checked("identical", None, parts).parts) in (None, SHARED):
        return parts
    return {ours: theirs for ours, theirs in parts.items() if has_part(value, theirs)}


def _for_these(term: Any, value: RVector, parts: Any, options: Options) -> Any:
    if not isinstance(term, Mapping):
        return term
    in_r = options.parts if isinstance(options.parts, Mapping) else {}
    chosen = set(map(plain_name, parts.values())) if isinstance(parts, dict) else None
    by_r_names = {in_r.get(name, name): each for name, each in term.items()}
    return {
        name: each
        for name, each in by_r_names.items()
        if has_part(value, name) and (chosen is None or plain_name(name) in chosen)
    } or None


def _watched(port: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(port, updated=())
    def watched(*arguments: Any, **keywords: Any) -> Any:
        try:
            return port(*arguments, **keywords)
        except NotImplementedError as error:
            raise _Interrupted(NOT_RUN, f"Not ported: {error}".rstrip(": .") + ".") from None
        except SystemExit:
            raise _Interrupted(FAIL, "The port tried to end Python.") from None

    return watched


@contextmanager
def _guarded(seconds: float) -> Iterator[None]:
    """With the port's printing and warnings hidden, and a limit on its CPU time where signals allow one."""

    def stop(*_: Any) -> None:
        raise _Interrupted(FAIL, f"The port did not finish within {seconds:g} seconds.")

    timed = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if timed:
        before = signal.signal(signal.SIGVTALRM, stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        if timed:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)
