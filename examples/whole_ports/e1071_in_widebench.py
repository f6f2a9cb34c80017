"""widebench's own support vector machine as a port of e1071's, with the radial kernel and for classes."""

import numpy as np
import pandas as pd

from widebench.classification import GaussianSVM


def svm(x=None, y=None, formula=None, data=None, cost=1, gamma=None, kernel="radial"):
    if formula is not None:
        response, terms = (side.strip() for side in formula.split("~"))
        if response not in data or (terms != "." and not set(terms.split(" + ")) <= set(data)):
            raise NotImplementedError("a formula with more than plain columns")
        rows = data.dropna()
        x, y = rows.drop(columns=response) if terms == "." else rows[terms.split(" + ")], rows[response].array
    if kernel != "radial" or not isinstance(y, pd.Categorical):
        raise NotImplementedError("other kernels, regression and novelty detection")
    known = pd.notna(np.asarray(x)).all(axis=1)
    x, y = np.asarray(x, float)[known], np.asarray(y)[known]
    fit = GaussianSVM(cost, gamma or 1 / x.shape[1]).fit(x, y)
    return {"fitted": fit.predict(x), "tot.nSV": len(fit.support_vectors_), "rho": -fit.intercept_}


PARITY = {"svm": {"name": "GaussianSVM", "parts": ["fitted", "tot.nSV", "rho"], "refusals": False}}
PARITY["svm"]["known"] = {
    "On rows that are all the same, each gives every row one class, but not the same one": lambda case: (
        "x" in case.arguments and not np.ptp(np.asarray(case.arguments["x"]))
    )
}
