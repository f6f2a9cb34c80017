"""A whole port against a folder of cases."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from widebench.parity.cases.adapter import Pairing
from widebench.parity.cases.case import Case
from widebench.parity.cases.judging import is_record, numeric_parts
from widebench.parity.cases.records import FunctionCases
from widebench.parity.check import FAIL, NOT_RUN, PASS, Check
from widebench.parity.comparator.blocks import plain_name
from widebench.parity.comparator.parts import result_of, shared_names
from widebench.parity.comparator.terms import SHARED, Terms
from widebench.r.value import RVector

KNOWN = "known difference"
AGREES, PARTLY, DIFFERS_AS_KNOWN, DIFFERS = "agrees", "agrees where run", "known differences", "differs"
UNCHECKED, NO_CASES, NOT_PORTED = "not checked", "no cases", "not ported"


@dataclass(frozen=True)
class Tried:
    """`reason` is the adapter's, for a case that differs and is known to."""

    case: Case
    check: Check
    reason: str | None = None

    @property
    def verdict(self) -> str:
        return KNOWN if self.reason else self.check.verdict


@dataclass(frozen=True)
class Standing:
    """How one R function's port did."""

    function: FunctionCases
    entry: Pairing
    tried: tuple[Tried, ...]

    def having(self, verdict: str) -> list[Tried]:
        return [each for each in self.tried if each.verdict == verdict]

    @property
    def passed(self) -> list[Case]:
        return [each.case for each in self.having(PASS)]

    @property
    def verdict(self) -> str:
        """A port that refuses everything passes the cases that R refuses, so those alone are no agreement."""
        if self.entry.port is None:
            return NOT_PORTED
        if not self.tried:
            return NO_CASES
        if self.having(FAIL):
            return DIFFERS
        if self.having(KNOWN):
            return DIFFERS_AS_KNOWN
        if all(case.error for case in self.passed):
            return UNCHECKED
        return PARTLY if self.having(NOT_RUN) else AGREES

    @property
    def simplest_failure(self) -> Tried:
        """A wrong value rather than a refusal, an example's own call rather than a variation, and small."""

        def difficulty(tried: Tried) -> tuple[bool, bool, bool, int]:
            case, stopped = tried.case, isinstance(tried.check.port_output, Exception)
            return bool(case.error), stopped, bool(case.change), _size(case.r_arguments)

        return min(self.having(FAIL), key=difficulty)

    @property
    def known(self) -> Counter[str]:
        return Counter(each.reason for each in self.tried if each.reason)

    @property
    def unused_reasons(self) -> list[str]:
        return [reason for reason in self.entry.known if self.tried and reason not in self.known]

    @property
    def parts_not_compared(self) -> list[str]:
        """Those of R's parts that hold numbers, and that no passed case has compared."""
        if (parts := Terms.checked("identical", None, self.entry.options.get("parts")).parts) is None:
            return []
        had: dict[str, None] = {}
        compared: set[str] = set()
        for each in self.having(PASS):
            if is_record(value := each.case.answer.value) or value.inherits("data.frame"):
                had |= dict.fromkeys(numeric_parts(value))
                own = (
                    shared_names(result_of(each.check.port_output, value, SHARED), value)
                    if parts == SHARED
                    else parts
                )
                compared |= set(map(plain_name, own.values()))
        return [name for name in had if plain_name(name) not in compared]


def _size(value: RVector) -> int:
    return sum(map(_size, value.elements)) if value.type == "list" else len(value.elements)


def standings_of(
    functions: Sequence[FunctionCases], entries: dict[str, Pairing], progress: Callable[[str], None]
) -> list[Standing]:
    found = []
    for function in functions:
        progress(f"Checking {function.name}")
        entry, tried = entries[function.name], []
        for case in function.cases if entry.port else ():
            assert entry.port
            check = case.check(entry.port, **entry.options)
            tried.append(Tried(case, check, entry.reason_for(case) if check.verdict == FAIL else None))
        found.append(Standing(function, entry, tuple(tried)))
    return found


def has_passed(standings: Sequence[Standing]) -> bool:
    """Nothing failed, and some result agreed."""
    is_shown = any(not case.error for each in standings for case in each.passed)
    return is_shown and not any(each.verdict == DIFFERS for each in standings)
