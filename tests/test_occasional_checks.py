"""The slow checks of CI run when, and only when, their inputs change."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECK = """
[slow]
command = ["sh", "-c", "echo ran; test ! -e broken"]
contents = ["settings.toml"]
names = ["code/*"]
imports = ["code/*.py"]
"""


@pytest.fixture
def run(tmp_path):
    for name in (".ci", "code"):
        (tmp_path / name).mkdir()
    script = shutil.copy(Path(__file__).parents[1] / ".ci/occasional.py", tmp_path / ".ci")
    (tmp_path / ".ci/occasional.toml").write_text(CHECK)
    (tmp_path / "code/a.py").write_text("import numpy")

    def run(*options):
        done = subprocess.run([sys.executable, script, *options], capture_output=True, text=True)
        return "failed" if done.returncode else "ran" if "ran\n" in done.stdout else "not run"

    assert run() == "ran"
    return run


@pytest.mark.parametrize(
    ("file", "content", "outcome"),
    [
        ("code/b.py", "import numpy, widebench.cli; x = 1", "not run"),
        ("code/a.py", "from numpy import vecdot", "ran"),
        ("code/table.csv", "", "ran"),
        ("settings.toml", "new", "ran"),
    ],
)
def test_a_check_follows_its_inputs(run, tmp_path, file, content, outcome):
    (tmp_path / file).write_text(content)
    assert (run(), run(), run("--everything")) == (outcome, "not run", "ran")


def test_a_failure_takes_back_the_earlier_pass(run, tmp_path):
    (tmp_path / "broken").touch()
    assert (run("--everything"), run()) == ("failed", "failed")
