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
from widebench.parity.evidence import FOLDS, NOISE_FOLDS, Design, Side, collect
from widebench.parity.outputs import Output
from widebench.parity.rules import Agreement, Rerun, Rule
from widebench.parity.subjects import STAGES, SUBJECTS, Subject, estimator_of
from widebench.parity.trials import Prepared, Probe, Trial, prepare
from widebench.parity.units import carry_out
from widebench.parity.verdicts import judge
from widebench.r.function import RFunction

TASKS = ("Colon", "SRBCT_1", "SRBCT_4")
COLUMNS = 200
_TOLERANCES = dict.fromkeys(Rule, 1e-8) | {Rule.IN_DISTRIBUTION: 3}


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
) -> Check:
    """Compare an estimator with R on standardised folds, by the rules of ``widebench parity``.

    Parameters
    ----------
    estimator : scikit-learn classifier or transformer, or imbalanced-learn sampler
        It is cloned for each fold, and every ``random_state`` in it is set to the seed that R gets.
    counterpart : str or RFunction
        The id of one of widebench's methods, or your own R function. A reducer gets the estimator's
        ``n_components`` or ``n_features_to_select`` as its width, or else the paper's.
    X : array-like of shape (n_samples, n_features), optional
    y : array-like of shape (n_samples,), optional
        By default, the first 200 columns of three microarray tasks that ship in the package.
    rule : Rule or str, optional
        By default the method's own, and "identical" for an R function.
    tolerance : float, optional
        By default the method's own; under another rule 1e-8, or 3 standard errors in distribution.
    folds : int, optional
        By default 6, and 30 in distribution.
    seed : int

    Returns
    -------
    Check
        Its verdict is "not run", never "pass", where R cannot run.
    """
    subject = _subject(estimator, counterpart, rule, tolerance)
    tasks = _tasks(X, y)
    if folds is not None and folds < 1:
        raise InputError(f"folds must be at least 1, not {folds}.")
    counts = (1, folds or NOISE_FOLDS) if subject.is_noise else (folds or FOLDS, 0)
    by_name = {task.name: task for task in tasks}
    stage = STAGES[METHODS[subject.id].kind] if subject.id in METHODS else "reducer"

    def port(prepared: Prepared) -> Any:
        seeds = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
        return clone(estimator).set_params(**dict.fromkeys(seeds, prepared.stages.seed(stage)))

    def original(prepared: Prepared) -> Any:
        if isinstance(counterpart, RFunction):
            return counterpart.like(estimator, prepared.data, prepared.stages.seed(stage))
        return estimator_of(subject.id, "r", prepared)

    def side(make: Any) -> Side:
        def run(trial: Trial) -> Output:
            prepared = prepare(trial, by_name[trial.task], seed)
            return carry_out(subject, trial, prepared, make(prepared), "native")

        return lambda trials: list(map(run, trials))

    with threadpool_limits(1):
        return judge(subject, collect([subject], Design(tasks, seed, *counts), side(port), side(original)))


def assert_parity(estimator: Any, counterpart: str | RFunction, *data: ArrayLike, **options: Any) -> None:
    """``check_port`` for a test suite: raises AssertionError, with the figures, unless the port passes."""
    __tracebackhide__ = True
    check = check_port(estimator, counterpart, *data, **options)
    if not check.passed:
        raise AssertionError(str(check))


def _subject(
    estimator: Any, counterpart: str | RFunction, rule: Rule | str | None, tolerance: float | None
) -> Subject:
    if isinstance(counterpart, RFunction):
        subject = Subject(type(estimator).__name__, _agreement(Rule.IDENTICAL))
    else:
        (id,) = choose([counterpart], [id for id in SUBJECTS if id in METHODS], "R counterpart")
        settings = estimator.get_params()
        width = settings.get("n_components") or settings.get("n_features_to_select")
        subject = replace(SUBJECTS[id], probes=(Probe(width if isinstance(width, int) else None),))
    agreement = subject.agreement
    if rule is not None and (chosen := Rule(*choose([rule], Rule, "rule"))) != agreement.rule:
        agreement = _agreement(chosen)
    if tolerance is not None:
        agreement = replace(agreement, tolerance=tolerance, reason="set by the caller")
    return replace(subject, agreement=agreement)


def _agreement(rule: Rule) -> Agreement:
    eigenvectors = rule in (Rule.UP_TO_SIGN, Rule.DETERMINED_PART)
    rerun = Rerun.PERMUTED if rule == Rule.DETERMINED_PART else Rerun.DISTURBED
    return Agreement(rule, _TOLERANCES[rule], "the rule's default", (rerun,), eigenvectors)


def _tasks(X: ArrayLike | None, y: ArrayLike | None) -> list[Task]:
    if X is None and y is None:
        return [load_task(name).first_columns(COLUMNS) for name in TASKS]
    if X is None or y is None:
        raise InputError("Give both X and y, or neither.")
    task = Task("your data", np.asarray(X, float), np.unique(np.asarray(y), return_inverse=True)[1])
    splits(task, Protocol(repeats=1))  # refuses a class that is too small
    return [task]
