import io
import json

import numpy as np
import pandas as pd
import pytest

SMALL = ("--reducers=fscore", "--resamplers=none", "--classifiers=knn,NBayes", "--width=2", "--jobs=1")


def table(classes, seed=0):
    labels = np.resize(classes, 24)
    frame = pd.DataFrame(
        np.random.default_rng(seed).normal(size=(24, 5)), index=[f"@S{i}" for i in range(24)]
    )
    frame[0] += 9 * (labels == classes[-1])
    return frame.add_prefix("g").assign(y=labels)


def test_compare_then_predict(cli, tmp_path):
    out, new = tmp_path / "run", table(["well", "well", "=sick"], seed=1)
    table(["well", "well", "=sick"]).to_csv(tmp_path / "study.csv")
    compared = cli("compare", tmp_path / "study.csv", "--target", "y", "--out", out, *SMALL)
    assert compared.returncode == 0
    assert compared.stdout.startswith("study: 24 samples, 5 features. Classes: well (16), =sick (8).")
    assert "Use FSCORE + " in compared.stdout

    report = (out / "report.html").read_bytes()
    (out / "report.html").unlink()
    assert cli("report", out).returncode == 0
    assert (out / "report.html").read_bytes() == report

    new.drop(columns="y").T[::-1].to_csv(tmp_path / "new.tsv", sep="\t")
    printed = cli("predict", out, tmp_path / "new.tsv").stdout
    predictions = pd.read_csv(io.StringIO(printed))
    assert predictions["sample"].tolist() == [f"'{name}" for name in new.index]
    assert predictions["prediction"].tolist() == ["well", "well", "'=sick"] * 8
    for given, written in (("calls.csv", "calls.csv"), ("calls", "calls/predictions.csv")):
        assert cli("predict", out, tmp_path / "new.tsv", "--out", tmp_path / given).stdout == ""
        assert (tmp_path / written).read_text() == printed

    new.drop(columns="g0").to_csv(tmp_path / "short.csv")
    for arguments, message in [
        ((out, tmp_path / "short.csv"), "lacks 1 of the 2 features that the pipeline needs: 'g0'"),
        ((out, tmp_path / "short.csv", "--out", tmp_path / "short.csv"), "would overwrite"),
        ((out, tmp_path / "new.tsv", "--out", tmp_path / "calls.xlsx"), "written as CSV"),
        ((tmp_path / "new.tsv", out), "The folder comes first"),
        ((tmp_path, tmp_path / "new.tsv"), "pipeline.zip does not exist"),
    ]:
        refused = cli("predict", *arguments)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert message in refused.stderr


def test_several_files_are_ranked_together_and_each_has_its_pipeline(cli, tmp_path):
    files, labels = [], []
    for folder, classes in (("a", ["x", "y"]), ("b", ["u", "v"])):
        (tmp_path / folder).mkdir()
        files.append(tmp_path / folder / "data.csv")
        labels += ["--labels", tmp_path / folder / "labels.csv"]
        table(classes).drop(columns="y").to_csv(files[-1])
        table(classes)["y"].to_csv(labels[-1])
    assert cli("compare", *files, *labels, "--out", tmp_path, *SMALL).returncode == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [(task["task"], task["positive"]) for task in summary["tasks"]] == [
        ("data", "y"),
        ("data__2", "v"),
    ]
    assert pd.read_csv(tmp_path / "leaderboard.csv")["average_rank"].sum() == 1 + 2

    assert (
        "--table which table's pipeline to use: 'data', 'data__2'"
        in cli("predict", tmp_path, files[1]).stderr
    )
    assert "'@S1,v" in cli("predict", tmp_path, files[1], "--table", "data__2").stdout


def test_the_bundled_example(cli, tmp_path):
    done = cli(
        "compare", "--example", "colon", "--positive", "tumor", "--repeats", 1, "--out", tmp_path, *SMALL
    )
    assert "colon: 62 samples, 2,000 features" in done.stdout
    assert "'Tumor' is positive" in done.stdout
    assert pd.read_csv(tmp_path / "features.csv")["feature"].str.startswith("Hsa.").all()


def test_a_table_must_be_named_in_one_way(cli):
    for arguments, message in [
        ((), "Name a FILE"),
        (("--example", "liver"), "Choose from: colon, srbct, lung"),
        (("a.csv", "--example", "colon"), "brings its own table"),
        (("a.csv", "--labels", "b.csv", "--labels", "c.csv"), "Give --labels once"),
    ]:
        refused = cli("compare", *arguments)
        assert refused.returncode == 2
        assert message in refused.stderr


@pytest.mark.parametrize(("command", "name"), [("compare", "features.csv"), ("swarm", "selected.csv")])
def test_results_never_overwrite_the_table(command, name, cli, tmp_path):
    table(["a", "b"]).to_csv(tmp_path / name)
    before = (tmp_path / name).read_bytes()
    refused = cli(command, tmp_path / name, "--target", "y", "--out", tmp_path)
    assert refused.returncode == 2
    assert "would overwrite" in refused.stderr
    assert (tmp_path / name).read_bytes() == before


def test_roles_reach_the_second_cohort(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("first", "second")):
        frame = table(["well", "sick"], seed)
        (frame.drop(columns="y") + 3 * seed).T.to_csv(f"{name}.tsv", sep="\t")
        sheet = frame[["y"]].assign(patient=np.arange(24) // 4 * 2 + np.arange(24) % 2, sex=list("ffmm") * 6)
        sheet.to_csv(f"{name}.csv")
    sheet[["sex"]].to_csv("covariates.csv")
    roles = ("--groups", "patient", "--covariates", "sex", "--exclude", "g4")
    assert (
        cli("compare", "first.tsv", "--labels", "first.csv", *roles, "--out", "run", *SMALL).returncode == 0
    )
    assert "needs the covariates 'sex'" in cli("predict", "run", "second.tsv").stderr
    assert "have shifted" in cli("predict", "run", "second.tsv", "--labels", "covariates.csv").stderr
    options = ("--adapt", "--groups", "patient", "--threshold", 0.4, "--out", "scored")
    assert cli("predict", "run", "second.tsv", "--labels", "second.csv", *options).returncode == 0
    found = json.loads((tmp_path / "scored/validation.json").read_text())
    assert (found["mcc"], found["n_groups"], found["warnings"]) == (1, 12, [])
