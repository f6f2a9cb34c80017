"""What kind of estimator a port is, and a fresh copy of it."""

from typing import Any

from sklearn.base import clone
from sklearn.utils import get_tags

from widebench.errors import InputError

CLASSIFIER, CLUSTERER, REGRESSOR, SAMPLER = "classifier", "clusterer", "regressor", "sampler"


def kind_of(estimator: Any) -> str | None:
    """A sampler, or the type in scikit-learn's tags. A transformer has none."""
    if isinstance(estimator, type):
        raise InputError(f"Give an estimator, such as {estimator.__name__}(), not its class.")
    if hasattr(estimator, "fit_resample"):
        return SAMPLER
    if not (hasattr(estimator, "fit") or hasattr(estimator, "fit_transform")):
        raise InputError(f"A {type(estimator).__name__} is no estimator. For a function, use check_function.")
    return get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None


def settings_of(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def seeded(estimator: Any, seed: int, **settings: Any) -> Any:
    """An unfitted copy in which every ``random_state`` is the seed."""
    settings |= {name: seed for name in settings_of(estimator) if name.split("__")[-1] == "random_state"}
    copy = clone(estimator, safe=False)
    return copy.set_params(**settings) if settings else copy
