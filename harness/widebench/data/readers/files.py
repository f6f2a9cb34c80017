"""Opening a file, compressed or not."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from bs4 import UnicodeDammit

from widebench.data.readers import limits
from widebench.data.readers.names import some
from widebench.errors import InputError

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
# By the first bytes, as R compresses its files without saying so in their names.
_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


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
        return
    with path.open("rb") as file:
        start = file.read(8)
    opener = next((opener for magic, opener in _OPENERS.items() if re.match(magic, start)), open)
    with opener(path, "rb") as stream:
        yield stream, Path(path.stem).suffix.lower() if suffix in _COMPRESSED else suffix


def read_text(source: str, stream: IO[bytes], notes: list[str]) -> str:
    limits.check_stream(source, stream, is_text=True)
    decoded = UnicodeDammit(stream.read() or b"\n", user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if text.count("\0", 0, 4096) > 2:
        raise InputError(
            f"{source} is not text. Save it as UTF-8 (in Excel, 'CSV UTF-8'), or, if it is in "
            "another format, give it that format's extension."
        )
    if decoded.original_encoding not in ("utf-8", None):
        notes.append(f"Read {source} as {decoded.original_encoding} text.")
    return text


def split_lines(text: str) -> list[str]:
    """Unlike ``splitlines``, this leaves a form feed or a Unicode separator inside its cell."""
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def bare_name(path: Path) -> str:
    """The file's name without the suffixes of its format and compression."""
    return Path(path.stem).stem if path.suffix.lower() in _COMPRESSED else path.stem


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
