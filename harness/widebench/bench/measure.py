"""One measurement, in a process of its own so that its peak memory is its own."""

import multiprocessing
import resource
import sys
import time
import warnings
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from widebench import r
from widebench.bench.peers import PEERS
from widebench.compat.rng import MAX_SEED
from widebench.data.task import Task
from widebench.evaluation.protocol import Protocol, split
from widebench.evaluation.stages import Fold, Stages
from widebench.methods import METHODS, Setup, build
from widebench.numerics.arrays import Floats, Indices
from widebench.reduction import clear_memo
from widebench.runner.unit import Json

MOST_RUNS, ENOUGH_SECONDS = 5, 4.0
_WARM_UP_ROWS, _WARM_UP_COLUMNS = 2, 110  # test rows, and just more columns than any fold has rows
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Job:
    """One method in one engine (``native``, ``r`` or ``sklearn``), on a task's first fold."""

    method: str
    engine: str
    rows: int | None
    columns: int | None
    widening: int
    seed: int
    r_limit: float | None = None
    lengthening: int = 1


def measure(job: Job, task: Task) -> Json:
    """``status`` is ``ok``, ``failed``, or ``stopped`` at R's limit, when ``seconds`` is a lower bound."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_measure_here, args=(job, task, sender), daemon=True)
    process.start()
    sender.close()
    try:
        result: Json = receiver.recv()
    except EOFError:
        process.join()
        return {"status": "failed", "error": f"The process ended with {process.exitcode}."}
    process.join()
    return result


def widened(X: Floats, times: int, seed: int) -> Floats:
    """``X`` and further copies of it side by side, each with its rows shuffled so that no column repeats."""
    random = np.random.default_rng(seed % 2**32)
    return np.hstack([X, *(random.permutation(X) for _ in range(times - 1))])


def lengthened(X: Floats, y: Indices, times: int, seed: int) -> tuple[Floats, Indices]:
    """``X`` above copies of it in which each column is shuffled within each class, so that no row repeats."""
    random, copies = np.random.default_rng(seed % 2**32), np.tile(X, (times, 1, 1))
    for code in np.unique(y):
        copies[1:, y == code] = random.permuted(copies[1:, y == code], axis=1)
    return copies.reshape(-1, X.shape[1]), np.tile(y, times)


def _measure_here(job: Job, task: Task, sender: Connection) -> None:
    warnings.simplefilter("ignore")
    data = _fold(job, task.first_columns(job.columns))
    result: Json = dict(zip(("n_rows", "n_columns"), data.X_train.shape, strict=True))
    if job.engine == "sklearn":
        result["peer"] = type(_estimator(job, data)).__name__
    try:
        with threadpool_limits(1), r.time_limit(job.r_limit) if job.r_limit else nullcontext():
            result |= _least_time(job, data)
    except (r.RError, ValueError) as error:
        result |= {"status": "failed", "error": str(error)}
    r.shutdown()
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    sender.send(result | {"peak_mb": max(usage.ru_maxrss for usage in usages) * _BYTES_PER_RSS_UNIT / 1e6})


def _fold(job: Job, task: Task) -> Fold:
    protocol = Protocol(seed=job.seed)
    first = split(task, protocol, 0, 0)
    if job.rows is not None:
        # Spread evenly, because a table may be sorted by class.
        places = np.linspace(0, len(first.train) - 1, min(job.rows, len(first.train))).round().astype(int)
        first = first._replace(train=first.train[places])
    data = Stages(task, protocol, first, "native").standardise()
    X_train, X_test = (widened(X, job.widening, job.seed) for X in (data.X_train, data.X_test))
    if job.lengthening > 1:
        return Fold(*lengthened(X_train, data.y_train, job.lengthening, job.seed), X_test)
    return replace(data, X_train=X_train, X_test=X_test)


def _least_time(job: Job, data: Fold) -> Json:
    # Loading and compiling, in any of the engines, happen here and are not timed.
    with suppress(r.RError, ValueError):
        train, test = data.X_train[:, :_WARM_UP_COLUMNS], data.X_test[:_WARM_UP_ROWS, :_WARM_UP_COLUMNS]
        _work(job, Fold(train.copy(), data.y_train, test.copy()))
    clock = r.seconds_used if job.engine == "r" else time.process_time
    runs: list[float] = []
    while len(runs) < MOST_RUNS and sum(runs) < ENOUGH_SECONDS:
        clear_memo()
        started = clock()
        try:
            _work(job, data, run=len(runs))
        except r.RTimeout:
            return {"status": "stopped", "seconds": clock() - started + (job.r_limit or 0)}
        runs.append(clock() - started)
    return {"status": "ok", "seconds": min(runs), "first_seconds": runs[0]}


def _estimator(job: Job, data: Fold, run: int = 0) -> Any:
    # A new seed for each run, or the R engine would answer from the model that it last fitted.
    n_rows, n_features = data.X_train.shape
    setup = Setup(n_rows, n_features, seed=(job.seed + run) % MAX_SEED)
    return PEERS[job.method](setup) if job.engine == "sklearn" else build(job.method, job.engine, setup)


def _work(job: Job, data: Fold, run: int = -1) -> None:
    """What the study asks of a stage in one fold."""
    estimator, kind = _estimator(job, data, run), METHODS[job.method].kind
    if kind == "resampler":
        estimator.fit_resample(data.X_train, data.y_train)
    elif kind == "classifier":
        estimator.fit(data.X_train, data.y_train).predict(data.X_test)
    else:
        estimator.fit_transform(data.X_train, data.y_train)
        if hasattr(estimator, "transform"):
            estimator.transform(data.X_test)
