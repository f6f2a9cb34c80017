"""A harvested case, as a test uses it."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

from widebench.names import choose
from widebench.parity.cases.binding import bound
from widebench.parity.cases.call import RCall
from widebench.parity.cases.judging import Options, judged
from widebench.parity.check import FAIL, Check
from widebench.parity.functions.checks import require
from widebench.parity.locate.difference import NUMBERS_KEPT, Location, located
from widebench.parity.locate.port_trace import trace_port
from widebench.parity.locate.r_trace import TracedCall

_HINT = "With R, this shows the statement at which the two part: print(case.locate_difference(port))"


@dataclass(frozen=True, eq=False)
class Case(RCall):
    """One call of an R function, with R's answer. Only `locate_difference` needs R.

    Each method takes the options of an adapter's entry, such as `tolerance` and `parts`.

    Attributes
    ----------
    id, function, source : str
        Its name, R's function, and the example that it came from.
    arguments : dict
        Under R's names.
    result, error
        What R gave, or R's message.
    random : bool
        Whether R drew random numbers.
    """

    @property
    def __name__(self) -> str:
        """What pytest calls a test of this case."""
        return self.id

    def check(self, port: Callable[..., Any], **options: Any) -> Check:
        """Call the port with the case's arguments, paired by name, and compare its result with R's."""
        return judged(self, port, options_of(options))

    def assert_parity(self, port: Callable[..., Any], **options: Any) -> None:
        """Raises AssertionError, saying where and why, unless the port passes."""
        __tracebackhide__ = True
        if not (check := self.check(port, **options)).passed:
            can_locate = check.verdict == FAIL and not self.error
            require(
                replace(check, note=f"{check.note} The case is {self}, from {self.source}."),
                _HINT * can_locate,
            )

    def locate_difference(self, port: Callable[..., Any], **options: Any) -> Location:
        """The first R statement whose value the port lacks, and the port's nearest variable."""
        settled = options_of(options)
        check = judged(self, port, settled)
        if self.error and not check.passed:
            return Location(
                f"R stops on these arguments, so there are no values to match: {self.error}", check
            )

        def in_port() -> Any:
            positional, keywords = bound(port, self, settled.arguments, settled.labelled)
            return trace_port(port, lambda: port(*positional, **keywords), settled.seconds, NUMBERS_KEPT)

        given = ((self.package, self.function), self.r_arguments, self.seed)
        return located(
            check,
            TracedCall(*given, settled.seconds, NUMBERS_KEPT, self.r_attributes),
            in_port,
            settled.tolerance,
            settled.seconds,
        )


def options_of(given: dict[str, Any]) -> Options:
    names = [each.name for each in fields(Options)]
    return Options(**{choose([name], names, "option")[0]: value for name, value in given.items()})
