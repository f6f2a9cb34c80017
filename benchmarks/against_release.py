"""How much faster is this tree than release 0.1.0? Run the same whole commands under both, in turn.

The tables are random, with 20 features shifted in each class. Needs the git history.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
import typer

from widebench.report.tables import write_csv
from widebench.runner.folder import writing

ROOT, RELEASE = Path(__file__).parents[1], "a42fdad"
_STUDY = ("-m", "widebench", "replicate", "--repeats", "1", "--out", "out")
_RAW_COUNTS = """import numpy as np; from widebench.selection import SVMRFE
random = np.random.default_rng(0)
SVMRFE().fit(random.poisson(random.lognormal(4, 2, 2000) * random.gamma(4, 0.25, (100, 2000))), [0, 1] * 50)
"""


class Work(NamedTuple):
    """``table`` is samples, features and classes. The release is stopped after ``patience`` seconds."""

    name: str
    table: tuple[int, int, int] | None = None
    arguments: tuple[str, ...] = ("-m", "widebench", "compare", "table.csv", "--target", "y", "--out", "out")
    patience: float | None = None


# A first use also compiles for the rows after it.
WORK = (
    Work("the first compare, 60 × 2,000", (60, 2000, 2)),
    Work("the same again", (60, 2000, 2)),
    Work("compare, 100 × 12,000", (100, 12_000, 2)),
    Work("compare, 5 classes, 60 × 22,000", (60, 22_000, 5)),
    Work("the first compare with a forest, 60 × 20", (60, 20, 2)),
    Work("compare, 1,000 × 50", (1000, 50, 2), patience=60),
    Work("compare, 1,000 × 20,000", (1000, 20_000, 2), patience=60),
    Work("SVM-RFE on raw counts, 100 × 2,000", None, ("-c", _RAW_COUNTS), patience=60),
    Work("the first study, one repeat of Colon", None, (*_STUDY, "--tasks", "Colon")),
    Work("the study, one repeat of 14 tasks", None, _STUDY),
)


def planted(samples: int, features: int, classes: int) -> pd.DataFrame:
    y = np.arange(samples) % classes
    X = np.random.default_rng(0).normal(size=(samples, features))
    for code in range(1, classes):
        X[y == code, 20 * (code - 1) : 20 * code] += 0.7
    return pd.DataFrame(X.round(3)).add_prefix("g").assign(y=[f"class {code}" for code in y])


def timed(work: Work, tree: Path, cache: Path, table: Path, patience: float | None) -> dict[str, float]:
    """Seconds on the clock and of CPU; NaN if the command was stopped."""
    variables = os.environ | {"PYTHONPATH": str(tree / "harness"), "NUMBA_CACHE_DIR": str(cache)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table.csv").symlink_to(table)
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = subprocess.Popen(
            [sys.executable, *work.arguments], cwd=folder, env=variables, start_new_session=True, **quiet
        )
        try:
            if command.wait(patience):
                raise SystemExit(f"{work.name} failed in {tree}.")
        except subprocess.TimeoutExpired:
            os.killpg(command.pid, signal.SIGKILL)
            command.wait()
            return {"seconds": np.nan, "CPU seconds": np.nan}
        clock, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"seconds": clock, "CPU seconds": sum(after[:2]) - sum(before[:2])}


def main(out: Annotated[Path, typer.Option()]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        release, table = Path(name), Path(name, "table.csv")
        archive = subprocess.check_output(["git", "archive", RELEASE, "harness"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
        for work in WORK:
            if work.table:
                planted(*work.table).to_csv(table, index=False)
            then = timed(work, release, release / "then", table, work.patience)
            now = timed(work, ROOT, release / "now", table, None)
            rows.append(
                {"work": work.name, **now}
                | {f"{unit} in 0.1.0": value for unit, value in then.items()}
                | {"times as fast": then["seconds"] / now["seconds"]}
            )
            print(rows[-1], flush=True)
    with writing(out, "speed", ["against_release.csv"]) as staging:
        write_csv(pd.DataFrame(rows).round(1), staging / "against_release.csv")


if __name__ == "__main__":
    typer.run(main)
