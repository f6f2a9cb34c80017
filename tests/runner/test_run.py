"""Runs of the real commands: on worker processes, killed, interrupted and changed."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing, contextmanager, suppress

import numpy as np
import pandas as pd
import psutil
import pytest

from widebench.runner.store import STORE_FILE

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")

SLICE = ["replicate", "--tasks", "Colon", "--max-features", "30"]
PROGRESS_BAR = re.compile(r"\d+/\d+ \d:\d\d:\d\d")
PATIENCE = 300  # seconds; reached only when something hangs


@pytest.fixture
def table(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 12))).add_prefix("g")
    frame.assign(y=frame["g0"] + frame["g1"] > 0).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stored(out):
    if (out / STORE_FILE).exists():
        with closing(sqlite3.connect(out / STORE_FILE)) as connection, suppress(sqlite3.OperationalError):
            return connection.execute("SELECT count(*) FROM entries").fetchone()[0]
    return 0


def alive(processes, word=""):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE and word in " ".join(process.cmdline()):
                found.append(process)
    return found


def info(out):
    return json.loads((out / "run.json").read_text())


@contextmanager
def started(*arguments, scratch):
    """The command in a process group of its own, as in a terminal."""
    scratch.mkdir()
    with psutil.Popen(
        [sys.executable, "-m", "widebench", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "TMPDIR": str(scratch)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def searches(table, out, jobs):
    return ["swarm", table, "--target", "y", "--optimisers", "pso", "--out", out, "--jobs", jobs]


def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_scores(table, tmp_path, cli):
    out = tmp_path / "killed"
    with started(*searches(table, out, 2), "--runs", 1000, scratch=tmp_path / "tmp") as process:
        wait_for(lambda: stored(out) >= 4)
        workers = process.children(recursive=True)
        process.kill()
    wait_for(lambda: not alive(workers))
    finished = stored(out)

    with closing(sqlite3.connect(out / STORE_FILE)) as connection:
        values = connection.execute("SELECT value FROM entries").fetchall()
    runs = 3 + max(json.loads(zlib.decompress(value))[0]["run"] for (value,) in values)
    for folder in (out, tmp_path / "clean"):
        assert cli(*searches(table, folder, 1), "--runs", runs).returncode == 0
    assert (info(out)["units_reused"], info(out)["units_computed"]) == (finished, runs - finished)
    assert (out / "swarm.csv").read_bytes() == (tmp_path / "clean" / "swarm.csv").read_bytes()


def test_a_worker_that_dies_gives_one_message(table, tmp_path):
    out = tmp_path / "out"
    with started(*searches(table, out, 2), "--runs", 1000, scratch=tmp_path / "tmp") as process:
        wait_for(lambda: stored(out))
        alive(process.children(), "LokyProcess")[0].kill()
        errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 2
    assert "A worker process died" in errors.splitlines()[-1]
    assert "Traceback" not in errors


def interrupt(process, scratch):
    """Press Ctrl-C, and check that the run ends with one line and leaves nothing behind."""
    children = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode not in (0, 2)
    said = [line for line in errors.splitlines() if not PROGRESS_BAR.search(line)]
    assert said == ["Interrupted. Finished work is kept; the same command resumes it."]
    wait_for(lambda: not alive(children))
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_gives_one_line(jobs, table, tmp_path):
    out, scratch = tmp_path / "out", tmp_path / "tmp"
    with started(*searches(table, out, jobs), "--runs", 1000, scratch=scratch) as process:
        wait_for(lambda: stored(out))
        interrupt(process, scratch)


@pytest.mark.r
def test_ctrl_c_ends_the_workers_r(tmp_path):
    grid = ["--reducers", "none", "--classifiers", "knn", "--repeats", 1000, "--engine", "r"]
    with started(*SLICE, *grid, "--jobs", 2, "--out", tmp_path, scratch=tmp_path / "tmp") as process:
        wait_for(lambda: stored(tmp_path))
        workers = alive(process.children(), "LokyProcess")
        assert any(alive(worker.children(), "server.py") for worker in workers)
        interrupt(process, tmp_path / "tmp")


@pytest.mark.r
def test_a_finished_run_leaves_no_worker_and_no_r(tmp_path, cli):
    grid = ["--reducers", "none", "--classifiers", "knn", "--repeats", 2, "--engine", "r"]
    assert cli(*SLICE, *grid, "--jobs", 2, "--out", tmp_path).returncode == 0
    assert set(pd.read_csv(tmp_path / "scores.csv")["status"]) == {"ok"}
    children = psutil.Process().children(recursive=True)
    assert not alive(children, "LokyProcess") + alive(children, "server.py")


def test_results_do_not_depend_on_jobs(tmp_path, cli):
    command = ["replicate", "--tasks", "Colon,SRBCT_1", "--max-features", 100, "--repeats", 1]
    grid = ["--reducers", "none,mmc,rndproj,lea,lsls,svmrfe", "--classifiers", "knn,svmg,rf"]
    for jobs in (1, 2):
        assert cli(*command, *grid, "--jobs", jobs, "--out", tmp_path / str(jobs)).returncode == 0
        assert info(tmp_path / str(jobs))["jobs"] == jobs
    assert (tmp_path / "1/scores.csv").read_bytes() == (tmp_path / "2/scores.csv").read_bytes()


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        (
            "compare --reducers fscore --resamplers none --classifiers knn --repeats 1 --width 2 --folds 2",
            ["--seed 1", "--width 3", "--folds 3", "--classifiers nbayes", "--positive True"],
        ),
        (
            "swarm --optimisers iwo --agents 4 --iterations 2",
            ["--seed 1", "--agents 5", "--iterations 3", "--protocol paper", "--option iwo.shrink=0.9"],
        ),
    ],
    ids=["compare", "swarm"],
)
def test_a_changed_file_or_setting_is_never_answered_from_the_store(command, changes, table, tmp_path, cli):
    def reused(change=""):
        options = ["--target", "y", "--jobs", 1, "--out", tmp_path, *change.split()]
        assert cli(*command.split(), table, *options).returncode == 0
        return info(tmp_path)["units_reused"]

    assert reused() == 0
    assert {change: reused(change) for change in changes} == dict.fromkeys(changes, 0)
    assert reused() > 0 == info(tmp_path)["units_computed"]

    before = table.stat()
    header, first, *rows = table.read_text().splitlines(keepends=True)
    table.write_text("".join([header, first.replace("1", "2", 1), *rows]))
    os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))  # the same name, size and date
    assert reused() == 0
