"""Debian's own R, which is older than the recipe's, with its python3-rpy2 and its real limma."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special

from widebench import r
from widebench.parity import assert_function_parity, check_function
from widebench.r.installation import installation_name

pytestmark = pytest.mark.r
NEEDED = ("/usr/lib/R/site-library/limma", "/usr/lib/python3/dist-packages/rpy2")
MODERATED_T = """function(x, group) {
  limma::eBayes(limma::lmFit(x, cbind(1, group)))$t[, 2]
}"""


@pytest.fixture(autouse=True)
def debian_r(monkeypatch):
    if not all(Path(folder).is_dir() for folder in NEEDED):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "apt install python3-rpy2 r-bioc-limma"
        )
    monkeypatch.setenv("R_HOME", "/usr/lib/R")
    monkeypatch.delenv("WIDEBENCH_R", raising=False)
    r.shutdown()
    yield
    r.shutdown()


def moderated_t(x, group, shrink=True):
    """Smyth (2004), section 6: each row's variance is drawn towards a prior fitted to the log variances."""
    design = np.column_stack([np.ones(len(group)), group])
    coefficients, squares, *_ = np.linalg.lstsq(design, x.T)
    df = len(group) - 2
    logs = np.log(squares / df) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2)
    half = optimize.brentq(lambda h: special.polygamma(1, h) - excess, 1e-6, 1e6, xtol=1e-14)
    prior = np.exp(logs.mean() + special.digamma(half) - np.log(half))
    variance = (2 * half * prior + squares) / (2 * half + df) if shrink else squares / df
    return coefficients[1] / np.sqrt(variance * np.linalg.inv(design.T @ design)[1, 1])


def ordinary_t(x, group):
    return moderated_t(x, group, shrink=False)


def test_a_port_of_limma_s_moderated_t():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(200, 8)) * generator.lognormal(sigma=0.5, size=(200, 1))
    group = np.repeat([0.0, 1.0], 4)
    assert installation_name() == "unnamed, from R_HOME"
    assert_function_parity(moderated_t, MODERATED_T, x, group)
    assert not check_function(ordinary_t, MODERATED_T, x, group).passed
