"""The module that check-port is given: a port, or an adapter with a table called ``PARITY``."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

from widebench.errors import InputError
from widebench.parity.cases.binding import counterpart
from widebench.parity.cases.case import Case, options_of
from widebench.parity.cases.judging import has_part
from widebench.parity.cases.records import FunctionCases

TABLE = "PARITY"
EVERY = "*"


@dataclass(frozen=True)
class Pairing:
    """One R function's port, if it has one. `known` maps a reason to the cases that it explains."""

    port: Callable[..., Any] | None = None
    name: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    known: Mapping[str, Any] = field(default_factory=dict)
    note: str = ""

    def reason_for(self, case: Case) -> str | None:
        for reason, chosen in self.known.items():
            try:
                if chosen is True or (chosen(case) if callable(chosen) else case.id in _listed(chosen)):
                    return reason
            except Exception as error:
                raise InputError(
                    f"Choosing the cases of {reason!r} stopped at {case.id}: {error!r}"
                ) from None
        return None


def _listed(ids: Any) -> list[str]:
    return [ids] if isinstance(ids, str) else list(ids)


def load(module: str) -> ModuleType:
    """By its name, also from the current folder, or by the path of its file or folder."""
    path = Path(module)
    is_path = module.endswith(".py") or len(path.parts) > 1 or module.endswith("/")
    if is_path and not path.exists():
        raise InputError(f"There is no file {module}.")
    sys.path.insert(0, str(Path.cwd()))
    try:
        return _from_path(path.resolve()) if is_path else importlib.import_module(module)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise InputError(
                f"There is no module {module}. Install it, or give the path of a .py file."
            ) from None
        last = traceback.extract_tb(error.__traceback__)[-1]
        place = "" if last.filename.startswith("<") else f" ({last.filename}, line {last.lineno})"
        raise InputError(f"Importing {module} failed{place}: {type(error).__name__}: {error}") from None


def _from_path(path: Path) -> ModuleType:
    """A file in a package is imported as a part of it, so that its relative imports work."""
    root = path.parent if path.name == "__init__.py" else path
    parts = [root.stem]
    while (root.parent / "__init__.py").is_file():
        root = root.parent
        parts.insert(0, root.name)
    sys.path.insert(0, str(root.parent))
    if len(parts) > 1 or root.is_dir():
        return importlib.import_module(".".join(parts))
    name = parts[0] if parts[0] not in sys.modules else f"{parts[0]}_port"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def entries_of(module: ModuleType, functions: Sequence[FunctionCases]) -> dict[str, Pairing]:
    """Each R function's entry. Raises InputError for one that cannot be meant."""
    table = getattr(module, TABLE, {})
    if not (isinstance(table, Mapping) and all(isinstance(each, Mapping) for each in table.values())):
        raise InputError(f'{TABLE} is a dict of dicts, as in {{"mad": {{"tolerance": 1e-6}}}}.')
    names = [each.name for each in functions]
    for name in table.keys() - {EVERY, *names}:
        near = get_close_matches(str(name), names, n=1)
        hint = f" Did you mean {near[0]}?" if near else ""
        raise InputError(f"{TABLE} names {name!r}, which is not among the harvested R functions.{hint}")
    offered = _offered(module)
    entries = {}
    for function in functions:
        try:
            given = {**table.get(EVERY, {}), **table.get(function.name, {})}
            found = counterpart(function.name, offered, names)
            entries[function.name] = _entry(given, found, offered, function)
        except InputError as error:
            raise InputError(f"In {TABLE}[{function.name!r}]: {error}") from None
    return entries


def _offered(module: ModuleType) -> dict[str, Any]:
    names = {*dir(module), *getattr(module, "__all__", ())}
    members = {name: getattr(module, name, None) for name in sorted(names) if not name.startswith("_")}
    return {name: member for name, member in members.items() if callable(member)}


def _entry(
    given: dict[str, Any], found: str | None, offered: dict[str, Any], function: FunctionCases
) -> Pairing:
    name = given.pop("name", None)
    if "port" in given:
        port = given.pop("port")
        if not (port is None or callable(port)):
            raise InputError(f"`port` is a function, or None for one that is not ported, not {port!r}.")
        found = getattr(port, "__name__", "").replace("<lambda>", "") or "the adapter's"
    else:
        port = offered.get(found or "")
    known, note = given.pop("known", {}), str(given.pop("note", ""))
    if not isinstance(known, Mapping) or not all(isinstance(each, str) and each.strip() for each in known):
        raise InputError("`known` is a dict from a reason to its cases: ids, a function of a case, or True.")
    options = options_of(given)
    renamed = options.parts if isinstance(options.parts, Mapping) else {}
    named = [name for term in (options.rule, options.tolerance) if isinstance(term, Mapping) for name in term]
    if options.parts not in (None, "shared"):
        named += _listed(options.parts)
    results = [case.answer.value for case in function.cases if not case.error]
    for part in named if results else ():
        if not any(has_part(value, renamed.get(part, part)) for value in results):
            raise InputError(f"no result of R has a part {renamed.get(part, part)!r}.")
    return Pairing(port, str(name or found) if port else "", given, known, note)
