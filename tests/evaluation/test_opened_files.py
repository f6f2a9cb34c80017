"""An edit to any file that a user's method reads is never answered from the store."""

import importlib
import sys
from pathlib import Path

import pytest

from widebench.data.microarrays import load_task
from widebench.evaluation import opened_files
from widebench.evaluation.catalogue import Catalogue
from widebench.evaluation.protocol import Configuration, Protocol
from widebench.runner.grid import grid_units
from widebench.runner.run import Execution, open_run

METHOD = """
import contextlib, importlib, runpy
from pathlib import Path
from sklearn.base import BaseEstimator, TransformerMixin
{top}

class First(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def transform(self, X):
        {inside}
        return X[:, start : start + 3]
"""
IN_PYTHON = {
    "at the top": ("helper.py", "from helper import start", "pass"),
    "inside": ("helper.py", "", "from helper import start"),
    "through another": ("helper.py", "", "from via import start"),
    "importlib": ("helper.py", "", "start = importlib.import_module('hel' + 'per').start"),
    "namespace package": ("kit/helper.py", "import kit.helper", "start = kit.helper.start"),
    "runpy": ("helper.py", "", "start = runpy.run_path('helper.py')['start']"),
    "data": ("kit/settings.txt", "", "start = int(Path('kit/settings.txt').read_text()[-2:])"),
    "in another folder": (
        "kit/settings.txt",
        "",
        "with contextlib.chdir('kit'): start = int(Path('settings.txt').read_text()[-2:])",
    ),
    "cached data": (
        "kit/settings.txt",
        "kept = []",
        "kept[:] = kept or [Path('kit/settings.txt').read_text()]; start = int(kept[0][-2:])",
    ),
}
IN_R = {
    "a made-up path": ('source(file.path("kit", "helper.R"))', ""),
    "in another folder": ('setwd("kit"); source("helper.R")', ""),
    "sys.source": ('sys.source("kit/helper.R", environment())', ""),
    "inside": ("", 'eval(parse(text = readLines("kit/helper.R", warn = FALSE)))'),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    Path("kit").mkdir()
    Path("via.py").write_text("from helper import start")
    yield
    for name in ("helper", "via", "kit", "kit.helper"):
        sys.modules.pop(name, None)


def run(method, jobs=1):
    """The units that were computed, and the predictions."""
    catalogue, task = Catalogue(), load_task("Colon").first_columns(30)
    grid = [Configuration("none", name, "none", "knn") for name in catalogue.add(["none", method], "reducer")]
    units = grid_units([task], grid, Protocol(repeats=1), catalogue=catalogue)
    with open_run(Path("out"), "replicate", {}, Execution(jobs)) as opened:
        records = opened.compute("grid", units, [task])
    return opened.units_computed, [result["cells"] for _, result in records]


def check_edits(method, helper, jobs=1):
    Path(helper).write_text("start = 10")
    _, before = run(method, jobs)
    assert run(method) == (0, before)
    Path(helper).write_text("start = 20")
    computed, after = run(method)
    assert (computed, after != before) == (2, True)


@pytest.mark.parametrize("way", IN_PYTHON)
def test_a_python_helper(way):
    helper, top, inside = IN_PYTHON[way]
    Path("mine.py").write_text(METHOD.format(top=top, inside=inside))
    check_edits("mine.py:First", helper, jobs=2 if way == "namespace package" else 1)


@pytest.mark.r
@pytest.mark.parametrize("way", IN_R)
def test_an_r_helper(way):
    top, inside = IN_R[way]
    cut = "list(train = X[, start + 1:3], test = X_test[, start + 1:3])"
    Path("mine.R").write_text(f"{top}\nfunction(X, y, X_test) {{\n{inside}\n{cut}\n}}")
    check_edits("mine.R", "kit/helper.R")


def test_old_code_in_a_process_is_not_stored_as_the_new(monkeypatch):
    Path("mine.py").write_text(METHOD.format(top="", inside="from helper import start"))
    Path("helper.py").write_text("start = 10")
    importlib.invalidate_caches()
    importlib.import_module("helper")  # as a notebook would, before the edit
    Path("helper.py").write_text("start = 20 ")
    _, by_old_code = run("mine.py:First")
    monkeypatch.setattr(opened_files, "_THIS_PROCESS", "another")
    del sys.modules["helper"]
    computed, by_new_code = run("mine.py:First")
    assert (computed, by_new_code != by_old_code) == (2, True)


def test_what_a_step_writes_or_does_not_read_recomputes_nothing():
    log = "start = 0; print(len(X), file=open('log.txt', 'a'), flush=True); open('log.txt').close()"
    Path("mine.py").write_text(METHOD.format(top="", inside=log))
    run("mine.py:First")
    Path("via.py").write_text("edited = True")
    assert run("mine.py:First")[0] == 0
