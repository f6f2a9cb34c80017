"""Opening a file, compressed or not."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from widebench.data.readers import limits
from widebench.data.readers.names import some
from widebench.errors import InputError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def open_file(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The uncompressed bytes, and the lower-case suffix that tells their format."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"{path}: no such file.")
    limits.check_bytes(path.name, path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_member(path, archive)) as stream:
            yield stream, PurePosixPath(stream.name).suffix.lower()
    elif suffix in _OPENERS:
        with _OPENERS[suffix](path) as stream:
            yield stream, Path(path.stem).suffix.lower()
    else:
        with path.open("rb") as stream:
            yield stream, suffix


def read_lines(source: str, stream: IO[bytes]) -> list[str]:
    try:
        with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
            lines = text.readlines(limits.MAX_BYTES + 1)
    except UnicodeDecodeError:
        raise InputError(
            f"{source} is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8'), or, if it is in "
            "another format, give it that format's extension."
        ) from None
    limits.check_bytes(source, sum(map(len, lines)))
    return lines


def bare_name(path: Path) -> str:
    """The file's name without the suffixes of its format and compression."""
    return Path(path.stem).stem if path.suffix.lower() in {*_OPENERS, ".zip"} else path.stem


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        held = some(member.filename for member in members) or "no file"
        raise InputError(f"{path.name} holds {held}. Unpack it and name the one table to read.")
    limits.check_bytes(path.name, members[0].file_size)
    return members[0]
