"""The download cache."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from widebench.errors import DataUnavailable

TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Source:
    """A file at a pinned address."""

    file: str
    sha256: str
    url: str


def cache_directory() -> Path:
    """``WIDEBENCH_DATA``, or else the user's cache folder."""
    return Path(os.environ.get("WIDEBENCH_DATA") or pooch.os_cache("widebench")).expanduser()


def fetch(source: Source) -> Path:
    """The cached copy of ``source``, downloaded first if it is absent or fails its checksum."""
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        return Path(
            pooch.retrieve(
                source.url,
                known_hash=f"sha256:{source.sha256}",
                fname=source.file,
                path=cache_directory(),
                downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS),
            )
        )
    except (OSError, ValueError) as error:
        cause = "has the wrong sha256" if "hash" in str(error) else f"failed ({type(error).__name__})"
        raise DataUnavailable(
            f"The download of {source.file} {cause}. Run again when online, or save {source.url} "
            f"as {source.file} in a folder and name that folder in WIDEBENCH_DATA."
        ) from error
