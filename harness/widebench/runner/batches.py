"""Units that one worker computes together, wherever that worker is."""

from collections.abc import Generator, Sequence

from threadpoolctl import threadpool_limits

from widebench.data.task import Task
from widebench.runner.unit import SERIAL, Json, Unit

Batch = Sequence[tuple[str, Unit]]
Finished = list[tuple[str, Json]]
Results = Generator[Finished, None, None]


def is_serial(batch: Batch) -> bool:
    name = batch[0][1].batch
    return (name[0] if isinstance(name, tuple) else name) == SERIAL


def compute_batch(batch: Batch, task: Task) -> Finished:
    # One BLAS thread: more would oversubscribe the workers, and would make rounding depend on --jobs.
    with threadpool_limits(1):
        return [(key, unit.compute(task)) for key, unit in batch]
