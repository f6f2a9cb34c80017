"""``setup-r`` with the real conda tool, conda-forge and CRAN, as docs/new-release.md uses it. Takes minutes.

The ordinary tests use a stand-in for conda. This builds in a temporary cache, and exits with 1 on a fault.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HOW_TO = Path(__file__).parents[1] / "docs/new-release.md"
WIDEBENCH = (sys.executable, "-c", "from widebench.cli.app import main; main()")
PYTEST = (sys.executable, "-m", "pytest", "-q", "--tb=line", "-rf")


def expect(status: int, words: str, *command: str, installation: str = "") -> None:
    variables = os.environ | {"WIDEBENCH_R": installation}
    ended = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    print(said := ended.stdout + ended.stderr, flush=True)
    if ended.returncode != status or words not in said:
        sys.exit(f"Expected exit status {status} and {words!r} from: {' '.join(command[3:])}")


def check(folder: Path) -> None:
    (example,) = re.findall(r"```python\n(.*?)```", HOW_TO.read_text("utf-8"), re.DOTALL)
    (folder / "test_robust.py").write_text(example, "utf-8")
    old, new = ((*WIDEBENCH, "setup-r", "--name", name) for name in ("old", "new"))
    expect(
        0,
        "R 4.2.3 is ready",
        *old,
        "--r",
        "4.2",
        "--packages",
        "robustbase@0.95-1",
        "--lockfile",
        "renv.lock",
    )
    expect(1, "robustbase@0.0-99 cannot be had", *old, "--packages", "robustbase@0.0-99")
    expect(0, "robustbase 0.99-2", *new, "--lockfile", "renv.lock", "--packages", "robustbase@0.99-2")
    expect(0, "2 passed", *PYTEST, "--r-mode", "record", installation="old")
    expect(1, "1 failed, 1 passed", *PYTEST, "--r-mode", "live", installation="new")
    if json.loads((folder / "renv.lock").read_bytes())["Packages"]["robustbase"]["Version"] != "0.99-2":
        sys.exit("The lock file was not brought up to date.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        os.environ |= {"XDG_CACHE_HOME": f"{name}/.cache", "WIDEBENCH_BIOC": Path(name).as_uri()}
        check(Path(name))
