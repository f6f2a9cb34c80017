"""Where units are computed: in this process, in local worker processes, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from widebench import r
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.study.unit import SERIAL, Json, Unit

Batch = Sequence[tuple[str, Unit]]
Finished = list[tuple[str, Json]]


@dataclass(frozen=True)
class Execution:
    """How a run is carried out. None of this changes a result.

    Attributes
    ----------
    jobs : int
        Worker processes on this machine; -1 for one per core.
    scheduler : str, optional
        The address of a Dask scheduler to use instead.
    progress : bool
        Whether to show a progress bar on standard error.
    """

    jobs: int = -1
    scheduler: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs must be at least 1, or -1 for every core, not {self.jobs}.")


class Workers(Protocol):
    def compute(self, batches: Sequence[Batch], tasks: Mapping[str, Task]) -> Iterator[Finished]:
        """Start the batches in order and give each one's results as it ends."""


def compute_batch(batch: Batch, task: Task) -> Finished:
    # One BLAS thread: more would oversubscribe the workers, and would make rounding depend on --jobs.
    with threadpool_limits(1):
        return [(key, unit.compute(task)) for key, unit in batch]


@cache
def _end_with(parent: int) -> None:
    """Make this worker exit once ``parent`` has gone, which a killed parent cannot see to itself."""

    def watch(process: psutil.Process) -> None:
        while process.is_running() and os.getppid() == started_by:
            time.sleep(0.5)
        os._exit(1)

    started_by = os.getppid()
    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()


def _compute_for(parent: int, batch: Batch, task: Task) -> Finished:
    if os.getpid() != parent:
        _end_with(parent)
    return compute_batch(batch, task)


class LocalWorkers:
    def __init__(self, jobs: int) -> None:
        self.jobs = effective_n_jobs(jobs)

    def compute(self, batches: Sequence[Batch], tasks: Mapping[str, Task]) -> Iterator[Finished]:
        shared = [batch for batch in batches if batch[0][1].batch != SERIAL]
        with parallel_config(backend="loky", inner_max_num_threads=1):
            parallel = Parallel(
                self.jobs if len(shared) > 1 else 1, batch_size=1, return_as="generator_unordered"
            )
        yield from parallel(
            delayed(_compute_for)(os.getpid(), batch, tasks[batch[0][1].task]) for batch in shared
        )
        for batch in batches:
            if batch[0][1].batch == SERIAL:
                yield compute_batch(batch, tasks[batch[0][1].task])


@contextmanager
def open_workers(execution: Execution) -> Iterator[Workers]:
    """The workers of one run. R and h2o are shut down when it ends."""
    try:
        if execution.scheduler is None:
            yield LocalWorkers(execution.jobs)
        else:
            with _cluster().connect(execution.scheduler) as workers:
                yield workers
    finally:
        r.shutdown()


def _cluster() -> Any:
    try:
        from widebench.study import cluster
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install widebench with its `cluster` extra.") from error
    return cluster
