"""Which R runs, and that nothing of the user's own set-up reaches it."""

import sys
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import pytest

from widebench import r
from widebench.r import installation
from widebench.r.installation import BUILT_MARK, Installation, find_r, r_environment

DRAWS = "function() c(runif(1), rnorm(1), sample(1000, 1))"


def make(*paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def conda_r(prefix):
    make(prefix / "conda-meta/history", prefix / "lib/R/bin/Rscript")
    make(prefix / "lib/python3.12/site-packages/rpy2/situation.py")
    return prefix / "lib/R"


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with no R, whose Python is in `tmp_path / "python"`."""
    r.shutdown()
    monkeypatch.setattr("widebench.r.packages._versions", r.packages._versions.__wrapped__)
    for name in ("prefix", "base_prefix"):
        monkeypatch.setattr(sys, name, str(tmp_path / "python"))
    for name in ("R_HOME", "JAVA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(installation, "user_cache_path", lambda name: tmp_path / "cache")
    return tmp_path


@pytest.fixture
def new_worker():
    r.shutdown()
    yield
    r.shutdown()


def test_the_order_in_which_r_is_found(bare, monkeypatch):
    assert find_r() is None
    cached = conda_r(bare / "cache/r")
    assert find_r() is None  # a build that was cut short
    make(bare / "cache/r" / BUILT_MARK)
    assert (find_r().home, find_r().own_python) == (cached, bare / "cache/r/bin/python")
    beside = conda_r(bare / "python")
    assert (find_r().home, find_r().own_python) == (beside, None)
    monkeypatch.setenv("R_HOME", str(bare / "mine"))
    assert find_r().home == beside
    make(bare / "mine/bin/Rscript")
    assert r_environment(find_r())["R_HOME"] == str(bare / "mine")


def test_java_home_is_always_a_java(bare, monkeypatch):
    system = Installation(bare / "usr/lib/R", "PATH")
    make(bare / "usr/lib/jvm/java-17/bin/java")
    monkeypatch.setenv("JAVA_HOME", str(bare / "gone"))
    assert "JAVA_HOME" not in r_environment(system)
    make(bare / "usr/lib/jvm/bin/java")
    assert r_environment(system)["JAVA_HOME"] == str(bare / "usr/lib/jvm")
    monkeypatch.setenv("JAVA_HOME", str(bare / "usr/lib/jvm/java-17"))
    assert r_environment(system)["JAVA_HOME"] == str(bare / "usr/lib/jvm/java-17")


def test_the_doctor_tells_no_r_from_no_rpy2(bare, cli, monkeypatch):
    def version(package):
        if package == "rpy2":
            raise PackageNotFoundError
        return "1"

    monkeypatch.setattr("widebench.cli.examination.version", lambda package: "1")
    said = cli("doctor").stdout
    assert "R: Run `widebench setup-r`" in said
    assert "rpy2:" not in said

    make(bare / "mine/bin/Rscript")
    monkeypatch.setenv("R_HOME", str(bare / "mine"))
    monkeypatch.setattr("widebench.cli.examination.version", version)
    monkeypatch.setattr("widebench.r.worker.find_spec", lambda name: None)
    said = cli("doctor").stdout
    assert "rpy2: Install widebench with its `r` extra" in said
    assert f"R: R is in {bare / 'mine'}, but this Python has no rpy2" in said


@pytest.mark.r
def test_the_doctor_shows_r_s_packages(cli):
    lines = [line.split()[:2] for line in cli("doctor").stdout.splitlines()]
    assert ["Rdimtools", r.r_versions()["Rdimtools"]] in lines


@pytest.mark.r
def test_start_up_files_and_personal_libraries_are_ignored(tmp_path, monkeypatch, new_worker):
    for name in (".Rprofile", "site.R"):
        (tmp_path / name).write_text(f'file.create("{tmp_path}/ran"); options(digits = 3)\n')
    for name in (".Renviron", "site.env"):
        (tmp_path / name).write_text(f"LEAKED=yes\nR_LIBS={tmp_path}\n")
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "R_LIBS", "R_LIBS_USER", "R_LIBS_SITE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("R_PROFILE", str(tmp_path / "site.R"))
    monkeypatch.setenv("R_ENVIRON", str(tmp_path / "site.env"))
    monkeypatch.setenv("R_DEFAULT_PACKAGES", "NULL")

    assert r.evaluate(
        'function() c(getOption("digits"), nchar(Sys.getenv("LEAKED")), median(1))'
    ).tolist() == [7, 0, 1]
    assert tmp_path not in map(Path, r.evaluate(".libPaths"))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(r.RError, match=r"setup-r --packages absent.*WIDEBENCH_R_LIBS"):
        r.evaluate("absent::f")


@pytest.mark.r
def test_a_library_that_is_asked_for_comes_first(tmp_path, monkeypatch, new_worker):
    monkeypatch.setenv("WIDEBENCH_R_LIBS", str(tmp_path))
    assert Path(r.evaluate(".libPaths")[0]) == tmp_path


@pytest.mark.r
def test_one_call_s_generator_does_not_reach_the_next():
    before = r.evaluate(DRAWS, random_state=1).tolist()
    assert before[0] == pytest.approx(0.2655087)
    other = 'suppressWarnings(RNGkind("Wichmann-Hill", "Box-Muller", "Rounding")); '
    assert r.evaluate(other + DRAWS, random_state=1).tolist() != before
    assert r.evaluate(DRAWS, random_state=1).tolist() == before


@pytest.mark.r
def test_the_adapters_hide_no_function_of_a_user_s():
    assert not r.evaluate('function() exists("answer_call")')
