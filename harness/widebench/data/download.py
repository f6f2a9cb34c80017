"""The download cache."""

import logging
import os
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from widebench.errors import DataUnavailable

TIMEOUT_SECONDS = 10
_RETRY_SECONDS = 60

# By host. Without this, a run behind a silent firewall would wait once for each of its files.
_failed_at: dict[str, float] = {}


@dataclass(frozen=True)
class Source:
    """A file at a pinned address."""

    file: str
    sha256: str
    url: str


def cache_directory() -> Path:
    """``WIDEBENCH_DATA``, or else the user's cache folder."""
    return Path(os.environ.get("WIDEBENCH_DATA") or pooch.os_cache("widebench")).expanduser()


def _download(url: str, path: str, _pooch: object, check_only: bool = False) -> None:
    host = urlsplit(url).netloc
    if host in _failed_at and time.monotonic() < _failed_at[host] + _RETRY_SECONDS:
        raise TimeoutError
    started = time.monotonic()
    try:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, path, None)
    except OSError:
        if time.monotonic() >= started + TIMEOUT_SECONDS and not Path(path).stat().st_size:
            _failed_at[host] = time.monotonic()
        raise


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
                downloader=_download,
            )
        )
    except (OSError, ValueError) as error:
        cause = f"failed ({type(error).__name__})" if isinstance(error, OSError) else "has the wrong sha256"
        raise DataUnavailable(
            f"The download of {source.file} {cause}. Run again when online, or save {source.url} "
            f"as {source.file} in a folder and name that folder in WIDEBENCH_DATA."
        ) from error
