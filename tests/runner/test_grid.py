from dataclasses import replace

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widebench import r
from widebench.classification import NearestNeighbor
from widebench.data.microarrays import load_task
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.protocol import Configuration, Protocol, splits
from widebench.methods import ids
from widebench.reduction import MMC
from widebench.runner.grid import cells, grid_units
from widebench.runner.unit import Record
from widebench.studies.wide import design as wide
from widebench.studies.wide.widths.units import WidthUnit, features_kept, parse_widths

COLON = load_task("Colon").first_columns(100)
ONCE = Protocol(repeats=1)


def run(task, *configurations, engine="native"):
    units = grid_units([task], configurations, ONCE, engine)
    return cells([Record(unit.spec(), unit.compute(task)) for unit in units])


def test_a_cell_is_the_plain_pipeline():
    found = run(COLON, wide.FR_FINALIST)
    for made, predictions in zip(splits(COLON, ONCE), found["predictions"], strict=True):
        pipeline = make_pipeline(StandardScaler(), MMC(), NearestNeighbor())
        pipeline.fit(COLON.X[made.train], COLON.y[made.train])
        np.testing.assert_array_equal(predictions, pipeline.predict(COLON.X[made.test]))


def test_the_full_grid_computes_each_reduction_once():
    configurations = wide.configurations(wide.REDUCERS, ids("classifier"), full_grid=True)
    units = grid_units([COLON], configurations, ONCE)
    assert len(configurations) == 7 * 19 * 5
    assert len(units) == 2 * 4 * 19
    assert sum(len(unit.followers) for unit in units) == 2 * len(configurations)


def test_a_cell_does_not_depend_on_what_else_runs():
    forest = Configuration("none", "rndproj", "smote", "rf")
    others = [Configuration("none", "rndproj", after, "rf") for after in ("none", "ros")]
    together = run(COLON, forest, *others).query("resample_after == 'smote'")
    np.testing.assert_array_equal(
        *(np.concatenate([*each["predictions"]]) for each in (together, run(COLON, forest)))
    )


def test_one_test_row_never_changes_another_s_prediction():
    configurations = [Configuration("smote", id, "none", "knn") for id in ("pca", "fscore", "lle", "svmrfe")]
    X = COLON.X.copy()
    X[splits(COLON, ONCE)[0].test[1:]] = 1e6
    before, after = (run(task, *configurations).query("fold == 0") for task in (COLON, replace(COLON, X=X)))
    assert [each[0] for each in before["predictions"]] == [each[0] for each in after["predictions"]]
    assert all(map(np.array_equal, before["selected"], after["selected"]))


@pytest.mark.parametrize("engine", ["native", pytest.param("r", marks=pytest.mark.r)])
def test_a_failure_on_repeated_rows_costs_its_cell_alone(engine):
    found = run(COLON, *(Configuration("ros", id, "none", "knn") for id in ("lea", "fscore")), engine=engine)
    assert found.groupby("reducer")["status"].agg(set).to_dict() == {"lea": {"failed"}, "fscore": {"ok"}}
    assert found.query("reducer == 'lea'")["error"].str.contains("singular").all()


def test_a_class_too_small_for_smote():
    task = Task("few", COLON.X[:30], [1] * 10 + [0] * 20)
    with pytest.raises(InputError, match=r"few: a class is too small for SMOTE.*one fold has 5"):
        run(task, Configuration("smote", "none", "none", "knn"))


def test_the_width_sweep_at_the_paper_s_width_is_the_study():
    swept = WidthUnit("Colon", ONCE, 0, 0, parse_widths("N, 100%")).compute(COLON)
    for ours, configuration in (
        (swept["fr"], wide.FR_FINALIST),
        (swept["fs"]["n"], wide.FS_FINALIST),
        (swept["fs"]["100%"], Configuration("ros", "none", "none", "svmg")),
    ):
        np.testing.assert_array_equal(ours, run(COLON, configuration)["predictions"][0])


def test_widths():
    assert [features_kept(width, 40, 2000) for width in parse_widths("n,5%,7,9999")] == [40, 100, 7, 2000]
    for bad in ("0", "101%", "half", ""):
        with pytest.raises(InputError, match="Cannot keep"):
            parse_widths(bad)


@pytest.mark.r
def test_a_missing_java_is_not_stored_for_good(monkeypatch):
    r.shutdown()
    monkeypatch.setattr("widebench.r.h2o.find_java", lambda: None)
    unit, _ = grid_units([COLON], [Configuration("none", "autoencoder", "none", "knn")], ONCE, "r")
    result = unit.compute(COLON)
    assert result["retry"]
    assert "needs Java" in result["cells"][0]["error"]


def test_more_repeats_leave_a_width_unit_s_key_alone():
    first, second = (WidthUnit("Colon", Protocol(repeats=repeats), 0, 0, ("n",)) for repeats in (1, 2))
    assert first.spec() == second.spec()
