"""Notes, the sentences told beside a result. A `Caution` is one that puts the result in doubt."""

from collections.abc import Iterable
from typing import Literal, Self

CautionKind = Literal[
    "reading",  # the file may not have been read as it was meant
    "giveaway",  # a feature spells the class
    "related samples",
    "missing values",
    "confounder",
    "unlike columns",
    "other scale",
    "shift",
    "training samples",
    "calibration",
    "class mix",
    "unknown values",
    "no signal",
    "other",  # from a release that stored no kind
]
_PREFIX = "Warning: "


class Caution(str):
    """A warning with a kind. As text it is the console's line, so a list of notes stays a list of strings.

    Examples
    --------
    >>> note = Caution("reading", "the header may be shifted.")
    >>> print(note)
    Warning: the header may be shifted.
    >>> note.kind, note.sentence
    ('reading', 'The header may be shifted.')
    """

    kind: CautionKind
    message: str

    def __new__(cls, kind: CautionKind, message: str) -> Self:
        note = super().__new__(cls, _PREFIX + message)
        note.kind, note.message = kind, message
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.kind, self.message

    @property
    def sentence(self) -> str:
        return self.message[:1].upper() + self.message[1:]


def cautions(notes: Iterable[str]) -> list[Caution]:
    """The warnings among the notes, each once."""
    return list(dict.fromkeys(note for note in notes if isinstance(note, Caution)))


def remarks(notes: Iterable[str]) -> list[str]:
    """The notes that are no warnings."""
    return [note for note in notes if not isinstance(note, Caution)]


def warnings_json(notes: Iterable[str]) -> dict[str, list[str]]:
    """The entries of ``summary.json`` and ``validation.json``."""
    found = cautions(notes)
    return {"warnings": [each.message for each in found], "warning_kinds": [each.kind for each in found]}


def stored_notes(notes: Iterable[str]) -> list[str | list[str]]:
    """As JSON holds them: a warning is its kind and its message."""
    return [[note.kind, note.message] if isinstance(note, Caution) else note for note in notes]


def restored_notes(stored: Iterable[str | list]) -> list[str]:
    """The reverse. Releases up to 0.2.0 stored a warning as the console's line."""
    return [
        Caution(*note)
        if not isinstance(note, str)
        else Caution("other", note.removeprefix(_PREFIX))
        if note.startswith(_PREFIX)
        else note
        for note in stored
    ]
