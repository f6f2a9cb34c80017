"""What is installed, and how to mend what is not."""

import platform
import subprocess
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from typing import NamedTuple

import pandas as pd

from widebench import __version__
from widebench.errors import InputError
from widebench.r.h2o import find_java
from widebench.r.installation import built, built_names, find_r, installation_name, obstacle, read_manifest
from widebench.r.packages import PACKAGES, REQUIRED, r_versions
from widebench.r.setup.library import installed_packages
from widebench.r.worker import RError

_EVERYWHERE = ("numpy", "scipy", "pandas")
_NATIVE = ("scikit-learn", "imbalanced-learn", "numba", "baycomp")
_ADD_THE_STUDY = "Run `widebench setup-r --packages study`, or `make env` in a checkout."
MISSING = "missing"
_PACKAGES_SHOWN = 4


class Finding(NamedTuple):
    part: str
    version: str
    needed_for: str
    remedy: str | None = None


def examine() -> pd.DataFrame:
    """A row for each part. ``remedy`` is empty where nothing is missing."""
    findings = [Finding("Python", platform.python_version(), "everything")]
    findings.append(Finding("widebench", __version__, "everything"))
    findings += [Finding(package, version(package), "everything") for package in _EVERYWHERE]
    # The distribution widebench-parity runs no study, and lacks the libraries that one needs.
    is_whole = all(map(find_spec, ("sklearn", "numba", "pooch")))
    if is_whole:
        findings += _native()
    findings += _r(with_the_study=is_whole)
    if is_whole:
        findings += _downloads()
    return pd.DataFrame(findings)


def installations() -> pd.DataFrame:
    """A row for each R that ``widebench setup-r`` has built."""
    try:
        used = find_r()
    except InputError:
        used = None
    rows = []
    for name in built_names():
        try:
            installation, requests = built(name), read_manifest(name).get("requests", [])
        except InputError as error:
            rows.append((name, "", "", str(error), ""))
            continue
        if installation is None:
            rows.append((name, MISSING, "", f"Run `widebench setup-r --name {name}`.", ""))
            continue
        held = installed_packages(installation.prefix)
        names = [each["name"] for each in requests if each["name"] in held]
        names.sort(key=lambda package: "Priority" in held[package])  # Those that come with every R go last.
        asked = [f"{package} {held[package]['Version']}" for package in names]
        more = f", and {len(asked) - _PACKAGES_SHOWN} more" if len(asked) > _PACKAGES_SHOWN else ""
        in_use = "yes" if used and used.home == installation.home else ""
        packages = ", ".join(asked[:_PACKAGES_SHOWN]) + more
        rows.append((name, installation.version or "", in_use, packages, str(installation.prefix)))
    return pd.DataFrame(rows, columns=["name", "R", "in use", "packages asked for", "folder"])


def _native() -> Iterator[Finding]:
    for package in _NATIVE:
        yield _extra(package, "the native engine", "Install widebench again, with its dependencies.")
    yield _extra("distributed", "--scheduler", "Install widebench with its `cluster` extra.")


def _extra(package: str, purpose: str, remedy: str | None) -> Finding:
    try:
        return Finding(package, version(package), purpose)
    except PackageNotFoundError:
        return Finding(package, MISSING, purpose, remedy)


def _r(with_the_study: bool) -> Iterator[Finding]:
    purpose = "the R engine"
    try:
        found = find_r()
    except InputError as error:
        yield Finding("R", MISSING, purpose, str(error))
        return
    if found is None:
        yield Finding("R", MISSING, purpose, "Run `widebench setup-r`. The native engine works without R.")
        return
    yield Finding("R's installation", installation_name(), "named in reports and recordings")
    yield Finding("R's home", str(found.home), f"found through {found.origin}")
    if python := found.own_python:
        yield Finding("rpy2", "in R's environment" if found.name else f"that of {python}", purpose)
    else:
        yield _extra("rpy2", purpose, None)  # R's row has the remedy.
    if reason := obstacle(found):
        yield Finding("R", found.version or "does not start", purpose, reason)
        return
    try:
        versions = r_versions()
    except RError as error:
        yield Finding(
            "R", "does not start", purpose, f"{error}\n`widebench setup-r` builds an R and rpy2 that fit."
        )
        return
    yield Finding("R", versions["R"], purpose)
    if with_the_study:
        yield from _study_packages(versions)
        yield _java()


def _study_packages(versions: dict[str, str]) -> Iterator[Finding]:
    for package in REQUIRED:
        methods = [id for id, needed in PACKAGES.items() if package in needed]
        purpose = ", ".join(methods) if len(methods) < 4 else f"{len(methods)} methods"
        advice = None if package in versions else _ADD_THE_STUDY
        yield Finding(package, versions.get(package, MISSING), f"{purpose} in R", advice)
    optional = (
        "Optional: `widebench setup-r --packages bioc::sigFeature`. Without it, SVM-RFE runs as a loop over "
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
    from widebench.data.download import cache_directory
    from widebench.data.microarrays import SOURCES

    remedy = f"`widebench replicate` downloads into {cache_directory()}, or the folder in WIDEBENCH_DATA."
    for source in SOURCES.values():
        cached = (cache_directory() / source.file).exists()
        yield Finding(
            source.file, "cached" if cached else MISSING, "the study's tasks", None if cached else remedy
        )
