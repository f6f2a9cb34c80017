import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.metrics import matthews_corrcoef

import widebench
from widebench.classification import NaiveBayes
from widebench.comparison import grid as compare_grid
from widebench.comparison.workflow import example_table
from widebench.data.readers import read_table
from widebench.errors import InputError
from widebench.evaluation import stages
from widebench.evaluation.catalogue import Catalogue
from widebench.runner.grid import cells
from widebench.runner.run import read_run

SMALL = {"reducers": "none,fscore", "resamplers": "none", "classifiers": "knn,nbayes", "width": 3, "jobs": 1}


def planted(classes="aab", n=36, seed=0):
    """Noise, but for the genes g0, g1, ..., each raised in one class after the first."""
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 30)).round(3)).add_prefix("g")
    labels = np.resize(list(classes), n)
    for j, name in enumerate(sorted(set(classes))[1:]):
        frame[f"g{j}"] = (frame[f"g{j}"] + 6 * (labels == name)).round(3)
    return frame.assign(y=labels)


def stored_cells(out):
    return cells(read_run(out).records("Cross-validating"))


def test_a_planted_gene_is_found_and_named(tmp_path):
    frame = planted()
    result = widebench.compare(frame, target="y", out=tmp_path, **SMALL)
    assert result.summary == json.loads((tmp_path / "summary.json").read_text())
    assert result.summary["beats_chance"]
    assert 0.8 < result.summary["mcc_corrected"] <= result.summary["mcc"]
    assert result.features.iloc[0].tolist() == ["table", "g0", 1.0]
    assert result.features["FSCORE"].sum() == pytest.approx(3)
    assert result.pipelines[0].predict(planted(seed=1))["prediction"].tolist() == frame["y"].tolist()

    plain = stored_cells(tmp_path).query("reducer == 'none' and classifier == 'knn'")
    pooled = [
        matthews_corrcoef(np.concatenate(list(folds["truth"])), np.concatenate(list(folds["predictions"])))
        for _, folds in plain.groupby("repeat")
    ]
    board = pd.read_csv(tmp_path / "leaderboard.csv").set_index(["reducer", "classifier"])
    assert board["mcc"].is_monotonic_decreasing
    assert board.loc[("none", "knn"), "mcc"] == pytest.approx(np.mean(pooled))


def test_nothing_beats_chance_on_shuffled_labels():
    colon = example_table("colon")
    frame = pd.DataFrame(colon.X)
    options = {"reducers": "none,pca,mmc,fscore", "classifiers": "knn,svmg,nbayes", "resamplers": "none"}
    real, *shuffled = (
        widebench.compare(frame.assign(y=labels), target="y", repeats=1, jobs=1, **options)
        for labels in [colon.labels, *(np.random.default_rng(s).permutation(colon.labels) for s in range(6))]
    )
    assert real.summary["beats_chance"]
    assert all("Nothing beats chance" in repr(result) for result in shuffled)
    summaries = pd.DataFrame([result.summary for result in shuffled])
    assert summaries["mcc"].mean() > 0.1 > abs(summaries["mcc_corrected"].mean())


def test_every_learned_step_sees_training_rows_only(tmp_path, monkeypatch):
    """Changing a fold's test rows changes nothing that its steps are fitted on; a training row does."""
    frame = planted()
    frame.iloc[::4, 1:5] = np.nan
    options = {"reducers": "pca,fscore,svmrfe", "resamplers": "none,smote", "classifiers": "knn"}
    make = stages.Stages._fit_step

    def first_folds_inputs(data, out):
        seen = []

        def spying(self, step, fold, *rest):
            if (self.split.repeat, self.split.fold) == (0, 0) and step.kind != "transform":
                seen.append((step.name, step.place, fold.X_train.tobytes(), fold.y_train.tobytes()))
            return make(self, step, fold, *rest)

        monkeypatch.setattr(stages.Stages, "_fit_step", spying)
        monkeypatch.setattr("widebench.comparison.workflow.publish", lambda *_: None)
        widebench.compare(data, target="y", repeats=1, jobs=1, out=tmp_path / out, **options)
        return sorted(seen)

    def disturbed(rows):
        changed = frame.copy()
        changed.iloc[rows, :-1] = changed.iloc[rows, :-1] * 7 + 100
        return changed

    original = first_folds_inputs(frame, "original")
    test_rows = stored_cells(tmp_path / "original")["test_rows"][0]
    assert {stage for _, stage, *_ in original} == {
        "resample_before",
        "reducer",
        "resample_after",
        "classifier",
    }
    assert first_folds_inputs(disturbed(test_rows), "test") == original
    training_row = np.setdiff1d(np.arange(len(frame)), test_rows)[:1]
    assert not set(first_folds_inputs(disturbed(training_row), "training")) & set(original)


