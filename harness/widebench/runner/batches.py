"""Units that one worker computes together, wherever that worker is."""

import sys
from collections.abc import Generator, Sequence
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from widebench.data.task import Task
from widebench.runner.unit import SERIAL, Json, Unit

Batch = Sequence[tuple[str, Unit]]
Finished = list[tuple[str, Json]]
Results = Generator[Finished, None, None]


def is_serial(batch: Batch) -> bool:
    name = batch[0][1].batch
    return (name[0] if isinstance(name, tuple) else name) == SERIAL


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small fold, so it is done again only after an import."""
    return ThreadpoolController()


def compute_batch(batch: Batch, task: Task) -> Finished:
    # One BLAS thread: more would oversubscribe the workers, and would make rounding depend on --jobs.
    with _libraries(len(sys.modules)).limit(limits=1):
        return [(key, unit.compute(task)) for key, unit in batch]
