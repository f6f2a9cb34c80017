"""The source files that import statements lead to, found without running any of them."""

import dis
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import CodeType


def imported_files(code: CodeType, follow: Callable[[str], bool]) -> list[Path]:
    """The files that ``code`` imports and ``follow`` accepts, those that they import, and so on."""
    found: list[Path] = []
    pending = [code]
    while pending:
        current = pending.pop()
        pending += [each for each in current.co_consts if isinstance(each, CodeType)]
        for file in _candidates(current):
            if file not in found and follow(str(file)) and file.is_file():
                found.append(file)
                with suppress(SyntaxError, ValueError):  # the import will say so, if it comes to that
                    pending.append(compile(file.read_bytes(), file, "exec"))
    return found


def _candidates(code: CodeType) -> Iterator[Path]:
    """``from a.b import c`` may run a/__init__.py, a/b.py, a/b/__init__.py, a/b/c.py or a/b/c/__init__.py."""
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for dots, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname != "IMPORT_NAME":
            continue
        parts = [part for part in step.argval.split(".") if part]
        packages = Path(code.co_filename).parents[dots.argval - 1 : dots.argval] if dots.argval else None
        for root in _homes(parts[0]) if packages is None else packages:
            modules = [root.joinpath(*parts[:end]) for end in range(1, len(parts) + 1)]
            for module in (*modules, *(root.joinpath(*parts, name) for name in members.argval or ())):
                yield from (module.with_suffix(".py"), module / "__init__.py")
            if not parts:
                yield root / "__init__.py"


def _homes(name: str) -> list[Path]:
    """The folders in which a top-level module or package lies."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            places = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
            return [Path(place).parent for place in places]
    return []
