"""Output folders that release 0.2.0 wrote, with the `COMMANDS` below, open whole and can be run into."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

SAVED = Path(__file__).with_name("folders_0.2.0.tar.xz")
COMMANDS = {
    "compare": "compare train.csv --repeats 1",
    "compare_sizes": "compare three.csv --sizes 2,5 --repeats 1",
    "swarm": "swarm train.csv --optimisers pso,random --agents 4 --iterations 2 --runs 2",
    "replicate": "replicate train.csv --reducers none,mmc,svmrfe --classifiers knn,svmg --repeats 1",
}
REWORDED = {"claims.csv"}


@pytest.fixture(autouse=True)
def _unpacked(tmp_path, monkeypatch):
    with tarfile.open(SAVED) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def tables(folder):
    return {path.name: pd.read_csv(path) for path in Path(folder).glob("*.csv") if path.name not in REWORDED}


def assert_kept(then, now):
    assert then
    for name, table in then.items():
        pd.testing.assert_frame_equal(now[name][table.columns], table, rtol=1e-6, obj=name)


@pytest.mark.parametrize("folder", COMMANDS)
def test_the_store_gives_the_same_tables(folder, cli):
    then, files = tables(folder), set(Path(folder).rglob("*.*"))
    assert cli("report", folder).returncode == 0
    assert_kept(then, tables(folder))
    assert files <= set(Path(folder).rglob("*.*"))


def test_the_model_gives_the_same_predictions_and_scores(cli):
    then, scores = tables("predict"), json.loads(Path("predict/validation.json").read_text())
    assert cli("predict", "compare", "new.csv", "--target", "y", "--out", "predict").returncode == 0
    assert_kept(then, tables("predict"))
    now = json.loads(Path("predict/validation.json").read_text())
    assert scores.keys() <= now.keys()
    assert [now[name] for name in ("mcc", "auc")] == pytest.approx([scores["mcc"], scores["auc"]])


@pytest.mark.parametrize("folder", ["compare_sizes", "swarm"])
def test_a_new_run_takes_the_folder_over(folder, cli):
    (notes := Path(folder, "notes.csv")).write_text("mine")
    assert cli(*COMMANDS[folder].split(), "--target", "y", "--jobs", 1, "--out", folder).returncode == 0
    assert json.loads(Path(folder, "run.json").read_text())["versions"]["widebench"] != "0.2.0"
    assert notes.read_text() == "mine"
