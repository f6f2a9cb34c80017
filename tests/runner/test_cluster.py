"""A real Dask scheduler on loopback, with two worker processes."""

import json
import os
import signal
import socket
import sys

import pandas as pd
import psutil
import pytest

distributed = pytest.importorskip("distributed")

from widebench.runner import cluster  # noqa: E402

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}
WIDE = ["replicate", "--tasks", "Colon,SRBCT_1,SRBCT_4", "--max-features", 40]


def start(**options):
    return distributed.LocalCluster(**LOOPBACK, scheduler_kwargs={"dashboard": False}, **options)


class Watch(distributed.SchedulerPlugin):
    """Counts the tables that are sent, and can act once the second batch is done."""

    def __init__(self, scheduler, midway=None):
        self.scheduler, self.midway = scheduler, midway
        self.tables, self.done, self.workers = 0, 0, set()
        scheduler.add_plugin(self)

    def update_graph(self, scheduler, *, keys, **_):
        self.tables += sum(key.startswith("table-") for key in keys)

    def transition(self, key, start, finish, *_, worker=None, **__):
        if key.startswith("_compute") and (start, finish) == ("processing", "memory"):
            self.done += 1
            self.workers.add(worker)
            if self.done == 2 and self.midway:
                self.midway(self.scheduler.workers[worker])


@pytest.fixture(scope="module")
def two_workers():
    with start(n_workers=2, threads_per_worker=1) as running:
        yield running


def kill(worker):
    os.kill(worker.pid, signal.SIGKILL)


def assert_as_local(cli, tmp_path, running, command, file):
    remote = cli(*command, "--scheduler", running.scheduler_address, "--out", tmp_path / "remote")
    assert remote.returncode == 0, remote.stderr
    assert cli(*command, "--jobs", 1, "--out", tmp_path / "local").returncode == 0
    assert (tmp_path / "remote" / file).read_bytes() == (tmp_path / "local" / file).read_bytes()
    assert json.loads((tmp_path / "remote/run.json").read_text())["units_computed"] > 2


def test_the_wide_study_survives_a_killed_worker_and_sends_each_table_once(two_workers, tmp_path, cli):
    before = set(two_workers.scheduler.workers)
    watch = Watch(two_workers.scheduler, midway=kill)
    command = [*WIDE, "--reducers", "none,mmc,rndproj,svmrfe", "--classifiers", "knn,rf", "--repeats", 2]
    assert_as_local(cli, tmp_path, two_workers, command, "scores.csv")
    assert len(before - set(two_workers.scheduler.workers)) == 1
    assert len(watch.workers) >= 2
    assert watch.tables == 2  # the two SRBCT tasks share theirs


def test_the_swarm_study(two_workers, tmp_path, cli, real_fold):
    X, y, *_ = real_fold("Colon", 30)
    pd.DataFrame(X).add_prefix("g").assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    watch = Watch(two_workers.scheduler)
    command = ["swarm", tmp_path / "table.csv", "--target", "y", "--agents", 8, "--iterations", 5]
    assert_as_local(cli, tmp_path, two_workers, [*command, "--protocol", "paper,nested"], "swarm.csv")
    assert (watch.tables, watch.done) == (1, 12)


def test_a_user_s_code_reaches_workers_that_lack_its_files(two_workers, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "thirds.py").write_text("def thirds(X):\n    return X[:, ::3]")
    (tmp_path / "mine.py").write_text(
        "import thirds\nfrom sklearn.preprocessing import FunctionTransformer\n"
        "step = FunctionTransformer(lambda X: thirds.thirds(X))"
    )
    named = ["--reducers", f"none,{tmp_path / 'mine.py'}:step", "--classifiers", "knn", "--repeats", 1]
    assert_as_local(cli, tmp_path, two_workers, [*WIDE, *named], "challengers.csv")


@pytest.mark.r
def test_the_r_engine_runs_and_is_shut_down(two_workers, tmp_path, cli):
    command = [*WIDE, "--reducers", "none", "--classifiers", "knn,rf", "--repeats", 1, "--engine", "r"]
    assert_as_local(cli, tmp_path, two_workers, command, "scores.csv")
    assert set(pd.read_csv(tmp_path / "remote/scores.csv")["status"]) == {"ok"}
    with distributed.Client(two_workers, set_as_default=False) as client:
        for address in client.nthreads():  # a task queues behind the shutdown
            pid = client.submit(os.getpid, workers=[address], pure=False).result()
            assert not [each for each in psutil.Process(pid).children() if "server.py" in str(each.cmdline())]


def refusal(cli, tmp_path, address):
    grid = ["--reducers", "none", "--classifiers", "knn"]
    refused = cli(*WIDE, *grid, "--scheduler", address, "--out", tmp_path)
    assert refused.returncode == 2
    return refused.stderr


def test_a_worker_with_other_packages_gives_no_result(two_workers, tmp_path, cli, monkeypatch):
    ours = {**cluster.python_versions(), "numpy": "99"}
    monkeypatch.setattr(cluster, "python_versions", lambda: ours)
    assert "there, 99 here" in refusal(cli, tmp_path, two_workers.scheduler_address)


def test_workers_with_several_threads_are_refused(tmp_path, cli):
    with start(n_workers=1, threads_per_worker=2, processes=False, protocol="tcp") as running:
        assert "--nthreads 1" in refusal(cli, tmp_path, running.scheduler_address)


def test_a_worker_with_several_threads_is_refused_when_it_joins_late(tmp_path, cli):
    with start(n_workers=0, threads_per_worker=2, processes=False, protocol="tcp") as running:
        Watch(running.scheduler).update_graph = lambda *_, **__: running.scale(1)
        assert "--nthreads 1" in refusal(cli, tmp_path, running.scheduler_address)


def test_a_scheduler_that_goes_away(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 5)
    with start(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp") as running:
        Watch(running.scheduler, midway=lambda _: running.loop.add_callback(running.scheduler.close))
        assert "Lost the Dask cluster" in refusal(cli, tmp_path, running.scheduler_address)


def test_no_scheduler(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        assert "No Dask scheduler answers" in refusal(cli, tmp_path, f"127.0.0.1:{held.getsockname()[1]}")