def test_groups_stop_a_patient_from_predicting_itself(tmp_path):
    patients = planted("ab", n=30).drop(columns="g0").assign(patient=range(30))
    visits = patients.loc[patients.index.repeat(3)].reset_index(drop=True)
    options = SMALL | {"reducers": "none", "classifiers": "knn"}
    assert widebench.compare(visits, target="y", **options).summary["mcc_corrected"] > 0.8
    assert not widebench.compare(visits, target="y", groups="patient", out=tmp_path, **options).summary[
        "beats_chance"
    ]
    for rows in stored_cells(tmp_path)["test_rows"]:
        assert (visits["patient"][rows].value_counts() == 3).all()


def test_the_leaderboard_does_not_depend_on_how_the_table_was_saved_or_named(tmp_path):
    frame = planted("ab").drop(columns="g0")
    frame.to_csv(tmp_path / "one.csv.gz", sep=";", decimal=",")
    frame.rename(columns=str.upper).replace({"a": "z"}).to_excel(tmp_path / "two.xlsx")
    frame.to_parquet(tmp_path / "three.parquet")
    savemat(tmp_path / "four.mat", {"X": frame.iloc[:, :-1].to_numpy(), "Y": (frame["y"] == "a") + 1})
    named = frame.rename(index="S{}".format)
    named.drop(columns="y").T.to_csv(tmp_path / "five.tsv", sep="\t")
    options = SMALL | {"target": "y", "resamplers": "ros", "repeats": 1}

    expected = widebench.compare(frame, **options)
    for name in ("one.csv.gz", "two.xlsx", "three.parquet", "four.mat", "five.tsv"):
        result = widebench.compare(
            tmp_path / name, labels=named["y"][::-1] if "five" in name else None, **options
        )
        pd.testing.assert_frame_equal(result.leaderboard, expected.leaderboard, check_exact=True)
        assert result.summary["mcc_corrected"] == expected.summary["mcc_corrected"]
    assert not widebench.compare(frame, seed=1, **options).leaderboard.equals(expected.leaderboard)


def test_each_of_several_classes_is_set_against_the_rest():
    result = widebench.compare(planted("abc"), target="y", **SMALL)
    assert [task["positive"] for task in result.summary["tasks"]] == ["a", "b", "c"]
    assert result.leaderboard["average_rank"].is_monotonic_increasing
    predictions = result.pipelines[0].predict(planted("abc", n=3, seed=1).assign(g0=[0, 6, 6], g1=[0, 0, 6]))
    assert predictions["prediction"].tolist() == ["a", "b", "undecided"]
    claims = predictions[["is_a", "is_b", "is_c"]].to_numpy()
    assert claims[:2].tolist() == [[1, 0, 0], [0, 1, 0]]
    assert claims[2].sum() != 1

    one = widebench.compare(planted("abc"), target="y", positive="C", **SMALL)
    assert one.pipelines[0].predict(planted("abc", n=3, seed=1))["prediction"].tolist() == [
        "not c",
        "not c",
        "c",
    ]


