import numpy as np
import pandas as pd
import pytest

from widebench.parity.false_alarms import ROUNDING, SAMPLING, STRAYS, chances, false_alarms
from widebench.parity.rules import Agreement, Rule

EXACT = Agreement(Rule.IDENTICAL, 1e-8, "")


def runs(errors, tolerance=1e-8, folds=6):
    return pd.DataFrame({"error": errors, "tolerance": tolerance, "folds": folds, "verdict": "pass"})


def test_the_chance_of_rounding_matches_a_simulated_tail():
    errors = 1e-10 / np.random.default_rng(0).exponential(size=200_000)
    assert chances(runs(errors), EXACT)[ROUNDING] == pytest.approx(np.mean(errors > 1e-8), rel=0.1)


def test_the_chance_of_missing_a_quorum_matches_a_simulation():
    agreeing = np.random.default_rng(0).binomial(6, 0.8, 20_000)
    chance = chances(runs(0.0, folds=pd.Series(agreeing)), Agreement(Rule.IDENTICAL, 1e-8, "", quorum=0.5))
    assert chance[STRAYS] == pytest.approx(np.mean(agreeing <= 3), rel=0.1)


def test_the_chance_of_passing_a_margin_matches_a_simulation():
    bounds = np.random.default_rng(0).normal(0.3, 0.1, 50_000)
    chance = chances(runs(bounds, 0.5), Agreement(Rule.IN_DISTRIBUTION, 3, ""))
    assert chance[SAMPLING] == pytest.approx(np.mean(bounds > 0.5), rel=0.1)


def test_a_gate_that_fails_right_ports_is_shown_to():
    made = runs([2e-8, 1e-9, 3e-8]).assign(method="rndproj", compared="as the study runs it: identical")
    total = false_alarms(made.assign(verdict=["fail", "pass", "fail"])).iloc[-1]
    assert total["failed"] == 2
    assert total["chance in a run"] > 0.5
