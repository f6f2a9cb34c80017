"""Which R the engine uses, and the variables that seal it off from the user's own settings."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

LIBRARIES_VARIABLE = "WIDEBENCH_R_LIBS"
BUILT_MARK = "widebench-built"

_START_UP_FILES = (
    *("R_PROFILE", "R_PROFILE_USER", "R_ENVIRON", "R_ENVIRON_USER"),
    *("R_MAKEVARS_SITE", "R_MAKEVARS_USER", "R_INSTALL_ENVIRON"),
)
_IGNORED = {
    *("R_HOME", "JAVA_HOME", "R_LIBS", "R_LIBS_SITE", "R_TESTS"),
    *("R_DEFAULT_PACKAGES", "R_SCRIPT_DEFAULT_PACKAGES"),
}
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Installation:
    """An R, by its home folder, and how it was found."""

    home: Path
    origin: str

    @property
    def prefix(self) -> Path:
        """The folder above ``lib/R``, which for conda's R is the environment."""
        return self.home.parent.parent

    @property
    def is_beside_python(self) -> bool:
        return self.prefix.resolve() in {Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()}

    @property
    def own_python(self) -> Path | None:
        """The Python of another environment that holds this R together with rpy2."""
        return self.prefix / "bin/python" if _has_rpy2(self.prefix) and not self.is_beside_python else None


def cached_prefix() -> Path:
    """Where ``widebench setup-r`` builds."""
    return user_cache_path("widebench") / "r"


def find_r() -> Installation | None:
    """The first R that is really there, in the order of `_candidates`."""
    return next((each for each in _candidates() if (each.home / "bin/Rscript").is_file()), None)


def _candidates() -> Iterator[Installation]:
    if home := os.environ.get("R_HOME"):
        yield Installation(Path(home).absolute(), "R_HOME")
    if _has_rpy2(Path(sys.prefix)):
        yield Installation(Path(sys.prefix, "lib/R"), "this Python's environment")
    if (cached_prefix() / BUILT_MARK).exists():
        yield Installation(cached_prefix() / "lib/R", "widebench setup-r")
    if Path(sys.base_prefix, "conda-meta").is_dir():
        yield Installation(Path(sys.base_prefix, "lib/R"), "this Python's environment")
    if program := shutil.which("R"):
        said = subprocess.run([program, "RHOME"], capture_output=True, text=True, check=False).stdout
        yield from (Installation(Path(line), "PATH") for line in said.splitlines()[-1:])


def _has_rpy2(prefix: Path) -> bool:
    return (prefix / "conda-meta").is_dir() and any(prefix.glob("lib/python3*/site-packages/rpy2"))


def r_environment(installation: Installation | None) -> dict[str, str]:
    """The variables under which R and Java run: no start-up file, no personal library, and one thread."""
    variables = {name: value for name, value in os.environ.items() if name not in _IGNORED}
    java_homes = [os.environ.get("JAVA_HOME"), installation and installation.prefix / "lib/jvm"]
    homes = {
        "R_HOME": installation and installation.home,
        "JAVA_HOME": next((home for home in java_homes if home and Path(home, "bin/java").is_file()), None),
    }
    for name, home in homes.items():
        if home:
            variables[name] = str(home)
            variables["PATH"] = os.pathsep.join([f"{home}/bin", variables.get("PATH", os.defpath)])
    return {
        **variables,
        **dict.fromkeys(_START_UP_FILES, os.devnull),
        **dict.fromkeys(_THREADS, "1"),
        "R_LIBS_USER": os.environ.get(LIBRARIES_VARIABLE) or "NULL",
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "LANGUAGE": "en",
        "TZ": "UTC",
        "RGL_USE_NULL": "TRUE",
    }
