"""Parity for a port of your own."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from widebench.data.microarrays import load_task
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.protocol import Protocol, splits
from widebench.methods import METHODS
from widebench.names import choose
from widebench.parity.check import Check
from widebench.parity.equivalence import equivalence, with_scores
from widebench.parity.evidence import FOLDS, NOISE_FOLDS, Design, Side, collect
from widebench.parity.outputs import Output
from widebench.parity.rules import Agreement, Rerun, Rule
from widebench.parity.subjects import IN_DISTRIBUTION, STAGES, SUBJECTS, Criterion, Subject, estimator_of
from widebench.parity.trials import Prepared, Probe, Trial
from widebench.parity.units import carry_out
from widebench.parity.verdicts import judge
from widebench.r.function import RFunction

TASKS = ("Colon", "SRBCT_1", "SRBCT_4")
COLUMNS = 200
_GIVEN = "on the given folds"
_WIDTHS = {"n_components", "n_features_to_select"}


def check_port(
    estimator: Any,
    counterpart: str | RFunction,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    rule: Rule | str | None = None,
    tolerance: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    standardise: bool = False,
) -> Check:
    """Compare an estimator with R on folds of your data, by the rules of ``widebench parity``.

    Parameters
    ----------
    estimator : scikit-learn classifier or transformer, or imbalanced-learn sampler
        It is cloned for each fold, and every ``random_state`` in it is set to the seed that R gets.
    counterpart : str or RFunction
        The id of one of widebench's methods, or your own R function. A reducer gets the estimator's
        ``n_components`` or ``n_features_to_select`` as its width, or else the paper's.
    X : array-like of shape (n_samples, n_features), optional
    y : array-like of shape (n_samples,), optional
        By default, the first 200 columns of three microarray tasks that ship in the package, standardised.
    rule : Rule or str, optional
        By default the method's own, and "identical" for an R function.
    tolerance : float, optional
        By default the method's own; under another rule 1e-8, or 3 standard errors in distribution.
    folds : int, optional
        By default 6, and 30 in distribution.
    seed : int
    standardise : bool
        Fill and scale your X by each fold's training rows first. By default both sides get it as it is.

    Returns
    -------
    Check
        Its verdict is "not run", never "pass", where R cannot run, where a constant or data-blind output
        would pass as well, and where a distribution is shown to be neither equivalent nor different.
    """
    subject = _subject(estimator, counterpart, rule, tolerance)
    tasks = _tasks(X, y)
    if folds is not None and folds < 1:
        raise InputError(f"folds must be at least 1, not {folds}.")
    is_statistical = any(criterion.is_statistical for criterion in subject.criteria)
    counts = (FOLDS, folds or NOISE_FOLDS) if is_statistical else (folds or FOLDS, 0)
    design = Design(tasks, seed, *counts, standardise=standardise or X is None)
    stage = STAGES[METHODS[subject.id].kind] if subject.id in METHODS else "reducer"

    def port(prepared: Prepared) -> Any:
        seeds = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
        settings = dict.fromkeys(seeds, prepared.stages.seed(stage))
        if prepared.probe != subject.criteria[0].probe:  # the probe has a width of its own
            settings |= dict.fromkeys(_WIDTHS & estimator.get_params().keys(), prepared.probe.width)
        return clone(estimator).set_params(**settings)

    def original(prepared: Prepared) -> Any:
        if isinstance(counterpart, RFunction):
            return counterpart.like(estimator, prepared.data, prepared.stages.seed(stage))
        return estimator_of(subject.id, "r", prepared)

    def side(make: Any) -> Side:
        def run(trial: Trial) -> Output:
            prepared = design.prepare(trial)
            return carry_out(
                trial, prepared, make(prepared), "native" if design.is_scored(subject, trial) else None
            )

        return lambda trials: list(map(run, trials))

    with threadpool_limits(1):
        evidence = collect([subject], design, side(port), side(original))
        return with_scores(judge(subject, evidence), equivalence(subject, evidence))


def assert_parity(estimator: Any, counterpart: str | RFunction, *data: ArrayLike, **options: Any) -> None:
    """``check_port`` for a test suite: raises AssertionError, with the figures, unless the port passes."""
    __tracebackhide__ = True
    check = check_port(estimator, counterpart, *data, **options)
    if not check.passed:
        raise AssertionError(str(check))


def _subject(
    estimator: Any, counterpart: str | RFunction, rule: Rule | str | None, tolerance: float | None
) -> Subject:
    chosen = None if rule is None else Rule(*choose([rule], Rule, "rule"))
    if isinstance(counterpart, RFunction):
        subject = Subject(
            type(estimator).__name__, (Criterion(_agreement(chosen or Rule.IDENTICAL), _GIVEN),)
        )
    else:
        (id,) = choose([counterpart], [id for id in SUBJECTS if id in METHODS], "R counterpart")
        subject = _at_the_ports_width(SUBJECTS[id], estimator)
        # "In distribution" asks for a noise method's own checks.
        own = (None, Rule.IN_DISTRIBUTION) if subject.is_noise else (None,)
        if chosen and chosen not in (*own, subject.agreement.rule):
            subject = replace(subject, criteria=(replace(subject.criteria[0], agreement=_agreement(chosen)),))
    if tolerance is None:
        return subject
    # A noise method's tolerance is in standard errors, which no exact comparison may take for its own.
    is_set = [each.agreement and (each.is_statistical or not subject.is_noise) for each in subject.criteria]
    criteria = [
        replace(each, agreement=replace(each.agreement, tolerance=tolerance, reason="set by the caller"))
        if wanted and each.agreement
        else each
        for each, wanted in zip(subject.criteria, is_set, strict=True)
    ]
    return replace(subject, criteria=tuple(criteria))


def _at_the_ports_width(subject: Subject, estimator: Any) -> Subject:
    """A method's first criterion at the estimator's width and, if it is noise, all the others."""
    settings = estimator.get_params()
    asked = settings.get("n_components") or settings.get("n_features_to_select")
    given = Probe(asked if isinstance(asked, int) else None)
    criteria = [replace(subject.criteria[0], setting=_GIVEN, probe=given)]
    for criterion in subject.criteria[1:] if subject.is_noise else ():
        probe = criterion.probe
        if not _WIDTHS & settings.keys():
            probe = replace(probe, width=None)
        elif probe.columns:
            probe = replace(probe, width=probe.columns - 1)
        criteria.append(replace(criterion, probe=probe))
    return replace(subject, criteria=tuple(criteria))


def _agreement(rule: Rule) -> Agreement:
    if rule == Rule.IN_DISTRIBUTION:
        return IN_DISTRIBUTION
    eigenvectors = rule in (Rule.UP_TO_SIGN, Rule.DETERMINED_PART)
    rerun = Rerun.PERMUTED if rule == Rule.DETERMINED_PART else Rerun.DISTURBED
    return Agreement(rule, 1e-8, "the rule's default", (rerun,), eigenvectors)


def _tasks(X: ArrayLike | None, y: ArrayLike | None) -> list[Task]:
    if X is None and y is None:
        return [load_task(name).first_columns(COLUMNS) for name in TASKS]
    if X is None or y is None:
        raise InputError("Give both X and y, or neither.")
    task = Task("your data", np.asarray(X, float), np.unique(np.asarray(y), return_inverse=True)[1])
    splits(task, Protocol(repeats=1))  # refuses a class that is too small
    return [task]
