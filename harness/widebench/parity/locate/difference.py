"""`locate_difference`, and what it says."""

import os
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from widebench.errors import InputError
from widebench.parity.check import FAIL, Check
from widebench.parity.functions.checks import Source, check_function
from widebench.parity.functions.sides_in_r import SideInR
from widebench.parity.locate.events import RETURNED, Numbers, Statement, Trace
from widebench.parity.locate.matching import are_close, layouts, matched
from widebench.parity.locate.parting import Parting, parting_of
from widebench.parity.locate.port_trace import OutOfTime, trace_port
from widebench.parity.locate.r_trace import TracedCall
from widebench.parity.locate.swaps import deciding_swap
from widebench.r.function import RFunction
from widebench.r.session import time_limit
from widebench.r.worker import RError

SECONDS = 60.0
NUMBERS_KEPT = 4_000_000
_TOLERANCE = 1e-8
_UNSEEN_SHOWN = 4
_STOPPED = "the port stopped with an error before any of its numbers differed"
_NONE_LACKING = (
    "the port has every number that leads to R's result. Look at what it returns, in what order and under "
    "what names"
)


@dataclass(frozen=True)
class Location:
    """Where a port and R part. Print it. It is true if a statement was found.

    Attributes
    ----------
    r_function, r_line, r_statement
        The first statement whose value the port lacks. The line counts in ``deparse`` of a package's
        function, and in your source for one of your own.
    port_file, port_line, port_variable
        The port's value that is most like it. Empty, and 0, if none is.
    r_value, port_value : ndarray or None
    check : Check
        The verdict on the results.
    """

    text: str
    check: Check = field(repr=False)
    r_function: str = ""
    r_line: int = 0
    r_statement: str = ""
    port_file: str = ""
    port_line: int = 0
    port_variable: str = ""
    r_value: Numbers | None = field(default=None, repr=False, compare=False)
    port_value: Numbers | None = field(default=None, repr=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.r_statement)

    def __str__(self) -> str:
        return self.text


def locate_difference(
    port: Callable[..., Any], r_function: Source, *arguments: Any, seconds: float = SECONDS, **options: Any
) -> Location:
    """Name the first R statement whose value the port lacks, and the port's nearest variable. Needs R.

    Parameters
    ----------
    port, r_function, *arguments, **options
        As for `check_function`.
    seconds : float
        The limit on each step: tracing R, tracing the port, matching their values, and running R again.

    Returns
    -------
    Location
        Where it cannot tell, it says why.
    """
    if not (isinstance(seconds, Real) and seconds > 0):
        raise InputError(f"`seconds` is a number above 0, not {seconds!r}.")
    with time_limit(seconds):
        check = check_function(port, r_function, *arguments, **options)
    keywords: Mapping[str, Any] = options.get("keywords") or {}
    original = RFunction.of(r_function, options.get("r_arguments"))
    asked = SideInR(original, options.get("seed", 0)).question(arguments, keywords)
    copies, named = deepcopy((arguments, keywords))
    return located(
        check,
        TracedCall(asked.source, asked.arguments, asked.seed, seconds, NUMBERS_KEPT),
        lambda: trace_port(port, lambda: port(*copies, **named), seconds, NUMBERS_KEPT),
        options.get("tolerance"),
        seconds,
    )


def located(
    check: Check, in_r: TracedCall, in_port: Callable[[], Trace], tolerance: Any, seconds: float
) -> Location:
    """Trace both sides of a check that failed."""
    if check.passed:
        return Location("The two agree on these arguments, so there is no difference to locate.", check)
    if check.verdict != FAIL:
        return Location(f"Cannot tell where the two part, as they were not compared. {check.note}", check)
    try:
        r = in_r.trace()
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            port = in_port()
            if reason := _obstacle(r, port, check):
                return _cannot_tell(reason, check)
            tolerance = float(tolerance) if isinstance(tolerance, Real) and tolerance else _TOLERANCE
            sides, swap = matched(r, port, tolerance, _clock(seconds)), None
            with suppress(RError):  # Likeness alone still says something.
                swap = deciding_swap(*sides, check.port_output, in_r.swapped, tolerance)
            parting = parting_of(*sides, swap)
    except RError as error:
        return _cannot_tell(str(error).rstrip("."), check)
    except OutOfTime:
        return _cannot_tell(
            f"it takes more than {seconds:g} seconds. Give a smaller input, or `seconds`", check
        )
    is_cut = r.is_cut or port.is_cut
    if is_cut and not (parting and parting.in_port):
        return _cannot_tell("the values are too large to keep. Give a smaller input", check)
    if parting is None:
        return _cannot_tell(_STOPPED if isinstance(check.port_output, Exception) else _NONE_LACKING, check)
    return _location(parting, check, is_cut)


