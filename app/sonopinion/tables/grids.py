"""A CSV or xlsx file as rows of text, before anything is known about its header."""

import csv
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time

import charset_normalizer

from sonopinion.errors import InvalidInputError, TooLargeError

MAX_TABLE_BYTES = 100 * 2**20
MAX_COLUMNS = 1_000

_DELIMITERS = ",;\t|"
_ZIP_MAGIC = b"PK\x03\x04"
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, slots=True)
class Grid:
    """One way to read a file: a worksheet, or the text split at one delimiter."""

    rows: Iterator[list[str]]
    decimal_mark: str
    """The mark that programs which save this form usually write."""


class MalformedRowError(InvalidInputError):
    """The text can't be split into cells at this delimiter."""


def grids(data: bytes, name: str) -> Iterator[Grid]:
    if data.startswith(_XLS_MAGIC):
        raise InvalidInputError(
            f"{name}: an old or password-protected Excel file; save it as plain xlsx or CSV"
        )
    if data.startswith(_ZIP_MAGIC):
        yield from _worksheets(data, name)
        return
    text = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InvalidInputError(f"{name}: not a readable table; save it as xlsx or UTF-8 CSV")
    for delimiter in _DELIMITERS:
        yield Grid(_split(str(text), delimiter, name), "," if delimiter == ";" else ".")


def _split(text: str, delimiter: str, name: str) -> Iterator[list[str]]:
    # Strict, because a quotation mark that is never closed would swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for cells in reader:
            yield cells
            number += 1
    except csv.Error as error:
        raise MalformedRowError(
            f"{name}, row {number}: a quotation mark is misplaced or never closed ({error})"
        ) from None


def _worksheets(data: bytes, name: str) -> Iterator[Grid]:
    import openpyxl

    # openpyxl reports damage with whichever error its ZIP and XML parsers happen to raise.
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > 5 * MAX_TABLE_BYTES:
            raise TooLargeError(f"{name}: unpacks to more than {5 * MAX_TABLE_BYTES >> 20} MB")
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except TooLargeError:
        raise
    except Exception as error:
        raise _damaged(name) from error
    for worksheet in workbook.worksheets:
        if worksheet.sheet_state == "visible":
            worksheet.reset_dimensions()  # some programs state a wrong size
            yield Grid(_texts(worksheet.iter_rows(values_only=True), name), ".")


def _texts(rows: Iterator[tuple[object, ...]], name: str) -> Iterator[list[str]]:
    try:
        for values in rows:
            yield [_text(value) for value in values[:MAX_COLUMNS]]
    except Exception as error:
        raise _damaged(name) from error


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def _damaged(name: str) -> InvalidInputError:
    return InvalidInputError(f"{name}: not an xlsx workbook, or a damaged one")
