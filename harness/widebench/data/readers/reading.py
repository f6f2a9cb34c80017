"""What is looked for in a file, and what is remembered of how it was read."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from widebench.errors import InputError


@dataclass(frozen=True)
class Reading:
    """How a training table was read, so that new samples are read alike. Every field suits JSON."""

    file: str | None = None  # its name, without the folder
    part: str | None = None  # the worksheet, or the object of an R file
    other_parts: Sequence[str] = ()
    assay: str | None = None  # of an experiment's several matrices
    id_column: str | None = None
    turned: bool = False  # the samples were columns
    # The next three are for a table with samples in columns, and in lower case.
    sample_affix: Sequence[str] = ("", "")  # what the samples' headings begin and end with
    other_affixes: Sequence[Sequence[str]] = ()  # the same for each other quantity given per sample
    annotations: Sequence[str] = ()  # the headings of columns that describe the features
    target: str | None = None  # the heading of the classes
    long: Sequence[str] = ()  # the columns of sample, feature and value, if the table was long


@dataclass(frozen=True)
class Wanted:
    """Which table of a file to read, and how to know its header."""

    role: Literal["labels", "data with classes", "data for labels", "new samples"]
    names: Collection[str] = ()  # keys that it is likely to hold
    part: str | None = None
    other_parts: Collection[str] = ()
    assay: str | None = None
    id: str | None = None  # the column that names the rows, if the table has it
    long: Sequence[str] = ()
    may_be_wide: bool = False  # as `long` is remembered from another table


@contextmanager
def saying_what_was_dropped(notes: list[str]) -> Iterator[None]:
    """A refusal may follow from what was left out before it, so it ends with those notes."""
    try:
        yield
    except InputError as error:
        dropped = [note for note in notes if note.startswith(("Left out", "Skipped", "Took the first"))]
        raise InputError(" ".join([str(error), *dropped])) from None
