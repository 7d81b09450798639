"""Any table that a user supplies: its header is found, and its cells are read by column name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.tables.grids import MAX_COLUMNS, MAX_TABLE_BYTES, Grid, MalformedRowError, grids
from sonopinion.tables.numbers import decimal_mark_of, parse_number

MAX_ROWS = 1_100_000  # a little over what a worksheet can hold
_HEADER_WITHIN_ROWS = 50
_INVISIBLE = "\ufeff\u200b\u200e\u200f\x1a"
_UNIT = re.compile(r"\(\D*\)|\[\D*\]|px|pixels?|mm(/px)?|cm|%|-", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)

Required = Sequence[str | tuple[str, ...]]
"""Column names. A tuple asks for any one of its names."""


def column_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", name.casefold())


@dataclass(frozen=True, slots=True)
class SheetRow:
    number: int
    """As a spreadsheet shows it, counting titles and blank rows."""
    cells: dict[str, str]
    """Trimmed text under each column's name as written."""
    overflows: bool
    """The row has more cells than the header, so they may lie under the wrong names."""


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    columns: tuple[str, ...]
    rows: tuple[SheetRow, ...]
    usual_mark: str = "."
    _found: dict[str, str | None] = field(default_factory=dict)
    _shown_marks: dict[str, str | None] = field(default_factory=dict)

    def column(self, name: str) -> str | None:
        """The column called `name`, as the table spells it."""
        if name not in self._found:
            alike = [column for column in self.columns if column_key(column) == column_key(name)]
            if len(alike) > 1:
                raise InvalidInputError(f"{self.name}: more than one column is called {name!r}")
            self._found[name] = alike[0] if alike else None
        return self._found[name]

    def text(self, row: SheetRow, name: str) -> str:
        """A cell's text. Empty where the table has no such column."""
        if row.overflows:
            raise self.error(
                row, "more cells than the header has; put quotes round values that hold a comma"
            )
        column = self.column(name)
        return row.cells[column] if column else ""

    def number(self, row: SheetRow, name: str) -> float:
        text = self.text(row, name)
        if not text:
            raise self.error(row, f"{name} is empty")
        try:
            return parse_number(text, shown_mark=self._shown_mark(name), usual_mark=self.usual_mark)
        except InvalidInputError as error:
            raise self.error(row, f"{name} {error}") from None

    def error(self, row: SheetRow, cause: str) -> InvalidInputError:
        return InvalidInputError(f"{self.name}, row {row.number}: {cause}")

    def _shown_mark(self, name: str) -> str | None:
        """Other columns can confirm the usual mark, but not overrule it: they may hold versions."""
        if name not in self._shown_marks:
            rows = [row for row in self.rows if not row.overflows]
            mark = decimal_mark_of(self.text(row, name) for row in rows)
            everything = (text for row in rows for text in row.cells.values())
            if mark is None and decimal_mark_of(everything) == self.usual_mark:
                mark = self.usual_mark
            self._shown_marks[name] = mark
        return self._shown_marks[name]


def read_sheet(source: bytes | Path, name: str | None = None, *, required: Required) -> Sheet:
    """Read CSV or xlsx. The header is the first row that has all the required columns."""
    name = name or (source.name if isinstance(source, Path) else "the table")
    size = source.stat().st_size if isinstance(source, Path) else len(source)
    if size > MAX_TABLE_BYTES:
        raise TooLargeError(f"{name}: a table may be at most {MAX_TABLE_BYTES >> 20} MB")
    data = source.read_bytes() if isinstance(source, Path) else source

    closest: list[str] = []
    for grid in grids(data, name):
        for number, cells in _top_rows(grid):
            missing = _missing(cells, required)
            if not missing:
                return _sheet_below(cells, number, grid, name)
            closest = max(closest, cells, key=lambda row: _likeness(row, required))
    if not any(closest):
        raise InvalidInputError(f"{name}: the table is empty")
    found = ", ".join(filter(None, closest))[:200]
    raise InvalidInputError(
        f"{name}: no column called {', '.join(_missing(closest, required))} (found: {found})"
    )


def _top_rows(grid: Grid) -> Iterator[tuple[int, list[str]]]:
    try:
        for number, cells in enumerate(islice(grid.rows, _HEADER_WITHIN_ROWS), start=1):
            yield number, _trimmed(cells)
    except MalformedRowError:
        return  # not this delimiter


def _trimmed(cells: list[str]) -> list[str]:
    trimmed = [cell.strip().strip(_INVISIBLE).strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def _missing(cells: list[str], required: Required) -> list[str]:
    keys = {column_key(cell) for cell in cells}
    choices = [(names,) if isinstance(names, str) else names for names in required]
    return [" or ".join(names) for names in choices if keys.isdisjoint(map(column_key, names))]


def _likeness(cells: list[str], required: Required) -> tuple[int, int]:
    return -len(_missing(cells, required)), len(cells)


def _sheet_below(header: list[str], header_number: int, grid: Grid, name: str) -> Sheet:
    if len(header) > MAX_COLUMNS:
        raise TooLargeError(f"{name}: a table may have at most {MAX_COLUMNS:,} columns")
    columns = tuple(filter(None, header))
    for column, count in Counter(columns).items():
        if count > 1:
            raise InvalidInputError(f"{name}: more than one column is called {column!r}")

    rows: list[SheetRow] = []
    for number, untrimmed in enumerate(grid.rows, start=header_number + 1):
        if number > MAX_ROWS or len(rows) * len(columns) > MAX_TABLE_BYTES // 4:
            raise TooLargeError(f"{name}: too many rows; split the table before row {number}")
        cells = _trimmed(untrimmed)
        if not cells or cells == header:  # tables that were joined repeat their header
            continue
        padded = cells + [""] * (len(header) - len(cells))
        named = {column: cell for column, cell in zip(header, padded, strict=False) if column}
        rows.append(SheetRow(number, named, overflows=len(cells) > len(header)))
    return Sheet(name, columns, _without_trimmings(rows), grid.decimal_mark)


def _without_trimmings(rows: list[SheetRow]) -> tuple[SheetRow, ...]:
    """Drop a row of units under the header, and a row of totals at the foot."""
    filled = [list(filter(None, row.cells.values())) for row in (*rows[:1], *rows[-1:])]
    has_units = bool(rows and filled[0]) and all(map(_UNIT.fullmatch, filled[0]))
    has_totals = bool(rows and filled[-1] and _TOTAL.fullmatch(filled[-1][0]))
    return tuple(rows[has_units : len(rows) - has_totals])
