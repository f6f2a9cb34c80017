"""``widebench setup-r``, with a conda tool that only notes what it is asked."""

import re
from pathlib import Path

import pytest

from widebench.r import installation
from widebench.r.installation import BUILT_MARK
from widebench.r.packages import REQUIRED
from widebench.r.setup import RECIPE

TOOL = """#!/bin/sh
echo "$* profile=$R_PROFILE_USER makevars=$R_MAKEVARS_USER libs=$R_LIBS$R_LIBS_USER" >>"$LOG"
[ "$1" = create ] && /bin/mkdir -p "$5/lib/R/library/MASS"
case "$*" in $FAIL_ON) echo "no luck"; exit 1;; esac
"""


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """Gives the tool's commands so far."""
    (tmp_path / "micromamba").write_text(TOOL)
    (tmp_path / "micromamba").chmod(0o755)
    (tmp_path / "log").touch()
    (tmp_path / "other/bin").mkdir(parents=True)
    (tmp_path / "other/bin/Rscript").touch()
    variables = {"PATH": tmp_path, "LOG": tmp_path / "log", "R_HOME": tmp_path / "other", "FAIL_ON": "-"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(installation, "user_cache_path", lambda name: tmp_path)
    return lambda: (tmp_path / "log").read_text().splitlines()


def test_plain_r_is_built_once_without_the_study_s_packages(cli, asked):
    assert "the R of R_HOME comes first" in cli("setup-r").stdout
    assert cli("setup-r", "--packages", "MASS").returncode == 0
    (command,) = asked()
    assert re.match("create .*--override-channels --channel conda-forge .*r-base=.*rpy2=", command)
    assert "openjdk" not in command


def test_a_package_that_conda_forge_lacks_comes_from_cran_sealed(cli, asked, monkeypatch):
    monkeypatch.setenv("FAIL_ON", "*r-rare*")
    monkeypatch.setenv("R_LIBS", "/mine")
    monkeypatch.setenv("WIDEBENCH_R_LIBS", "/mine")
    assert cli("setup-r", "--packages", "e1071, Rare").returncode == 0
    assert " r-e1071=" in asked()[1]
    assert asked()[-1].endswith("install.R e1071 Rare profile=/dev/null makevars=/dev/null libs=NULL")


def test_the_study_s_packages_when_asked(cli, asked, monkeypatch):
    monkeypatch.setenv("FAIL_ON", "run*")
    run = cli("setup-r", "--packages", "Rdimtools")
    assert ("openjdk" in asked()[1], "install.R study " in asked()[2]) == (True, True)
    assert (run.returncode, "a package is missing" in run.stderr) == (1, True)


def test_a_failed_build_is_not_used_and_starts_afresh(cli, asked, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIL_ON", "create*")
    run = cli("setup-r")
    assert (run.returncode, "no luck" in run.stderr) == (1, True)
    assert not (tmp_path / "r" / BUILT_MARK).exists()
    monkeypatch.setenv("FAIL_ON", "-")
    assert cli("setup-r").returncode == 0
    assert (tmp_path / "r" / BUILT_MARK).exists()


def test_refusals(cli, asked, tmp_path):
    assert "not the name of an R package" in cli("setup-r", "--packages", "a;b").stderr
    (tmp_path / "r").mkdir()
    assert "widebench did not make it" in cli("setup-r").stderr
    (tmp_path / "micromamba").unlink()
    assert "needs micromamba, mamba or conda" in cli("setup-r").stderr
    assert asked() == []


def test_the_recipe_has_every_package_of_the_study():
    recipe = "".join(map(Path.read_text, RECIPE.iterdir()))
    assert [
        name for name in REQUIRED if f"r-{name.lower()}=" not in recipe and f"{name} = " not in recipe
    ] == []
