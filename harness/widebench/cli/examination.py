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
from widebench.r.packages import PACKAGES, REQUIRED

_NATIVE = ("widebench", "numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "numba", "baycomp")
_MAKE_ENV = "Run `make env` in a checkout, with micromamba, mamba or conda on PATH."
_CONDA_ONLY = {"unbalanced": "It has left CRAN; conda-forge has it as r-unbalanced."}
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
    for package, purpose, extra in (("distributed", "--scheduler", "cluster"), ("rpy2", "the R engine", "r")):
        try:
            yield Finding(package, version(package), purpose)
        except PackageNotFoundError:
            yield Finding(package, MISSING, purpose, f"Install widebench with its `{extra}` extra.")


def _r() -> Iterator[Finding]:
    try:
        versions = r.r_versions()
    except r.RError as error:
        yield Finding("R", MISSING, "the R engine", f"{_MAKE_ENV} The native engine works. ({error})")
        return
    yield Finding("R", versions["R"], "the R engine")
    for package in REQUIRED:
        methods = [id for id, needed in PACKAGES.items() if package in needed]
        purpose = ", ".join(methods) if len(methods) < 4 else f"{len(methods)} methods"
        by_hand = _CONDA_ONLY.get(package, f'Or, in R: install.packages("{package}").')
        remedy = None if package in versions else f"{_MAKE_ENV} {by_hand}"
        yield Finding(package, versions.get(package, MISSING), f"{purpose} in R", remedy)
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
        return Finding("Java", MISSING, purpose, f"{_MAKE_ENV} Or install Java 17.")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    return Finding("Java", said.split('"')[1] if '"' in said else "unknown", purpose)


def _downloads() -> Iterator[Finding]:
    remedy = f"`widebench replicate` downloads into {cache_directory()}, or the folder in WIDEBENCH_DATA."
    for source in SOURCES.values():
        cached = (cache_directory() / source.file).exists()
        yield Finding(
            source.file, "cached" if cached else MISSING, "the study's tasks", None if cached else remedy
        )