def _clock(seconds: float) -> Iterator[None]:
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        yield
    raise OutOfTime


def _obstacle(r: Trace, port: Trace, check: Check) -> str:
    if not r.events:
        return "R's function has no R statements to follow: it is compiled, or an S4 method"
    if not port.events and isinstance(check.port_output, Exception):
        return _STOPPED
    if not port.events:
        return "the port has no Python lines to follow: it is compiled, or holds no numbers"
    return ""


def _cannot_tell(reason: str, check: Check) -> Location:
    return Location(f"Cannot tell where the two part: {reason}.\n{check}", check)


def _location(parting: Parting, check: Check, is_cut: bool) -> Location:
    theirs, ours = parting.in_r, parting.in_port
    statement, inner = parting.statement, theirs.event.statement
    lines = [f"The first value that the port lacks is R's, {_place(statement)}:", f"    {statement.text}"]
    if inner != statement:
        lines += [
            f"It gets the value from {inner.owner or 'the R source'}, line {inner.line}:",
            f"    {inner.text}",
        ]
    in_port: dict[str, Any] = {}
    if ours:
        own = ours.event.statement
        lines += [
            f"The port's nearest is {_named(ours.name)}, in {_short(own.owner)}, line {own.line}:",
            *([f"    {own.text}"] if own.text else []),
            _contrast(ours.numbers, theirs.numbers, theirs.name)
            + " Each turn of the loop gave a part of these." * (ours.is_series or theirs.is_series),
        ]
        in_port = {"port_file": own.owner, "port_line": own.line, "port_variable": ours.name}
        in_port["port_value"] = ours.numbers
    else:
        lines.append(
            "No variable of the port is like it, so this is uncertain: the port may have it right without "
            f"storing it. R has {_first(theirs.numbers)}. To see more, give the port's steps variables."
        )
    if parting.is_proven and (statement.target or inner != statement):
        lines.append("Confirmed: given the port's value here, R gives the port's result, or a part of it.")
    if inner.is_compiled:
        lines.append("That statement calls compiled code, which cannot be followed further.")
    if parting.unseen:
        lines.append("It uses values that the port does not store, so the cause may also lie in:")
        lines += [f"    {each.text}    ({_place(each)})" for each in parting.unseen[-_UNSEEN_SHOWN:]]
    if isinstance(check.port_output, Exception):
        lines.append(f"The port stopped before its end, with {check.port_output!r}.")
    if is_cut:
        lines.append("Some values were too large to keep, so an earlier difference may be hidden.")
    in_r = (statement.owner, statement.line, statement.text)
    return Location("\n".join(lines), check, *in_r, r_value=theirs.numbers, **in_port)


def _place(statement: Statement) -> str:
    return f"in {statement.owner or 'the R source'}, line {statement.line}"


def _named(name: str) -> str:
    part = name.removeprefix(RETURNED)
    return f"`{name}`" if part == name else f"`{part}` of " * bool(part) + RETURNED


def _short(file: str) -> str:
    return os.path.relpath(file) if Path(file).is_relative_to(Path.cwd()) else file


def _first(numbers: Numbers) -> str:
    flat = numbers.ravel("F")
    return ", ".join(f"{each:.10g}" for each in flat[:4]) + f", ... ({flat.size} numbers)" * (flat.size > 4)


def _contrast(ours: Numbers, theirs: Numbers, name: str) -> str:
    flat, whose = theirs.ravel("F"), f"R's `{name}`" if "$" in name else "R"
    if ours.size != flat.size:
        return f"The port has {ours.size} numbers, and {whose} has {flat.size}."
    own = max(
        layouts(ours),
        key=lambda each: (are_close(each, flat, _TOLERANCE).sum(), -np.nansum(abs(each - flat))),
    )
    differ = ~are_close(own, flat, _TOLERANCE)
    worst = int(np.argmax(np.where(differ, np.nan_to_num(np.abs(own - flat), nan=np.inf), -1)))
    values = f"the port has {own[worst]:.10g}, and {whose} has {flat[worst]:.10g}."
    if flat.size == 1:
        return values[0].upper() + values[1:]
    if are_close(np.sort(own), np.sort(flat), _TOLERANCE).all():
        values += " They are the same numbers in another order."
    index = [int(each) for each in np.unravel_index(worst, theirs.shape, order="F")]
    return f"{differ.sum()} of {flat.size} elements differ. At {index}, counting from 0, {values}"
