"""``widebench harvest``: run a package's examples, tests and the user's scripts, and write the cases."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from widebench.errors import InputError
from widebench.parity.cases.case import Case
from widebench.parity.cases.files import as_text, case_files, file_name, read_function
from widebench.parity.cases.records import FunctionCases, LeftOut, RPackage
from widebench.parity.harvest.in_r import HERE, call_in, items_of, parts_of
from widebench.parity.harvest.listing import LISTING, listing
from widebench.parity.harvest.rooms import with_rooms
from widebench.r.answers import Answer
from widebench.r.installation import installation_name
from widebench.r.session import shutdown, time_limit
from widebench.r.value import RVector
from widebench.r.worker import RError
from widebench.runner.folder import replacing

_FILES = sorted(HERE.glob("*.R"))
_NO_LIMIT = 1e6  # The R files time each piece of work themselves.


@dataclass(frozen=True)
class Limits:
    """`seconds` is for one example, and for one function's variations. `cases` is for one function."""

    seconds: float = 60
    kilobytes: float = 100
    cases: int = 25
    vary: bool = True


@dataclass(frozen=True)
class Harvest:
    """`troubles` has what went wrong in a source, and `branches` each function's unreached ones in words."""

    functions: list[FunctionCases]
    sources: int
    troubles: dict[str, str]
    branches: dict[str, list[str]]


def harvest(
    package: str,
    out: Path,
    functions: Sequence[str] = (),
    scripts: Sequence[Path] = (),
    limits: Limits = Limits(),  # noqa: B008
    progress: Callable[[str], None] = lambda _: None,
) -> Harvest:
    """Write the cases into `out`. With `functions`, the files of the others stay as they are."""
    for script in scripts:
        if not script.is_file():
            raise InputError(f"There is no script {script}.")
    earlier = {path.name: read_function(path) for path in case_files(out)}
    if other := next((each.package.name for each in earlier.values() if each.package.name != package), None):
        raise InputError(f"{out} holds cases of {other}. Give each package its own --out.")
    try:
        with time_limit(_NO_LIMIT), TemporaryDirectory(prefix="widebench-harvest-") as scratch:
            source, exported = _described(package)
            wanted = _chosen(functions, exported, package)
            names = {name: file_name(name, exported) for name in wanted}
            with replacing(out, "harvest", [LISTING, *names.values()], [] if functions else ["*"]) as staging:
                found = _gathered(source, wanted, scripts, limits, Path(scratch), progress)
                for each in found.functions:
                    (staging / names[each.name]).write_text(as_text(each), encoding="utf-8")
                kept = [each for each in earlier.values() if functions and each.name not in names]
                text = listing([*found.functions, *kept], found.troubles)
                (staging / LISTING).write_text(text, encoding="utf-8")
            return found
    finally:
        shutdown()  # and with it whatever an example has left running


def _described(package: str) -> tuple[RPackage, list[str]]:
    said = {name: items_of(part) for name, part in parts_of(_r("describe_package", package)).items()}
    if not (exported := said["functions"]):
        raise InputError(f"{package} exports no function.")
    licence = " ".join(said["licence"][0].split()) if said["licence"] else "not stated"
    return RPackage(
        package, said["version"][0], licence, said["r"][0], len(exported), installation_name()
    ), exported


def _chosen(functions: Sequence[str], exported: list[str], package: str) -> list[str]:
    for name in functions:
        if name not in exported:
            near = get_close_matches(name, exported, n=1)
            hint = f" Did you mean {near[0]}?" if near else ""
            raise InputError(f"{package} exports no function {name!r}.{hint}")
    return [name for name in exported if name in functions or not functions]


def _r(function: str, *arguments: Any) -> RVector:
    return call_in(_FILES, function, *arguments)


