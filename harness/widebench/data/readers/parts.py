"""Choosing among the tables of one file: a workbook's worksheets, or the objects that R saved."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from widebench.data.readers.names import key, some
from widebench.data.readers.notes import Caution
from widebench.data.readers.reading import Wanted
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError

_TOP_ROWS = 20


@dataclass(frozen=True)
class Part:
    """One table, which can be looked into even if it cannot be read."""

    name: str
    rows: Callable[[], Iterable[list[str]]]
    count_numbers: Callable[[], int]
    read: Callable[[], Sheet]

    def mentions(self, names: Collection[str]) -> bool:
        return any(key(cell) in names for cells in islice(self.rows(), _TOP_ROWS) for cell in cells)


def read_part(source: str, noun: str, parts: Sequence[Part], wanted: Wanted) -> Sheet:
    """The only table, or the only one that holds the wanted names and is no sample sheet."""
    found = _likeliest(parts, wanted) if len(parts) > 1 else parts
    if len(found) != 1:
        raise InputError(
            f"{source} has the {noun}s {some(part.name for part in parts)}, and it is not clear "
            "which is the table. Save that one as a file of its own."
        )
    chosen, sheet = found[0], found[0].read()
    if larger := _described_tables(chosen, sheet, parts, wanted):
        if wanted.role == "data with classes" or len(larger) > 1:
            raise InputError(
                f"{source}: the {noun} {chosen.name!r} looks like a sample sheet, as there are more "
                f"measurements in {some(part.name for part in larger)}. To join two {noun}s by sample id, "
                "name this file with --labels too. Otherwise save the table as a file of its own."
            )
        chosen, sheet = larger[0], larger[0].read()
    if wanted.part and chosen.name != wanted.part and (len(parts) > 1 or chosen.name in wanted.other_parts):
        sheet.notes.append(
            Caution(
                "reading",
                f"the pipeline was trained on the {noun} {wanted.part!r}, and this is {chosen.name!r}.",
            )
        )
    others = [part.name for part in parts if part is not chosen]
    if others:
        sheet.notes.insert(0, f"Read the {noun} {chosen.name!r}.")
        sheet.source = f"{source}, {noun} {chosen.name!r}"
    sheet.reading = replace(sheet.reading, part=chosen.name, other_parts=others)
    return sheet


def _likeliest(parts: Sequence[Part], wanted: Wanted) -> list[Part]:
    found = [part for part in parts if part.mentions(wanted.names)]
    if wanted.role == "labels" or len(found) == 1:
        return found
    return (
        [part for part in found if part.name == wanted.part]
        or [part for part in found or parts if part.name not in wanted.other_parts and part.count_numbers()]
        or found
    )


def _described_tables(chosen: Part, sheet: Sheet, parts: Sequence[Part], wanted: Wanted) -> list[Part]:
    """If `chosen` is a sample sheet, the tables that it may describe: those with more, and other, numbers."""
    taken = chosen.name in wanted.other_parts  # as the labels
    in_header = sum(key(name) in wanted.names for name in sheet.names)
    in_rows = {"data with classes": in_header > 0, "data for labels": in_header < 2 or taken}.get(wanted.role)
    if len(parts) == 1 or not in_rows:
        return []
    fewest = 0 if taken else chosen.count_numbers()
    headings = {name for name, wordy in zip(sheet.names, sheet.wordy(), strict=True) if name and not wordy}
    return [
        part
        for part in parts
        if part is not chosen
        and part.count_numbers() > fewest
        and len(headings.intersection(chain.from_iterable(part.rows()))) <= max(2, len(headings) / 2)
    ]
