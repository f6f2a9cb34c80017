"""A verdict on a published claim."""

from collections.abc import Iterable, Sequence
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


def claims_answer(claims: Sequence[Claim], paper: str, ids: bool = True) -> str:
    """How many claims held, and which or how many did not."""
    held = sum(claim.verdict == REPLICATED for claim in claims)
    sentences = [f"{held} of the {len(claims)} claims of {paper} held in this run."]
    for outcome in (NOT_REPLICATED, INCONCLUSIVE, NOT_TESTED):
        if found := [claim.id for claim in claims if claim.verdict == outcome]:
            sentences.append(f"{outcome.capitalize()}: {', '.join(found) if ids else len(found)}.")
    return " ".join(sentences)