def _gathered(
    package: RPackage,
    wanted: list[str],
    scripts: Sequence[Path],
    limits: Limits,
    scratch: Path,
    progress: Callable[[str], None],
) -> Harvest:
    table = parts_of(_r("list_sources", package.name, wanted, str(scratch)))
    sources = [(str(path.resolve()), f"script {path.name}", "script") for path in scripts]
    sources += zip(*(items_of(table[name]) for name in ("path", "origin", "kind")), strict=True)
    troubles = {}
    for number, (path, origin, kind) in enumerate(sources, 1):
        progress(f"Running {origin} ({number} of {len(sources)})")
        where = (path, origin, kind, str(Path.cwd()), str(scratch))
        (trouble,) = items_of(_r("run_source", package.name, wanted, *where, limits.seconds))
        if kind == "script" and trouble.startswith("is not valid"):
            raise InputError(f"{path} {trouble}")
        if trouble:
            troubles[origin] = " ".join(trouble.split())

    def ask(case: Case, lists: Sequence[RVector]) -> list[Answer]:
        given = (RVector.of("list", lists), case.r_attributes, limits.seconds)
        values = _r("values_for", package.name, case.function, *given).elements
        return [Answer(value, "R gave no value" * (value.type == "NULL")) for value in values]

    bounds = {"seconds": limits.seconds, "bytes": limits.kilobytes * 1000, "cases": limits.cases}
    functions, branches = [], {}
    for number, name in enumerate(wanted, 1):
        progress(f"Making the cases of {name} ({number} of {len(wanted)})")
        try:
            said = _r(
                "cases_of", package.name, name, str(scratch / str(number)), bounds | {"vary": limits.vary}
            )
        except RError as error:
            functions.append(FunctionCases(name, package, left_out=(LeftOut("every source", str(error), 1),)))
            continue
        function, branches[name] = _function(name, package, parts_of(said))
        functions.append(replace(function, cases=with_rooms(function.cases, ask, limits.seconds / 2)))
    return Harvest(functions, len(sources), troubles, branches)


def _function(name: str, package: RPackage, said: dict[str, RVector]) -> tuple[FunctionCases, list[str]]:
    cases = {case.id: case for each in said["cases"].elements if (case := _case(package.name, name, each))}
    left_out = Counter(zip(*map(items_of, said["left_out"].elements), strict=True))
    columns = {key: items_of(part) for key, part in parts_of(said["probes"]).items()}
    probes = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    branches = _unreached(probes, list(cases.values()))
    function = FunctionCases(
        name,
        package,
        tuple(cases.values()),
        tuple(LeftOut(origin, " ".join(why.split()), calls) for (origin, why), calls in left_out.items()),
        tuple(
            (owner, tuple(probe["line"] for probe in own))
            for owner, own in groupby(probes, lambda probe: probe["owner"])
        ),
        tuple(dict.fromkeys(place for place, _ in branches)),
        tuple(items_of(said["unmeasured"])),
    )
    return function, [f"{place}: {words}" for place, words in branches]


def _case(package: str, function: str, stored: RVector) -> Case:
    said = parts_of(stored)
    origin, change, error, seed, random = (
        items_of(said[name])[0] for name in ("origin", "change", "error", "seed", "random")
    )
    return Case(
        package,
        function,
        said["arguments"],
        said["attributes"],
        Answer(said["value"], error, tuple(items_of(said["warnings"]))),
        origin,
        change,
        seed,
        random,
        tuple(items_of(said["changing"])),
        sum(1 << probe - 1 for probe in items_of(said["reached"])),
        unstored=tuple(items_of(said["unstored"])),
    )


def _unreached(probes: list[dict[str, Any]], cases: list[Case]) -> list[tuple[str, str]]:
    """The place and the words of each branch that the cases come to but never take, and of unused helpers."""

    def is_reached(place: int) -> bool:
        return any(case.reached >> place & 1 for case in cases)

    found = []
    for place, probe in enumerate(probes):
        if not cases or is_reached(place):
            continue
        if place == 0 or probes[place - 1]["owner"] != probe["owner"]:
            found.append((probe["owner"], "it is never called"))
        elif probe["label"] and is_reached(probe["after"] - 1):
            found.append((f"{probe['owner']} line {probe['shown']}", probe["label"]))
    return found
