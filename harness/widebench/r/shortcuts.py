"""The most literal way to R that is affordable on wide data, for each method."""

from typing import Any

from sklearn.base import clone

from widebench.r.audit import Audited
from widebench.r.rotation import ROTATABLE, Rotated

# Their first columns do not depend on how many are asked for, and all of them would be a p × p matrix.
CUT_SHORT = ("fscore", "lsls", "rndproj")
SHORTENED = (*ROTATABLE, *CUT_SHORT, "npe", "svmrfe")


def shortcut(id: str, literal: Any, port: Any, seed: int, audited_steps: int) -> Any:
    """What stands in for the ``literal`` R estimator of a method, which may be that estimator itself."""
    if id == "svmrfe":
        return Audited(port, audited_steps, seed)
    if id in CUT_SHORT:
        return clone(literal).set_params(full_width=False)
    return Rotated(literal, fit_in_full=id == "npe") if id in SHORTENED else literal
