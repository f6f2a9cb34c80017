"""What is installed, and how to mend what is not."""

import platform
import subprocess
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from typing import NamedTuple

import pandas as pd

from widebench import r
from widebench.data.download import cache_directory
from widebench.data.microarrays import SOURCES
from widebench.r.h2o import find_java
from widebench.r.installation import find_r
from widebench.r.packages import PACKAGES, REQUIRED

_NATIVE = ("widebench", "numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "numba", "baycomp")
_ADD_THE_STUDY = "Run `widebench setup-r --packages study`, or `make env` in a checkout."
MISSING = "missing"


class Finding(NamedTuple):
    part: str
    version: str
    needed_for: str
    remedy: str | None = None


def examine() -> pd.DataFrame:
    """A row for each part. ``remedy`` is empty where nothing is missing."""
    return pd.DataFrame([*_python(), *_r(), _java(), *_downloads()])


def _python() -> Iterator[Finding]:
    yield Finding("Python", platform.python_version(), "everything")
    for package in _NATIVE:
        yield Finding(package, version(package), "the native engine")
    yield _extra("distributed", "--scheduler", "Install widebench with its `cluster` extra.")


def _extra(package: str, purpose: str, remedy: str) -> Finding:
    try:
        return Finding(package, version(package), purpose)
    except PackageNotFoundError:
        return Finding(package, MISSING, purpose, remedy)


def _r() -> Iterator[Finding]:
    purpose = "the R engine"
    found = find_r()
    if found and found.own_python:
        yield Finding("rpy2", "in R's environment", purpose)
    else:
        remedy = "Install widebench with its `r` extra, or run `widebench setup-r`, whose R has its own rpy2."
        yield _extra("rpy2", purpose, remedy)
    if found is None:
        yield Finding("R", MISSING, purpose, "Run `widebench setup-r`. The native engine works without R.")
        return
    yield Finding("R's home", str(found.home), f"found through {found.origin}")
    try:
        versions = r.r_versions()
    except r.RError as error:
        too_old = "\nrpy2 3.6.7 and later need R 4.5. `widebench setup-r` builds an R and rpy2 that fit."
        yield Finding(
            "R", "does not start", purpose, f"{error}{too_old if isinstance(error, r.RCrash) else ''}"
        )
        return
    yield Finding("R", versions["R"], purpose)
    for package in REQUIRED:
        methods = [id for id, needed in PACKAGES.items() if package in needed]
        purpose = ", ".join(methods) if len(methods) < 4 else f"{len(methods)} methods"
        advice = None if package in versions else _ADD_THE_STUDY
        yield Finding(package, versions.get(package, MISSING), f"{purpose} in R", advice)
    optional = (
        'Optional; in R: BiocManager::install("sigFeature"). Without it, SVM-RFE runs as a loop over '
        "e1071::svm that gives the same ranking."
    )
    present = "sigFeature" in versions
    yield Finding(
        "sigFeature", versions.get("sigFeature", MISSING), "svmrfe in R", None if present else optional
    )


def _java() -> Finding:
    purpose = "c45, autoencoder in R"
    if (java := find_java()) is None:
        return Finding("Java", MISSING, purpose, f"{_ADD_THE_STUDY} Or set JAVA_HOME to Java 17.")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    return Finding("Java", said.split('"')[1] if '"' in said else "unknown", purpose)


def _downloads() -> Iterator[Finding]:
    remedy = f"`widebench replicate` downloads into {cache_directory()}, or the folder in WIDEBENCH_DATA."
    for source in SOURCES.values():
        cached = (cache_directory() / source.file).exists()
        yield Finding(
            source.file, "cached" if cached else MISSING, "the study's tasks", None if cached else remedy
        )
