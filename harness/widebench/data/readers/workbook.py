"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from widebench.data.readers.grid import Row, sheet_from_rows
from widebench.data.readers.limits import check_shape
from widebench.data.readers.names import key, some
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError


def read_workbook(source: str, stream: IO[bytes], expected: Collection[str]) -> Sheet:
    """The only worksheet with content, or the only one whose top rows hold an `expected` name."""
    book = CalamineWorkbook.from_filelike(stream)
    visible = [
        book.get_sheet_by_name(about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    filled = [worksheet for worksheet in visible if worksheet.height]
    if not filled:
        raise InputError(f"{source} is empty.")
    for worksheet in filled:
        check_shape(source, worksheet.height, worksheet.width)
    chosen = filled if len(filled) == 1 else [sheet for sheet in filled if _mentions(sheet, expected)]
    if len(chosen) != 1:
        raise InputError(
            f"{source} has the worksheets {some(sheet.name for sheet in filled)}, and it is not clear "
            "which is the table. Save that one as a file of its own."
        )
    sheet = sheet_from_rows(source, _rows(chosen[0]), expected)
    if len(filled) > 1:
        sheet.notes.insert(0, f"Read the worksheet {chosen[0].name!r}.")
    return sheet


def _rows(worksheet: CalamineSheet) -> Iterator[Row]:
    first_row = (worksheet.start or (0, 0))[0] + 1
    for number, cells in enumerate(worksheet.to_python(), start=first_row):
        yield (
            number,
            [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in cells],
        )


def _mentions(worksheet: CalamineSheet, expected: Collection[str]) -> bool:
    return any(key(cell) in expected for _, cells in islice(_rows(worksheet), 20) for cell in cells)
