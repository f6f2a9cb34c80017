"""Does a port compute what R computes?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from widebench.parity.cases.case import Case
    from widebench.parity.cases.files import r_cases
    from widebench.parity.check import Check
    from widebench.parity.estimators.ports import assert_parity, check_port
    from widebench.parity.functions.checks import assert_both_refuse, assert_function_parity, check_function
    from widebench.parity.functions.counterexample import (
        Counterexample,
        assert_no_counterexample,
        find_counterexample,
    )
    from widebench.parity.locate.difference import Location, locate_difference
    from widebench.parity.rules import Rule, Within
    from widebench.r.function import RFunction

__all__ = [
    "Case",
    "Check",
    "Counterexample",
    "Location",
    "RFunction",
    "Rule",
    "Within",
    "assert_both_refuse",
    "assert_function_parity",
    "assert_no_counterexample",
    "assert_parity",
    "check_function",
    "check_port",
    "find_counterexample",
    "locate_difference",
    "r_cases",
]

_HOMES = {
    "Case": "parity.cases.case",
    "r_cases": "parity.cases.files",
    **dict.fromkeys(("Location", "locate_difference"), "parity.locate.difference"),
    "Check": "parity.check",
    "RFunction": "r.function",
    **dict.fromkeys(("Rule", "Within"), "parity.rules"),
    **dict.fromkeys(
        ("assert_both_refuse", "assert_function_parity", "check_function"), "parity.functions.checks"
    ),
    **dict.fromkeys(("assert_parity", "check_port"), "parity.estimators.ports"),
    **dict.fromkeys(
        ("Counterexample", "assert_no_counterexample", "find_counterexample"),
        "parity.functions.counterexample",
    ),
}


def __getattr__(name: str) -> Any:
    """Import on first use: every run of pytest loads the plugin in this package."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"widebench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
