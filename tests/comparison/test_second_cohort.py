"""What predict says of another cohort."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, precision_score, roc_auc_score

import widebench
from widebench.errors import InputError
from widebench.evaluation.probabilities import calibration_line, net_benefit

ONE = {"target": "y", "reducers": "fscore", "resamplers": "none", "classifiers": "logistic", "width": 8}
ONE |= {"repeats": 1, "jobs": 1}


def cohort(seed, n=90, every=3, effect=1.0):
    sick = np.arange(n) % every == 0
    X = np.random.default_rng(seed).normal(size=(n, 30)) + 8
    X[:, :6] += effect * sick[:, None]
    return (
        pd.DataFrame(X, [f"S{i}" for i in range(n)]).add_prefix("g").assign(y=np.where(sick, "sick", "well"))
    )


def elsewhere(frame, gain=1.5, shift=-2.0):
    values = frame.drop(columns="y")
    return (values * gain + shift + np.arange(30) % 3).assign(y=frame["y"])


@pytest.fixture(scope="module")
def result():
    return widebench.compare(cohort(0), **ONE)


def test_the_figures_are_the_usual_ones_beside_the_expected(result, tmp_path):
    new = cohort(1, 150)
    found, sick = widebench.validate(result, new, "y", out=tmp_path), new["y"] == "sick"
    summary, p = (
        json.loads((tmp_path / "validation.json").read_text()),
        found.predictions["p_sick"].to_numpy(),
    )
    assert summary == found.summary
    assert (summary["warnings"], summary["expected_mcc"]) == ([], result.summary["mcc_corrected"])
    assert summary["brier"] == pytest.approx(brier_score_loss(sick, p))
    assert summary["expected_brier"] == pytest.approx(summary["brier"], abs=0.05)
    line = LogisticRegression(C=1e9, tol=1e-9).fit(logit(p)[:, None], sick)
    assert summary["calibration_slope"] == pytest.approx(line.coef_.item(), rel=1e-3)
    assert expit(logit(p) + summary["calibration_intercept"]).mean() == pytest.approx(sick.mean(), abs=1e-5)
    called = found.predictions["prediction"] == "sick"
    rates = [summary["classes"][1][name] for name in ("ppv", "npv")]
    assert rates == pytest.approx([precision_score(sick, called), precision_score(~sick, ~called)])
    assert all((tmp_path / "figures" / f"{name}.svg").exists() for name in ("calibration", "decision_curve"))
    assert "about the same" in found._repr_html_()


def test_calibration_knows_right_risks_from_wrong_and_constant_ones():
    generator = np.random.default_rng(0)
    odds = generator.normal(0, 1.5, 4000)
    inside = generator.random(4000) < expit(odds)
    for given, slope, intercept in ((odds, 1, 0), (odds + 1, 1, -1), (2 * odds, 0.5, 0), (odds[::-1], 0, 0)):
        assert [each.value for each in calibration_line(expit(given), inside)] == pytest.approx(
            [slope, intercept], abs=0.1
        )
    assert np.isnan(calibration_line(np.full(4000, 0.5), inside)[0].value)
    assert 0 < calibration_line(expit(odds), odds > 0)[0].value < np.inf
    benefit = net_benefit(
        np.array([0.9, 0.6, 0.3, 0.1]), np.array([True, False, True, False]), np.array([0.2, 0.5])
    )
    assert benefit.tolist() == [2 / 4 - 1 / 4 * 0.25, 0]


def test_a_shift_is_warned_of_and_adapt_mends_it(result):
    new = cohort(1)
    moved = widebench.validate(result.estimator, elsewhere(new), "y").summary
    assert {"shift", "calibration"} <= set(moved["warning_kinds"])
    assert moved["mcc"] < 0.3 < 0.9 < moved["auc"]
    mended = widebench.validate(result, elsewhere(new), "y", adapt=True)
    assert (mended.summary["warnings"], mended.summary["mcc"] > 0.6) == ([], True)
    assert any("similar mix of classes" in note for note in mended.notes)
    unlabelled = result.pipelines[0].predict(new.drop(columns="y"), adapt=True)
    pd.testing.assert_frame_equal(unlabelled, mended.predictions)
    as_intensities = np.exp(new.drop(columns="y"))
    assert (
        result.pipelines[0].predict(as_intensities, adapt=True)["prediction"] == unlabelled["prediction"]
    ).mean() > 0.9
    with pytest.raises(InputError, match="at least 15 samples"):
        result.pipelines[0].predict(new[:14], adapt=True)
    assert (
        "class mix"
        in widebench.validate(result, cohort(1, every=1), "y", adapt=True).summary["warning_kinds"]
    )


def test_another_mix_of_classes_is_no_shift(result):
    cohorts = [cohort(seed, n, every) for seed in range(1, 5) for n in (6, 60) for every in (1, 3, 100)]
    assert not any(
        note.startswith("Warning") for each in cohorts for note in result.pipelines[0].read(each).notes
    )


def test_a_rarer_class_spoils_the_probabilities(result):
    assert "do not trust the probabilities" in repr(widebench.validate(result, cohort(1, 300, 30), "y"))


@pytest.mark.parametrize("width", [1, 8])
def test_training_samples_are_known_by_their_values(width):
    result = widebench.compare(cohort(0), **ONE | {"width": width})
    mixed = pd.concat([cohort(0)[:20], cohort(1)[:30]], ignore_index=True)
    said = repr(widebench.validate(result, mixed.round(3) if width > 1 else mixed, "y"))
    assert "20 of the 50 samples were in the training table" in said
    assert "new samples" not in said
    assert "90 of the 90" in repr(widebench.validate(result, cohort(0).round(2), "y"))
    assert "training samples" not in widebench.validate(result, cohort(1, 600), "y").summary["warning_kinds"]


def test_repeated_patients_are_warned_of_and_groups_widen_the_intervals(result):
    visits = cohort(1, 30).rename_axis("patient").loc[lambda rows: rows.index.repeat(4)].reset_index()
    visits[visits.columns[1:-1]] += np.random.default_rng(0).normal(0, 0.05, (120, 30))
    plain, nameless, grouped = (
        widebench.validate(result, frame, "y", groups=groups).summary
        for frame, groups in ((visits, None), (visits.drop(columns="patient"), None), (visits, "patient"))
    )
    assert "related samples" in set(plain["warning_kinds"]) & set(nameless["warning_kinds"])
    assert "related samples" not in grouped["warning_kinds"]
    assert (grouped["mcc"], grouped["n_groups"]) == (plain["mcc"], 30)
    assert grouped["mcc_high"] - grouped["mcc_low"] > 1.5 * (plain["mcc_high"] - plain["mcc_low"])


def test_the_threshold_sets_the_cut(result):
    for threshold in (0.1, 0.8):
        called = widebench.validate(result, cohort(1), "y", threshold=threshold).predictions
        assert ((called["prediction"] == "sick") == (called["p_sick"] >= threshold)).all()
    with pytest.raises(InputError, match="between 0 and 1"):
        result.pipelines[0].predict(cohort(1), threshold=50)


def test_the_roc_area_survives_flat_and_saturated_probabilities(result):
    new = cohort(1)
    area = roc_auc_score(new["y"] == "well", result.estimator.decision_function(new))
    far = widebench.validate(result, elsewhere(new, 1, 100), "y")
    assert (far.predictions["p_sick"].nunique(), far.summary["auc"]) == (1, pytest.approx(area))
    flat = widebench.compare(cohort(0), **ONE).estimator
    flat.calibration_ = flat.calibration_._replace(slope=0.0)
    assert widebench.validate(flat, new, "y").summary["auc"] == pytest.approx(area)
