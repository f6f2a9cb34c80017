import os
import time
from contextlib import closing
from types import SimpleNamespace

from widebench.runner.unit import SERIAL
from widebench.runner.workers import LocalWorkers


def test_serial_units_run_here_while_the_workers_run_the_rest(tmp_path):
    def meeting(name, batch):
        """It ends only once a unit of the other kind has begun."""

        def compute(task):
            (tmp_path / str(batch)).touch()
            deadline = time.monotonic() + 120
            while len(list(tmp_path.iterdir())) < 2:
                assert time.monotonic() < deadline
                time.sleep(0.01)
            return os.getpid()

        return [(name, SimpleNamespace(task="any", batch=batch, compute=compute))]

    batches = [meeting(name, SERIAL if name in "ab" else None) for name in "abcde"]
    with closing(LocalWorkers(2)) as workers:
        done = [each for finished in workers.compute(batches, {"any": None}) for each in finished]
    assert sorted((name, process == os.getpid()) for name, process in done) == [
        (name, name in "ab") for name in "abcde"
    ]
