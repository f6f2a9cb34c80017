"""widebench's own reducers as a port of Rdimtools. They have only its default settings."""

import numpy as np

from widebench import reduction

REDUCERS = {
    "pca": reduction.PCA,
    "lpe": reduction.LPE,
    "pflpp": reduction.PFLPP,
    "rndproj": reduction.RandomProjection,
    "fscore": reduction.FisherScore,
    "lsls": reduction.LSLS,
    "lfda": reduction.LFDA,
    "mmc": reduction.MMC,
    "save": reduction.SAVE,
    "slpe": reduction.SLPE,
    "mds": reduction.MDS,
    "mmds": reduction.MetricMDS,
    "lle": reduction.LLE,
    "npe": reduction.NPE,
    "lea": reduction.LEA,
    "sne": reduction.SNE,
}


def entry(reducer):
    def port(X, label=None, response=None, ndim=2, seed=None):
        estimator = reducer(ndim, "rdimtools")
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        classes = response if label is None else label
        return estimator.fit_transform(X, None if classes is None else np.asarray(classes))

    terms = {"parts": ["Y"], "rule": "equal up to sign", "same_draws": True, "refusals": False}
    return {"port": port, "name": reducer.__name__, **terms}


PARITY = {f"do.{name}": entry(reducer) for name, reducer in REDUCERS.items()}
