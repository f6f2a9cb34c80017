"""Compare a Python function with an R function on the same arguments."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from widebench.parity.check import Check
from widebench.parity.functions.counterparts import Counterparts
from widebench.parity.functions.reasons import explained
from widebench.r.function import RFunction
from widebench.r.worker import RError

Source = str | PathLike[str] | RFunction


def check_function(
    port: Callable[..., Any],
    r_function: Source,
    *arguments: Any,
    rule: Any = "identical",
    tolerance: Any = None,
    seed: int = 0,
    r_arguments: Mapping[str, Any] | None = None,
) -> Check:
    """Call a Python function and an R function on the same arguments, and compare what they return.

    Parameters
    ----------
    port : callable
        It gets its own copy of the arguments.
    r_function : str, Path or RFunction
        R source or an ``.R`` file that ends with a function, or a function's name.
    *arguments
        Numbers, text, dates, NumPy arrays, pandas tables, and lists, tuples and dicts of these.
    rule : str, Rule or dict
        "identical", "equal up to sign", "equal up to rotation" or "equal up to relabelling". A dict gives
        the rules of named parts of the result; the other parts must be identical.
    tolerance : float or dict, optional
        The largest error relative to the largest entry in R's column, or the share of labels that may
        differ. By default 1e-8, and integers must be equal.
    seed : int
        For R's ``set.seed``.
    r_arguments : dict, optional
        Further arguments, by name, for R alone.

    Returns
    -------
    Check
        Its verdict is "not run", never "pass", where R cannot run or stops with an error.
    """
    __tracebackhide__ = True
    counterparts = Counterparts.of(port, RFunction.of(r_function, r_arguments), rule, tolerance, seed)
    try:
        return explained(counterparts, counterparts.run(arguments))
    except RError as error:
        return counterparts.without_r(arguments, error)


def assert_function_parity(
    port: Callable[..., Any], r_function: Source, *arguments: Any, **options: Any
) -> None:
    """``check_function`` for a test suite: raises AssertionError, saying where and why, unless it passes."""
    __tracebackhide__ = True
    require(check_function(port, r_function, *arguments, **options))


def require(check: Check) -> None:
    """Raise AssertionError unless the check passed, with the port's own exception as its cause."""
    __tracebackhide__ = True
    if not check.passed:
        cause = check.port_output if isinstance(check.port_output, Exception) else None
        raise AssertionError(str(check)) from cause
