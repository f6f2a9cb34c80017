"""One run of a port and of R on the same arguments, and its verdict."""

import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np

from widebench.errors import InputError
from widebench.parity.check import FAIL, NOT_RUN, PASS, Check
from widebench.parity.functions import rounding
from widebench.parity.functions.arguments import Arguments
from widebench.parity.functions.gaps import TOLERANCE, Gap, any_labels_pass, gap_of
from widebench.parity.functions.pairs import Compared, Mismatch, Terms, paired
from widebench.parity.replay.recorder import answer_to
from widebench.parity.rules import Rule
from widebench.r.answers import Answer, Question
from widebench.r.from_python import argument_list, from_python
from widebench.r.function import RFunction
from widebench.r.to_python import to_python
from widebench.r.value import RVector
from widebench.r.worker import RError


@dataclass(frozen=True)
class Outcome:
    """One run of both sides. `kind` says how they differ: it is a gap's kind or an exception's name."""

    check: Check
    answer: Answer
    kind: str = ""
    compared: Compared = ()

    @property
    def port_raised(self) -> bool:
        return isinstance(self.check.port_output, Exception)


@dataclass(frozen=True)
class Counterparts:
    """A port and its original, with the terms on which they must agree.

    R gets the arguments by position, or under `r_names` if there are any.
    """

    name: str
    port: Callable[..., Any]
    original: RFunction
    terms: Terms
    seed: int
    r_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, port: Any, original: RFunction, rule: Any, tolerance: Any, seed: int) -> Self:
        if not callable(port):
            hint = "Use check_port for an estimator." if hasattr(port, "fit") else "It comes first."
            raise InputError(f"The port must be a function, not a {type(port).__name__}. {hint}")
        if not isinstance(seed, Integral):
            raise InputError(f"The seed must be an integer, not {seed!r}.")
        name = getattr(port, "__name__", "port").replace("<lambda>", "port")
        return cls(name, port, original, Terms.checked(rule, tolerance), int(seed))

    def run(self, arguments: Sequence[Any], required: bool = True) -> Outcome:
        """The verdict without its reasons. Raises RError if R does not start."""
        __tracebackhide__ = True
        return self.judged(arguments, self.ask(arguments, required))

    def ask(self, arguments: Sequence[Any], required: bool = True) -> Answer:
        __tracebackhide__ = True
        named = dict(zip(self.r_names, arguments, strict=False))
        values = argument_list(arguments[len(named) :], named | dict(self.original.arguments))
        return answer_to(Question(self.original.source, values, self.seed), self.terms, required)

    def judged(self, arguments: Sequence[Any], answer: Answer) -> Outcome:
        check = replace(self._blank(arguments), r_seconds=answer.seconds)
        if answer.error:
            return Outcome(replace(check, note=f"R stopped: {answer.error}"), answer)
        check = replace(check, verdict=FAIL, error=np.inf, where="result", r_output=to_python(answer.value))
        copies, started = deepcopy(tuple(arguments)), time.process_time()
        try:
            output = self.port(*copies)
        except Exception as error:
            note = f"The port stopped where R ran: {type(error).__name__}: {error}".partition("\n")[0]
            return Outcome(replace(check, port_output=error, note=note), answer, type(error).__name__)
        check = replace(check, port_output=output, port_seconds=time.process_time() - started)

        compared = self._paired(output, answer.value)
        compared = self._allowing_for_rounding(compared, arguments, answer.value)
        worst = max(map(gap_of, compared), key=Gap.badness, default=Gap("", 0.0, check.tolerance))
        check = replace(check, error=worst.error, tolerance=worst.tolerance, share_compared=1.0)
        if worst.kind:
            return Outcome(replace(check, where=worst.where), answer, worst.kind, compared)
        if void := next(filter(any_labels_pass, compared), None):
            note = f"No label in {void.where} occurs twice, so any distinct labels would pass as well."
            return Outcome(replace(check, verdict=NOT_RUN, where=void.where, note=note), answer)
        return Outcome(replace(check, verdict=PASS, where=""), answer, "", compared)

    def without_r(self, arguments: Sequence[Any], error: RError) -> Check:
        return replace(self._blank(arguments), note=f"{error} Under pytest, --r-mode replay needs no R.")

    def paired_on(self, arguments: Sequence[Any], theirs: RVector) -> Compared:
        """The pairs for other arguments than the user's, which the port is free to refuse."""
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            return self._paired(self.port(*deepcopy(tuple(arguments))), theirs)
        return [Mismatch("result", "")]

    def _paired(self, output: Any, theirs: RVector) -> Compared:
        return paired(from_python(output, "The port's result"), theirs, self.terms)

    def _blank(self, arguments: Sequence[Any]) -> Check:
        rule, tolerance = self.terms.rule, self.terms.tolerance
        return Check(
            self.name,
            str(rule) if isinstance(rule, Rule) else "a rule for each part",
            TOLERANCE if tolerance is None or isinstance(tolerance, dict) else tolerance,
            "the default" if tolerance is None else "set by the caller",
            arguments=tuple(arguments),
        )

    def _allowing_for_rounding(
        self, compared: Compared, arguments: Sequence[Any], theirs: RVector
    ) -> Compared:
        """Where a difference is tiny, see how far either side moves when the arguments' last digits do."""
        if not any(gap_of(pair).kind for pair in compared):
            return compared
        scale = rounding.largest_number(argument_list(arguments))
        if not rounding.may_matter(compared, scale):
            return compared
        given, repeat = Arguments.of(arguments), self.paired_on(arguments, theirs)
        for draw, form in product(range(rounding.DRAWS), (given, given.with_floats())):
            moved = form.disturbed(draw).values()
            compared = rounding.with_ports(compared, repeat, self.paired_on(moved, theirs), scale)
            # R is asked even if the port moved enough: in a replay on another processor it may not.
            if draw == 0 and not (again := self.ask(moved, required=False)).error:
                with suppress(InputError):
                    compared = rounding.with_rs(compared, paired(again.value, theirs, self.terms), scale)
            if not rounding.may_matter(compared, scale):
                break
        return compared
