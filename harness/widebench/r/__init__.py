"""The R engine: the original R packages behind scikit-learn's interface.

Importing this package never needs R. The first call starts a worker process that embeds it.
"""

from widebench.r.estimators import RSVMRFE, RClassifier, RResampler
from widebench.r.packages import missing_packages, r_versions
from widebench.r.reducers import RReducer, out_of_sample
from widebench.r.session import evaluate, seconds_used, shutdown, time_limit
from widebench.r.worker import RCrash, RError, RTimeout, RWarning

__all__ = [
    "RSVMRFE",
    "RClassifier",
    "RCrash",
    "RError",
    "RReducer",
    "RResampler",
    "RTimeout",
    "RWarning",
    "evaluate",
    "missing_packages",
    "out_of_sample",
    "r_versions",
    "seconds_used",
    "shutdown",
    "time_limit",
]
