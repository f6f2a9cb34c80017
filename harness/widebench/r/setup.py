"""Build an R environment from the recipe, with a conda tool."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from widebench.errors import InputError
from widebench.r.installation import BUILT_MARK, Installation, cached_prefix, r_environment

STUDY = "study"
RECIPE = Path(__file__).with_name("recipe")
# These need Java, or many prebuilt packages, which the study's list has.
_WITH_THE_STUDY = {STUDY, "Rdimtools", "RWeka", "h2o"}
_LINES_SHOWN = 20


class SetupError(RuntimeError):
    """The environment, or a package in it, could not be installed."""


def set_up(packages: Sequence[str], say: Callable[[str], None]) -> Path:
    """Build plain R in the user's cache, unless it is there, and add `packages`. Returns the environment."""
    for name in packages:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*", name):
            raise InputError(f"{name!r} is not the name of an R package.")
    _conda_tool()
    prefix = cached_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not (prefix / BUILT_MARK).exists():
            say(f"Building R in {prefix}")
            _create(prefix)
        wanted = [name for name in packages if not (prefix / "lib/R/library" / name).is_dir()]
        if _WITH_THE_STUDY.intersection(wanted):
            say("Adding Java and the study's packages")
            _require(_conda("install", prefix, _specs("plain", "study")))
            wanted = [STUDY, *(name for name in wanted if name not in _WITH_THE_STUDY)]
        for name in wanted:
            if name != STUDY:
                say(f"Adding {name}")
                # If conda-forge has no such package, CRAN is asked next.
                _conda("install", prefix, [*_specs("plain"), _spec_of(name)])
        if wanted and not install_from_cran(prefix, wanted):
            raise SetupError("R works, but a package is missing; the reason is above.")
    return prefix


def install_from_cran(prefix: Path, packages: Sequence[str]) -> bool:
    """Compile those of `packages` that the environment lacks. Returns whether it has them all afterwards."""
    variables = r_environment(Installation(prefix / "lib/R", "the recipe"))
    variables |= {"R_LIBS_USER": "NULL", "MAKEFLAGS": f"-j{os.cpu_count()}"}
    # Through `run`, or R does not find the environment's compilers.
    script = [str(prefix / "bin/Rscript"), "--vanilla", str(RECIPE / "install.R"), *packages]
    command = [_conda_tool(), "run", "--prefix", str(prefix), *script]
    return subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, check=False).returncode == 0


def _create(prefix: Path) -> None:
    begun = prefix.with_suffix(".begun")
    if prefix.exists():
        if not begun.exists():
            raise InputError(f"{prefix} exists, and widebench did not make it. Move it away first.")
        shutil.rmtree(prefix)
    begun.touch()
    _require(_conda("create", prefix, _specs("plain")))
    begun.rename(prefix / BUILT_MARK)


def _specs(*lists: str) -> list[str]:
    lines = [line for name in lists for line in (RECIPE / f"{name}.txt").read_text("utf-8").splitlines()]
    return [line for line in lines if not line.startswith("#")]


def _spec_of(package: str) -> str:
    """conda-forge's name for an R package, with the recipe's version if it has one."""
    name = f"r-{package.lower()}"
    return next((spec for spec in _specs("study") if spec.startswith(f"{name}=")), name)


def _conda_tool() -> str:
    if tool := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        return tool
    raise InputError(
        "Building R needs micromamba, mamba or conda on PATH. To use an R that you have instead, install "
        "widebench with its `r` extra."
    )


def _conda(verb: str, prefix: Path, specs: Sequence[str]) -> subprocess.CompletedProcess[str]:
    options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
    return subprocess.run(
        [_conda_tool(), verb, *options, *specs],
        env=r_environment(None),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def _require(ended: subprocess.CompletedProcess[str]) -> None:
    if ended.returncode:
        lines = ended.stdout.strip().splitlines()[-_LINES_SHOWN:]
        raise SetupError("\n".join([f"{Path(ended.args[0]).name} failed. Its last output:", *lines]))
