"""A verdict on a published claim."""

from collections.abc import Iterable
from typing import NamedTuple

REPLICATED = "replicated"
NOT_REPLICATED = "not replicated"
INCONCLUSIVE = "inconclusive"
NOT_TESTED = "not tested"


class Claim(NamedTuple):
    id: str
    verdict: str
    evidence: str


def verdict(parts: Iterable[bool | None]) -> str:
    """A claim falls with any part that fails, and stands only if none is undecided (None)."""
    parts = list(parts)
    if any(part is not None and not part for part in parts):
        return NOT_REPLICATED
    return INCONCLUSIVE if not parts or None in parts else REPLICATED
