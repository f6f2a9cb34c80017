"""A folder of cases: one JSON file for each R function. Reading it runs no code."""

import json
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

from widebench.errors import InputError
from widebench.names import choose
from widebench.parity.cases.case import Case
from widebench.parity.cases.records import FunctionCases, LeftOut, RPackage
from widebench.r.answers import Answer
from widebench.r.shelf import Shelf
from widebench.r.value import NULL, RVector

FORMAT, VERSION = "widebench R cases", 1


def file_name(function: str, others: list[str]) -> str:
    """``Gamma`` and ``gamma`` need two files where the file system ignores case."""
    twins = [each for each in others if each.casefold() == function.casefold()]
    return quote(function, safe="") + (f"-{twins.index(function) + 1}" if len(twins) > 1 else "") + ".json"


def as_text(function: FunctionCases) -> str:
    """One case to a line, so that a diff shows which ones changed."""
    head = {
        "format": FORMAT,
        "version": VERSION,
        "function": function.name,
        "package": asdict(function.package),
        "left_out": list(map(asdict, function.left_out)),
        "probes": dict(function.probes),
        "unreached": function.unreached,
        "unmeasured": function.unmeasured,
    }
    fields = [f'"{name}": {_compact(value)}' for name, value in head.items()]
    shelf = Shelf()
    cases = ",\n".join(_compact(_stored(case, shelf)) for case in function.cases)
    fields += [f'"cases": [\n{cases}\n]', f'"shelf": "{shelf.to_text() if shelf else ""}"']
    return "{" + ",\n".join(fields) + "}\n"


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _stored(case: Case, shelf: Shelf) -> dict[str, Any]:
    answer = case.answer
    optional = {
        "change": case.change,
        "random": case.random,
        "changing": case.changing,
        "unstored": case.unstored,
        "warnings": answer.warnings,
        "attributes": any(len(each.elements) for each in case.r_attributes.elements)
        and case.r_attributes.to_json(shelf),
        "room": case.room and case.room.to_json(shelf),
    }
    return {
        "id": case.id,
        "origin": case.origin,
        "seed": case.seed,
        "reached": f"{case.reached:x}",
        **{name: value for name, value in optional.items() if value},
        "arguments": case.r_arguments.to_json(shelf),
        **({"error": answer.error} if answer.error else {"value": answer.value.to_json(shelf)}),
    }


def _case(stored: dict[str, Any], function: str, package: str, shelf: Shelf) -> Case:
    def value(name: str) -> RVector:
        return RVector.from_json(stored[name], shelf) if name in stored else NULL

    if ("value" in stored) == ("error" in stored):
        raise ValueError("a case has either a value or an error")
    return Case(
        package,
        function,
        RVector.from_json(stored["arguments"], shelf),
        value("attributes"),
        Answer(value("value"), stored.get("error", ""), tuple(stored.get("warnings", ()))),
        stored["origin"],
        stored.get("change", ""),
        stored["seed"],
        stored.get("random", False),
        tuple(stored.get("changing", ())),
        int(stored["reached"], 16),
        value("room") if "room" in stored else None,
        tuple(stored.get("unstored", ())),
    )


def read_function(path: Path) -> FunctionCases:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise InputError(f"{path} is from a newer widebench. Upgrade widebench, or harvest again.")
        name, package = stored["function"], RPackage(**stored["package"])
        shelf = Shelf.from_text(stored["shelf"])
        cases = [_case(each, name, package.name, shelf) for each in stored["cases"]]
        vectors = {
            case.names[0] for case in cases if case.names and case.r_arguments.elements[0].shape != (1,)
        }
        return FunctionCases(
            name,
            package,
            tuple(replace(case, takes_vector=bool(vectors.intersection(case.names[:1]))) for case in cases),
            tuple(LeftOut(**each) for each in stored["left_out"]),
            tuple((owner, tuple(lines)) for owner, lines in stored["probes"].items()),
            tuple(stored["unreached"]),
            tuple(stored["unmeasured"]),
        )
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Restore it, or harvest again.") from None


def case_files(folder: Path) -> list[Path]:
    """A file that a formatter has laid out anew is still found, and so is one that is cut short."""
    return [path for path in sorted(folder.glob("*.json")) if FORMAT.encode() in path.read_bytes()]


def read_folder(folder: str | PathLike[str]) -> list[FunctionCases]:
    """Every function of the folder, by name."""
    if not (paths := case_files(Path(folder))):
        there = "holds no cases" if Path(folder).is_dir() else "is not a folder"
        raise InputError(f"{folder} {there}. `widebench harvest PACKAGE --out {folder}` writes them.")
    return sorted(map(read_function, paths), key=lambda each: (each.name.casefold(), each.name))


def r_cases(folder: str | PathLike[str], function: str | None = None) -> list[Case]:
    """The cases of one R function, or of all, for ``pytest.mark.parametrize``. Needs no R.

    Parameters
    ----------
    folder : str or Path
        What ``widebench harvest`` wrote.
    function : str, optional
        R's name for it.

    Returns
    -------
    list of Case
        Never empty, since pytest would skip the test: a function without cases raises InputError.
    """
    own = Path(folder, file_name(function or "", []))
    functions = [read_function(own)] if function and own.is_file() else read_folder(folder)
    if function is not None:
        names = [each.name for each in functions]
        wanted = function if function in names else choose([function], names, "R function")[0]
        functions = [functions[names.index(wanted)]]
    if not (cases := [case for each in functions for case in each.cases]):
        raise InputError(f"{folder} has no case of {function or 'any function'}. CASES.md there says why.")
    return cases
