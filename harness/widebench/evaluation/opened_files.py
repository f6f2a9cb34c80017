"""The files that a user's step really reads. Its stored results hold only while those stay as they were.

Python tells of every file that it opens, but not of a module that is imported a second time or of a value
that was cached. So a step also depends on what it opened on earlier folds, and on every module of the user's
that the process holds, each with the content that it had when it was read.
"""

import hashlib
import importlib
import os
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from widebench.evaluation.fingerprint import FILE_MODULE, is_library, is_own_file
from widebench.evaluation.steps import Step
from widebench.r.function_steps import files_opened_in_r

Files = dict[str, str]  # from a path to a hash of its content

_ABSENT = "absent"
_OF_THE_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/")
_COMPILED = (".pyc", ".nbi", ".nbc")
_THIS_PROCESS = uuid.uuid4().hex


class _Module(NamedTuple):
    spec: object  # a reload makes a new one
    path: str
    digest: str
    is_ours: bool  # a step imported it, so nothing else minds if it is imported again


_modules: dict[str, _Module] = {}
_by_step: dict[str, Files] = defaultdict(dict)
_listeners: list[dict[str, str | None]] = []  # None marks a file that the step wrote


@lru_cache(maxsize=4096)
def _content_hash(path: str, *stamp: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(path: str) -> str:
    paused, _listeners[:] = _listeners[:], []
    try:
        status = Path(path).stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _content_hash(path, *stamp) if Path(path).is_file() else _ABSENT
    except (OSError, ValueError):
        return _ABSENT
    finally:
        _listeners[:] = paused


def _portable(path: str) -> str:
    """Within the working directory a path is relative, so that a copy of a project is judged by its own."""
    whole = Path(os.path.normpath(Path.cwd() / path))
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)


def _note(path: str, is_written: bool = False) -> None:
    """Tell the watchers of a file that is being opened, by its whole path: a step may change folder."""
    if _listeners and not path.endswith(_COMPILED) and not path.startswith(_OF_THE_SYSTEM):
        digest = None if is_written else _digest(path)
        for seen in _listeners:
            seen[path] = seen.get(path, digest) and digest


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _listeners and not isinstance(arguments[0], int):
        path, flags = os.path.abspath(os.fsdecode(arguments[0])), arguments[2]  # noqa: PTH100
        if is_own_file(path, suffix=""):
            _note(path, bool(flags & os.O_WRONLY or flags & os.O_TRUNC or flags & os.O_EXCL))


@cache
def _start_listening() -> float:
    """Gives the time at which the process began."""
    sys.addaudithook(_hear)
    return psutil.Process().create_time()


def _note_modules(are_ours: bool) -> None:
    for name, module in list(sys.modules.items()):
        known, members = _modules.get(name), getattr(module, "__dict__", {})
        file, spec = members.get("__file__"), members.get("__spec__")
        if (known and known.spec is spec) or not isinstance(file, str) or name.endswith(FILE_MODULE):
            continue
        if name in ("__main__", "__mp_main__") or is_library(module):
            continue
        digest = _digest(file)
        # Somebody else imported it, perhaps before its last edit: only this process can vouch for it.
        if not are_ours and digest != _ABSENT and Path(file).stat().st_mtime > _start_listening():
            digest += _THIS_PROCESS
        _modules[name] = _Module(spec, os.path.abspath(file), digest, are_ours)  # noqa: PTH100
    for name in _modules.keys() - sys.modules.keys():
        del _modules[name]


def _forget_edited_modules() -> None:
    """All go if one has changed, since the others may hold parts of it."""
    ours = {name: module for name, module in _modules.items() if module.is_ours}
    if not are_current({module.path: module.digest for module in ours.values()}):
        for name in ours:
            del _modules[name], sys.modules[name]
        importlib.invalidate_caches()


@contextmanager
def watching(files: Files) -> Iterator[None]:
    """Add to ``files`` what the block reads, however it ends."""
    _start_listening()
    _note_modules(are_ours=False)
    _forget_edited_modules()
    # Python takes compiled code for current if an edit keeps a file's length and falls in the same second.
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    seen: dict[str, str | None] = {}
    _listeners.append(seen)
    try:
        yield
    finally:
        _listeners.pop()
        sys.dont_write_bytecode = usual
        _note_modules(are_ours=True)
        files |= {_portable(path): digest for path, digest in seen.items() if digest}
        files |= {_portable(module.path): module.digest for module in _modules.values()}


@contextmanager
def watching_step(step: Step) -> Iterator[None]:
    """Remember what a user's step reads in the block, in Python or in R."""
    with watching(_by_step[step.key]) if step.own else nullcontext():
        try:
            yield
        finally:
            for path in files_opened_in_r() if step.own and step.in_r else ():
                _note(path)


def read_by(steps: Iterable[Step]) -> Files:
    """What this process has seen these steps read. A result keeps it under "files"."""
    return {path: digest for step in steps for path, digest in _by_step.get(step.key, {}).items()}


def are_current(files: Mapping[str, str]) -> bool:
    return all(_digest(path) == digest.removesuffix(_THIS_PROCESS) for path, digest in files.items())
