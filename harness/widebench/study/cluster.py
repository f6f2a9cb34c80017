"""Workers on a Dask cluster."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from distributed import Client, KilledWorker, as_completed

from widebench import r
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.study.versions import python_versions
from widebench.study.workers import Batch, Finished, compute_batch

CONNECT_SECONDS = 10


def _held(table: Any) -> Any:
    return table


def _compute(versions: dict[str, str], batch: Batch, task: Task, table: Any) -> Finished:
    # Results are stored under the client's versions, so a worker with others must not give any.
    if python_versions() != versions:
        raise InputError(f"A Dask worker has {python_versions()}, but this machine has {versions}.")
    return compute_batch(batch, replace(task, X=table))


class ClusterWorkers:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._tables: dict[int, tuple[Any, Any]] = {}

    def _table(self, task: Task) -> Any:
        """The future of a task's matrix, sent once however many tasks and units use it."""
        if id(task.X) not in self._tables:
            # A submitted value, unlike a scattered one, outlives the worker that first holds it.
            future = self._client.submit(_held, task.X, key=f"table-{uuid.uuid4().hex}")
            self._tables[id(task.X)] = (task.X, future)
        return self._tables[id(task.X)][1]

    def compute(self, batches: Sequence[Batch], tasks: Mapping[str, Task]) -> Iterator[Finished]:
        futures = []
        for place, batch in enumerate(batches):
            task = tasks[batch[0][1].task]
            labels = replace(task, X=task.X[:, :0], feature_names=None)
            futures.append(
                self._client.submit(
                    _compute, python_versions(), batch, labels, self._table(task), priority=-place, pure=False
                )
            )
        for future in as_completed(futures):
            try:
                yield future.result()
            except KilledWorker as error:
                raise InputError(
                    "Several Dask workers died on the same unit of work; they may need more memory. "
                    "Finished work is kept."
                ) from error


@contextmanager
def connect(address: str) -> Iterator[ClusterWorkers]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            if any(threads > 1 for threads in client.nthreads().values()):
                raise InputError("Start each Dask worker with --nthreads 1: a process can drive only one R.")
            yield ClusterWorkers(client)
        finally:
            client.run(r.shutdown, on_error="ignore")
