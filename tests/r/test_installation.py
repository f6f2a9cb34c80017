"""Which R runs, and that nothing of the user's own set-up reaches it."""

import sys
from pathlib import Path

import pytest

from widebench import r
from widebench.errors import InputError
from widebench.r import installation
from widebench.r.installation import (
    BUILT_MARK,
    Installation,
    find_r,
    installation_name,
    obstacle,
    r_environment,
)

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
    for name in ("R_HOME", "JAVA_HOME", "WIDEBENCH_R"):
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


def test_a_name_comes_first_and_nothing_stands_in_for_it(bare, cli, monkeypatch):
    assert installation_name() == "none"
    conda_r(bare / "python")
    assert installation_name() == "unnamed, from this Python's environment"
    folder = installation.installations_folder() / "old"
    home = conda_r(folder / "build-3")
    monkeypatch.setenv("WIDEBENCH_R", "old")
    with pytest.raises(InputError, match="setup-r --name old"):
        find_r()  # a build that was cut short
    assert "no installation of R has that name" in cli("doctor").stdout
    (folder / "installation.json").write_text('{"format": 1, "build": "build-3", "requests": []}')
    monkeypatch.setenv("R_HOME", str(bare / "python/lib/R"))
    assert (find_r().home, installation_name()) == (home, "old")
    for text, message in [('{"format": 2}', "A later widebench"), ("{", "is damaged")]:
        (folder / "installation.json").write_text(text)
        assert message in cli("doctor").stdout


def system_r(prefix, version):
    make(prefix / "lib/R/bin/Rscript", prefix / "lib/R/library/base/DESCRIPTION")
    (prefix / "lib/R/library/base/DESCRIPTION").write_text(f"Package: base\nVersion: {version}\n")
    return Installation(prefix / "lib/R", "PATH")


@pytest.mark.parametrize(
    ("version", "rpy2", "advice"),
    [
        ("4.1.3", "3.5.11", "install R 4.2 or later"),
        ("4.2.0", "3.5.11", None),
        ("4.4.3", "3.6.6", None),
        ("4.4.3", "3.6.7", "too old for rpy2 3.6.7: run `pip install 'rpy2<3.6'`"),
        ("4.4.3", None, "no rpy2: run `pip install 'rpy2<3.6'`"),
        ("4.5.0", None, "no rpy2: install widebench with its `r` extra"),
        ("4.10.0", "3.6.8", None),
    ],
)
def test_an_r_works_or_gets_one_sentence(bare, cli, monkeypatch, version, rpy2, advice):
    monkeypatch.setattr(installation, "_rpy2_version", lambda: rpy2)
    found = system_r(bare / "usr", version)
    if advice is None:
        assert obstacle(found) is None
        return
    monkeypatch.setenv("R_HOME", str(found.home))
    with pytest.raises(r.RError) as raised:
        r.evaluate("function() 1")
    assert advice in str(raised.value)
    assert "\n" not in str(raised.value)
    assert f"R: {raised.value}" in cli("doctor").stdout


def test_the_system_s_rpy2_serves_where_this_python_s_cannot(bare, monkeypatch):
    found = system_r(bare / "usr", "4.2.2")
    (bare / "usr/lib/python3/dist-packages/rpy2").mkdir(parents=True)
    for rpy2, python in [
        ("3.5.11", None),
        ("3.6.8", bare / "usr/bin/python3"),
        (None, bare / "usr/bin/python3"),
    ]:
        monkeypatch.setattr(installation, "_rpy2_version", lambda rpy2=rpy2: rpy2)
        assert (found.own_python, obstacle(found)) == (python, None)


def test_the_doctor_without_r(bare, cli):
    said = cli("doctor").stdout
    assert "R: Run `widebench setup-r`" in said
    assert "rpy2:" not in said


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
