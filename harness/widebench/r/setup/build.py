"""Fill one conda environment with R and its packages: prebuilt if possible, else compiled."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from widebench.errors import InputError
from widebench.r.installation import Installation, r_environment
from widebench.r.setup import conda
from widebench.r.setup.conda import SetupError
from widebench.r.setup.library import installed_packages, library_of, listed
from widebench.r.setup.plan import SetupPlan, make_plan
from widebench.r.setup.recipes import conda_specs
from widebench.r.setup.requests import GITHUB, LOCAL, Request, parse_request, same_version
from widebench.r.setup.sources import Sources

Say = Callable[[str], None]


class Build:
    """A new environment at `prefix`. It takes over what it can from an `earlier` one, which it only reads."""

    def __init__(
        self, plan: SetupPlan, prefix: Path, work: Path, say: Say, earlier: Path | None = None
    ) -> None:
        self.requests = dict(plan.requests)
        self.sources = Sources(prefix, work, plan.variables)
        self._plan, self._prefix, self._earlier, self._say = plan, prefix, earlier, say
        self._uses_conda = False
        self._troubles: list[str] = []

    def run(self) -> None:
        self._uses_conda = True
        r = self._plan.r
        conda.create(self._prefix, [f"r-base={r}", "rpy2", "numpy", "r-recommended"], self._wishes())
        self._take_over_compiled()
        held = installed_packages(self._prefix)
        self.compile(
            each
            for key, each in self.requests.items()
            if (key in self._plan.fresh or not self._earlier or not (each.nearest or each.optional))
            and not each.is_met_by(held.get(each.name))
        )
        self._check_that_it_runs()

    def _wishes(self) -> list[str]:
        """Prebuilt packages, by precedence: named versions, what was there, the recipe's, the rest."""
        requests = [each for each in self.requests.values() if each.may_be_prebuilt]
        fresh = {conda.spec_of(key) for key in self._plan.fresh}
        before = conda.prebuilt(self._earlier) if self._earlier else {}
        kept = {name: f"{name}=={version}" for name, version in before.items() if name not in fresh}
        firm = (
            [spec for name, spec in conda.firm_specs(self._earlier).items() if name in kept]
            if self._earlier
            else []
        )
        named = [
            kept.get(conda.spec_of(each.name)) or conda.spec_of(each.name, each.version)
            for each in sorted(requests, key=lambda each: each.nearest)
            if each.version
        ]
        unnamed = [conda.spec_of(each.name) for each in requests if not each.version]
        plain = conda_specs("plain", self._plan.r)
        # A package of the study's comes in the version that was tested, even when it is asked for alone.
        tested = [spec for spec in conda_specs("study", self._plan.r) if conda.name_in(spec) in unnamed]
        return [*named, *firm, *self._plan.specs, *plain, *tested, *unnamed, *kept.values()]

    def _take_over_compiled(self) -> None:
        if self._earlier is None:
            return
        prebuilt = conda.prebuilt(self._earlier)
        for name, package in installed_packages(self._earlier).items():
            is_prebuilt = same_version(prebuilt.get(conda.spec_of(name), ""), package["Version"])
            if name not in self._plan.fresh and (not is_prebuilt or "RemoteType" in package):
                shutil.rmtree(library_of(self._prefix) / name, ignore_errors=True)
                shutil.copytree(
                    library_of(self._earlier) / name, library_of(self._prefix) / name, symlinks=True
                )

    def _add_prebuilt(self, specs: Sequence[str]) -> None:
        if specs and self._uses_conda:
            conda.add(self._prefix, specs)
            self._take_over_compiled()

    def compile(self, requests: Iterable[Request]) -> None:
        """Install these from source. Raises SetupError if one is not met, unless a recipe asked for it."""
        if absent := self._fetch(list(requests)):
            # The newest that is no later, if conda-forge has one; else its newest; else CRAN's.
            earlier = [conda.spec_of(each.name, each.version, "<=") for each in absent]
            self._add_prebuilt([*earlier, *(conda.spec_of(each.name) for each in absent)])
            held = installed_packages(self._prefix)
            self._fetch([replace(each, version="") for each in absent if each.name not in held])
            # Today's sources need today's headers: maotai 0.3.0 does not compile on RcppArmadillo 0.12.
            todays = [self.sources.staged[each.name] for each in absent if each.name in self.sources.staged]
            headers = {name for package in todays for name in listed(package, "LinkingTo")} & held.keys()
            self._fetch([replace(each, version="") for each in absent if each.name in headers])
        if self.sources.staged:
            needs, from_cran = self.sources.needs()
            if from_cran and self._uses_conda:
                self._add_prebuilt([conda.spec_of(name) for name in from_cran])
                needs, _ = self.sources.needs()
            self._say(f"Compiling {', '.join([*reversed(needs), *self.sources.staged])}")
            self._troubles = self.sources.install()
        self._check_requests()

    def _fetch(self, requests: Sequence[Request]) -> list[Request]:
        """Stage the sources. Gives the requests that must make do with another version."""
        if not requests:
            return []
        self._say(f"Fetching {', '.join(map(str, requests))}")
        absent, refusals, further = [], [], []
        for request, outcome in self.sources.fetch(requests).items():
            if isinstance(outcome, Request):
                if not request.name:
                    del self.requests[request.key]
                    self.requests[outcome.name] = outcome
                    self._plan.fresh.add(outcome.name)
                if request.source in (GITHUB, LOCAL):
                    further += self._remotes_of(outcome.name)
            elif request.nearest and request.version:
                absent.append(request)
            elif request.optional or request.nearest:
                self._say(f"Going without {request}{', which is optional' * request.optional}: {outcome}.")
            else:
                refusals.append(f"{request} cannot be had: {outcome.rstrip('.')}.")
        if refusals:
            raise SetupError("\n".join(refusals))
        self._fetch(further)
        return absent

    def _remotes_of(self, package: str) -> list[Request]:
        """The dependencies that a package wants from outside CRAN, unless they were asked for otherwise."""
        remotes = []
        description = self.sources.staged[package]
        for word in listed(description, "Remotes"):
            try:
                remote = parse_request(word.rpartition("=")[2])
            except InputError:
                self._say(
                    f"Ignoring {word} in the Remotes field of {package}: it is from no source that is known."
                )
                continue
            name = remote.name or remote.location.rpartition("/")[2]
            known = {*self.requests, *(each.location for each in self.requests.values() if each.location)}
            if not known & {name, remote.location} and name not in listed(description, "Suggests"):
                self.requests[remote.key] = remote
                remotes.append(remote)
        return remotes

    def _check_requests(self) -> None:
        held = installed_packages(self._prefix)
        unmet = []
        for request in self.requests.values():
            if request.name not in held:
                if not (request.optional or request.nearest):
                    unmet.append(f"{request} could not be installed.")
            elif not (request.nearest or request.optional or request.is_met_by(held[request.name])):
                version = held[request.name]["Version"]
                unmet.append(
                    f"{request} cannot be kept: another package needs a later one, and got {version}."
                )
        if unmet:
            raise SetupError("\n".join([*self._troubles, *unmet]))
        for trouble in self._troubles:
            self._say(trouble)

    def _check_that_it_runs(self) -> None:
        self.sources.load(sorted(self.requests.keys() & installed_packages(self._prefix).keys()))
        ended = subprocess.run(
            [self._prefix / "bin/python", "-I", "-c", "from rpy2 import rinterface; rinterface.initr()"],
            env=r_environment(Installation(self._prefix / "lib/R", "the recipe")),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if ended.returncode:
            raise SetupError("\n".join(["rpy2 cannot start the new R:", *conda.last_lines(ended.stderr)]))


def install_from_cran(prefix: Path, packages: Sequence[str]) -> bool:
    """Compile, in place, those of `packages` that an environment lacks. Returns whether it has all."""

    def say(line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    plan = make_plan(packages)
    held = installed_packages(prefix)
    lacking = [
        each
        for each in plan.requests.values()
        if each.can_change or not (each.name in held if each.nearest else each.is_met_by(held.get(each.name)))
    ]
    with tempfile.TemporaryDirectory(prefix="widebench-setup-") as work:
        try:
            Build(plan, prefix, Path(work), say).compile(lacking)
        except SetupError as error:
            say(str(error))
            return False
    for line in plan.differences(prefix):
        say(line)
    return not plan.missing(prefix)
