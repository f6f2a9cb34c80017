"""A container that cannot be written to, and a console that lacks the letters of a user's names."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import widebench

SMALL = "--target y --reducers fscore --resamplers none --classifiers nbayes --repeats 1 --jobs 1 --out out"


def run(folder, arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "MPL"))}
    command = [sys.executable, "-m", "widebench", *arguments.split()]
    return subprocess.run(command, cwd=folder, env=inherited | environment, capture_output=True)


def save_table(folder, classes):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 3)), columns=["ERα", "基因", "MYC"])
    frame["基因"] += 20 * np.resize(range(len(classes)), 24)
    frame.assign(y=np.resize(classes, 24)).to_csv(folder / "table.csv", index=False)


def test_a_read_only_install_with_no_home(tmp_path):
    """A file stands where each cache folder would be made, which stops root too."""
    package = Path(widebench.__file__).parent
    copy = shutil.copytree(package, tmp_path / "site/widebench", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    save_table(tmp_path, ["well", "sick"])
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], str(home))
    done = run(tmp_path, f"compare table.csv {SMALL}", PYTHONPATH=str(copy.parent), **places)
    assert done.returncode == 0, done.stderr
    assert b"Matplotlib" not in done.stderr


def test_names_that_the_console_and_the_font_lack(tmp_path):
    classes = ["ERα+", "肿瘤", "bénin"]
    save_table(tmp_path, classes)
    done = run(tmp_path, f"compare table.csv {SMALL}", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0, done.stderr
    assert r"ER\u03b1+ (8), \u80bf\u7624 (8), bénin (8)" in done.stdout.decode("cp1252")
    assert b"Glyph" not in done.stderr
    assert "肿瘤" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
