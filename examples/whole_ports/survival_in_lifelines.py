"""lifelines as a port of R's survival."""

import lifelines
import numpy as np
import pandas as pd
from lifelines.statistics import multivariate_logrank_test
from r_habits import choice, model_frame


def _observed(formula, data, subset):
    """Times, events and the other columns. R's events are 0 and 1, or 1 and 2."""
    left, right, rows = model_frame(formula, data, subset)
    if len(left) > 2 or not all(rows[name].dtype.kind in "biuf" for name in left):
        raise NotImplementedError("late entry, or several states")
    status = rows[left[1]].astype(int) if len(left) == 2 else pd.Series(1, rows.index)
    return rows[left[0]], status == max(data[left[1]].max(), 1) if len(left) == 2 else status, rows[right]


def _design(formula, data, subset):
    time, event, others = _observed(formula, data, subset)
    columns = pd.get_dummies(others, drop_first=True, dtype=float) if others.size else others
    return columns.set_axis([f"x{place}" for place in range(columns.shape[1])], axis=1).assign(
        time=time, event=event
    )


def survfit(formula, data, subset=None):
    time, event, groups = _observed(formula, data, subset)
    strata = (
        [rows.index for _, rows in groups.groupby(list(groups), observed=True)]
        if groups.size
        else [time.index]
    )
    curves = []
    for rows in strata:
        fit = lifelines.KaplanMeierFitter().fit(time[rows], event[rows])
        curves.append(fit.event_table.assign(surv=fit.survival_function_).query("removed > 0"))
    table = pd.concat(curves)
    return table.index.to_numpy(), *table[["at_risk", "observed", "surv"]].to_numpy().T


def survdiff(formula, data, subset=None, rho=0):
    time, event, groups = _observed(formula, data, subset)
    weighting = {"weightings": "fleming-harrington", "p": rho, "q": 0} if rho else {}
    found = multivariate_logrank_test(
        time, groups.groupby(list(groups), observed=True).ngroup(), event, **weighting
    )
    return found.test_statistic, found.p_value


def coxph(formula, data, subset=None, ties="efron"):
    choice(ties, {"efron": None})
    fit = lifelines.CoxPHFitter().fit(_design(formula, data, subset), "time", "event")
    return fit.params_.to_numpy(), fit.variance_matrix_.to_numpy()


FITTERS = {
    "weibull": lifelines.WeibullAFTFitter,
    "lognormal": lifelines.LogNormalAFTFitter,
    "loglogistic": lifelines.LogLogisticAFTFitter,
}


def survreg(formula, data, subset=None, dist="weibull"):
    design = _design(formula, data, subset)
    parameters = choice(dist, FITTERS)().fit(design, "time", "event").params_
    location = parameters[parameters.index[0][0]]
    return np.array([location[name] for name in ("Intercept", *design.columns[:-2])])


PARITY = {
    "*": {"refusals": False, "arguments": dict.fromkeys(["model", "x", "y"])},
    "survfit": {"name": "KaplanMeierFitter", "parts": ["time", "n.risk", "n.event", "surv"]},
    "survdiff": {"name": "multivariate_logrank_test", "parts": ["chisq", "pvalue"]},
    "coxph": {"name": "CoxPHFitter", "parts": ["coefficients", "var"]},
    "survreg": {"name": "WeibullAFTFitter and its kin", "parts": ["coefficients"]},
}