def test_a_failed_pipeline_is_shown_and_cannot_win(tmp_path, monkeypatch):
    def fail(*_):
        raise InputError("out of luck")

    monkeypatch.setattr(NaiveBayes, "predict", fail)
    result = widebench.compare(planted(), target="y", out=tmp_path, **SMALL)
    assert result.leaderboard["against_best"].tolist()[-2:] == ["failed", "failed"]
    assert result.leaderboard["mcc"].isna().sum() == 2
    assert set(pd.read_csv(tmp_path / "failures.csv")["error"]) == {"out of luck"}
    with pytest.raises(InputError, match=r"Every pipeline failed.*out of luck"):
        widebench.compare(planted(), target="y", **SMALL | {"classifiers": "nbayes"})

    widebench.compare(planted(), target="y", out=tmp_path, **SMALL | {"classifiers": "knn"})
    assert not (tmp_path / "failures.csv").exists()


def test_a_class_of_three_gets_three_folds_and_a_caution():
    text = repr(widebench.compare(planted("a" * 11 + "b"), target="y", **SMALL))
    assert "2 × 3-fold" in text
    assert "only 3 samples" in text


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (planted("a" * 17 + "b"), {}, r"class 'b' has 2 samples \('18', '36'\)"),
        (planted().assign(ward=list("xyz") * 12), {"groups": "ward"}, "class 'b' lies in one group, 'z'"),
        (planted("a" * 8 + "b"), {"resamplers": "smote"}, "too small for SMOTE"),
        (planted(), {"reducers": "pcaa"}, "Did you mean pca"),
        (planted(), {"folds": 20}, "too small to split into 20 folds"),
        (planted(n=5001), {}, "at most 5,000"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(frame, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        widebench.compare(frame, target="y", out=tmp_path / "out", **SMALL | options)
    assert not (tmp_path / "out").exists()


def test_the_default_grid_holds_the_finalists_but_spares_a_very_wide_table_svmrfe(monkeypatch):
    tables = [read_table(planted(), target="y")]
    assert {"ROS + SVM-RFE + SVM-G", "MMC + KNN"} < set(
        map(str, compare_grid.grid(tables, None, None, None, Catalogue())[0])
    )
    monkeypatch.setattr(compare_grid, "MAX_FEATURES_FOR_SVMRFE", 10)
    configurations, (note,) = compare_grid.grid(tables, None, None, None, Catalogue())
    assert "svmrfe" not in {each.reducer for each in configurations}
    assert "Left out SVM-RFE" in note
    assert compare_grid.grid(tables, "svmrfe", None, None, Catalogue())[0][0].reducer == "svmrfe"


def test_importing_the_package_is_light():
    code = "import sys, widebench; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_warning_about_the_table_follows_the_answer(tmp_path):
    frame = planted()
    widebench.compare(frame.assign(code=frame["y"] == frame["y"][0]), target="y", out=tmp_path, **SMALL)
    answer = (tmp_path / "report.html").read_text().partition("<nav>")[0]
    assert "Warning: each class has a single value of &#39;code&#39;" in answer


def test_few_groups_are_admitted():
    result = widebench.compare(planted(n=36).assign(site=np.arange(36) // 12), "y", groups="site", **SMALL)
    assert "There are only 3 groups" in repr(result)


def test_each_tasks_best_feature_is_at_the_top():
    features = widebench.compare(planted("abc"), target="y", **SMALL).features
    assert features["task"][:3].tolist() == ["table: a", "table: b", "table: c"]
    assert features["FSCORE"][:3].tolist() == [1, 1, 1]


def test_a_rare_class_that_is_mostly_found_beats_chance():
    frame = pd.DataFrame({"g0": np.r_[np.arange(6) + 500, np.arange(74)], "y": ["well"] * 80})
    frame.loc[[0, 1, 2, 3, 4, 5, 30, 60], "y"] = "sick"
    result = widebench.compare(
        frame, target="y", reducers="none", classifiers="c45", resamplers="none", jobs=1
    )
    assert "Use C4.5" in repr(result)
    assert "The interval reaches 0, but" in repr(result)
