"""What ``widebench --help`` imports."""

import subprocess
import sys

HEAVY = {
    "numpy",
    "scipy",
    "pandas",
    "sklearn",
    "imblearn",
    "numba",
    "matplotlib",
    "pyarrow",
    "rpy2",
    "dask",
    "distributed",
}


def heavy_imports(*arguments: str) -> list[str]:
    """The large packages that a fresh Python loads when run with these arguments."""
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=True).stderr
    return sorted(HEAVY.intersection(line.rpartition("|")[2].strip() for line in log.splitlines()))
