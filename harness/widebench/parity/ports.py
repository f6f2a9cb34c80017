"""Parity for an estimator of your own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from numbers import Integral
from typing import Any

from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from widebench.errors import InputError
from widebench.gate.evidence import FOLDS
from widebench.names import choose
from widebench.parity.check import Check
from widebench.parity.estimators.any_output import Wanted, check_output
from widebench.parity.estimators.folds import Rows
from widebench.parity.estimators.gate import check_by_gate
from widebench.parity.estimators.kinds import CLASSIFIER, CLUSTERER, REGRESSOR, SAMPLER, kind_of
from widebench.parity.functions.checks import Source, require
from widebench.parity.functions.pairs import checked_tolerance
from widebench.parity.rules import Rule
from widebench.r.function import RFunction


def check_port(
    estimator: Any,
    counterpart: Source,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    rule: Rule | str | dict[str, Any] | None = None,
    tolerance: float | dict[str, Any] | None = None,
    folds: Any = None,
    seed: int = 0,
    standardise: bool = False,
    output: Wanted = None,
    r_arguments: Mapping[str, Any] | None = None,
) -> Check:
    """Compare an estimator with R on folds of your data.

    Parameters
    ----------
    estimator : scikit-learn estimator or imbalanced-learn sampler
        It is cloned for each fold, and every ``random_state`` in it is set to the seed that R gets.
    counterpart : str, Path or RFunction
        An R ``function(X, y, X_test)``, as source or in an ``.R`` file, or the id of one of widebench's
        methods. A reducer gets the estimator's ``n_components`` or ``n_features_to_select`` as its width,
        or else the paper's.
    X : array-like or DataFrame of shape (n_samples, n_features), optional
    y : array-like of shape (n_samples,), optional
        Classes reach both sides as codes from 0. Without X and y, the first 200 columns of three microarray
        tasks that ship in the package, standardised.
    rule : Rule, str or dict, optional
        By default the method's own; for an R function "identical", or "equal up to relabelling" for clusters.
    tolerance : float or dict, optional
        By default the method's own; under another rule 1e-8, or 3 standard errors in distribution.
    folds : int, splitter or pairs of training and test rows, optional
        A number counts folds of repeated 2-fold cross-validation: by default 6, and 30 in distribution.
    seed : int
    standardise : bool
        Fill and scale your X by each fold's training rows first. By default both sides get it as it is.
    output : str or callable, optional
        What to compare: a method, which gets the test rows; a fitted attribute; or a function of the fitted
        estimator and the test rows.
    r_arguments : dict, optional
        Further arguments, by name, for the R function.

    Returns
    -------
    Check
        Its verdict is "not run", never "pass", where R cannot run, where a constant or data-blind output
        would pass as well, and where a distribution is shown to be neither equivalent nor different.
    """
    __tracebackhide__ = True
    kind, tolerance = kind_of(estimator), checked_tolerance(tolerance)
    is_id = isinstance(counterpart, str) and re.fullmatch(r"[\w\s-]*", counterpart)
    original = str(counterpart) if is_id else RFunction.of(counterpart, r_arguments)
    if is_id and (output is not None or r_arguments):
        raise InputError(
            f"`output` and `r_arguments` need an R function of your own, not the id {counterpart!r}."
        )
    if isinstance(folds, Integral) and int(folds) < 1:
        raise InputError(f"folds must be at least 1, not {folds}.")
    if X is None and y is not None:
        raise InputError("Give both X and y, or neither.")
    if isinstance(folds, Iterator):
        folds = list(folds)
    has_classes = True if is_id or kind in (CLASSIFIER, SAMPLER) else False if kind == REGRESSOR else None
    data = Rows.bundled() if X is None else [Rows.of(X, y, has_classes)]
    standardise = standardise or X is None

    with threadpool_limits(1):
        if isinstance(original, str) or (
            output is None and _suits_the_gate(estimator, data, folds, rule, tolerance, standardise)
        ):
            return check_by_gate(estimator, original, data, folds, rule, tolerance, seed, standardise)
        if isinstance(folds, Integral | None):
            folds = ceil(int(folds or FOLDS) / len(data))
        given = (fold for rows in data for fold in rows.folds(folds, seed, standardise))
        return check_output(estimator, original, given, output, rule, tolerance, seed)


def assert_parity(estimator: Any, counterpart: Source, *data: ArrayLike, **options: Any) -> None:
    """``check_port`` for a test suite: raises AssertionError, with the figures, unless the port passes."""
    __tracebackhide__ = True
    require(check_port(estimator, counterpart, *data, **options))


def _suits_the_gate(
    estimator: Any, data: Sequence[Rows], folds: Any, rule: Any, tolerance: Any, standardise: bool
) -> bool:
    """Whether the check needs R's reruns, or is like those of widebench's own ports."""
    if isinstance(rule, Mapping) or isinstance(tolerance, Mapping):
        return False
    (rule,) = choose([str(rule or Rule.IDENTICAL)], Rule, "rule")
    if rule in (Rule.DETERMINED_PART, Rule.IN_DISTRIBUTION):
        return True
    if rule in (Rule.UP_TO_RELABELLING, Rule.UP_TO_ROTATION) or not isinstance(folds, Integral | None):
        return False
    if not all(rows.has_classes and rows.numbers() is not None for rows in data):
        return False
    if not standardise and any(rows.has_gaps() for rows in data):  # The gate takes a NaN for a failure.
        return False
    kind, transforms = kind_of(estimator), hasattr(estimator, "transform")
    if kind == CLASSIFIER:
        return not (transforms and rule == Rule.UP_TO_SIGN)  # Classes have no sign, so its scores are meant.
    is_transformer = kind not in (CLUSTERER, REGRESSOR) and transforms and hasattr(estimator, "fit_transform")
    return kind == SAMPLER or is_transformer
