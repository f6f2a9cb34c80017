"""The versions that a result depends on."""

from functools import cache
from importlib.metadata import version

from widebench import __version__

_PACKAGES = ("numpy", "scipy", "scikit-learn", "imbalanced-learn", "numba")


@cache
def python_versions() -> dict[str, str]:
    return {"widebench": __version__, **{name: version(name) for name in _PACKAGES}}
