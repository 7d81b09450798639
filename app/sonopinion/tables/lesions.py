"""The lesion table: an image and a box on each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.frame import Plane, Spacing
from sonopinion.imaging.image_file import ImageFile, check_one_patient
from sonopinion.tables.labels import parse_label
from sonopinion.tables.paths import FileFinder
from sonopinion.tables.sheet import Sheet, SheetRow, column_key, read_sheet

BOX_COLUMNS = ("x", "y", "width", "height")


@dataclass(frozen=True, slots=True, kw_only=True)
class LesionRow:
    number: int
    """As a spreadsheet shows it."""
    lesion: str
    cells: dict[str, str]
    """Every cell, under its column's name as written."""
    image: Path
    box: Box | None = None
    """None only in a row that has an `error`."""
    patient: str | None = None
    site: str | None = None
    label: Literal[0, 1] | None = None
    mask: Path | None = None
    frame: int = 0
    plane: str | None = None
    spacing: Spacing | None = None
    """From the `mm_per_pixel` column. It takes the place of the file's own scale."""
    error: str | None = None
    """Why the row can't be used. It names the row."""

    def cell(self, name: str) -> str:
        """The text in a column, however the table spells its name; empty if there is none."""
        key = column_key(name)
        return next((text for column, text in self.cells.items() if column_key(column) == key), "")

    def load(self) -> Plane:
        return self.open()[1]

    def open(self) -> tuple[ImageFile, Plane]:
        if self.error or self.box is None:
            raise InvalidInputError(self.error)
        try:
            image = open_image(self.image, self.cell("image"))
            plane = image.plane(self.box, self.frame)
        except InvalidInputError as error:
            raise type(error)(f"row {self.number}: {error}") from error
        return image, replace(plane, spacing=self.spacing) if self.spacing else plane


def load_planes(rows: Sequence[LesionRow]) -> list[Plane]:
    """The planes of one lesion."""
    files, planes = zip(*(row.open() for row in rows), strict=True)
    check_one_patient(files)
    return list(planes)


@dataclass(frozen=True, slots=True)
class LesionTable:
    path: Path
    columns: tuple[str, ...]
    """As written."""
    rows: tuple[LesionRow, ...]

    def lesions(self) -> dict[str, list[LesionRow]]:
        """Each lesion's planes, in the order in which the lesions first appear."""
        return _by_lesion(self.rows)

    def require_labelled(self) -> None:
        """Refuse a table that has a bad row, or one without a patient and a label."""
        for planes in self.lesions().values():
            for row in planes:
                if fault := row.error or _labelling_fault(row, planes[0]):
                    raise InvalidInputError(f"{self.path.name}, {fault}")


def read_lesion_table(path: Path, *, confined: bool = False) -> LesionTable:
    """Read every row, keeping the bad ones with their reason.

    With `confined`, which is for uploaded tables, a row may name only files in or below the
    table's folder.
    """
    sheet = read_sheet(path, required=("image", *BOX_COLUMNS))
    if not sheet.rows:
        raise InvalidInputError(f"{sheet.name}: there are no rows below the header")
    path_columns = list(filter(None, [sheet.column("image"), sheet.column("mask")]))
    finder = FileFinder(path.parent, (row.cells[c] for row in sheet.rows for c in path_columns))

    rows = []
    for position, sheet_row in enumerate(sheet.rows, start=1):
        row = _read_row(sheet, sheet_row, position, finder)
        if confined and not row.error and not _stays_inside(row, path.parent):
            row = replace(row, error=f"row {row.number}: names a file outside the table's folder")
        rows.append(row)
    return LesionTable(path, sheet.columns, _without_mixed_patients(rows))


def _read_row(sheet: Sheet, source: SheetRow, position: int, finder: FileFinder) -> LesionRow:
    def text(name: str) -> str:
        return source.cells.get(sheet.column(name) or "", "")

    unnamed = f"row-{position}" if sheet.column("lesion") else str(position)
    row = LesionRow(
        number=source.number,
        lesion=text("lesion") or unnamed,
        cells=source.cells,
        image=finder.find(text("image")),
        patient=text("patient") or None,
        site=text("site") or None,
        label=parse_label(text("label")),
        mask=finder.find(text("mask")) if text("mask") else None,
        plane=text("plane") or None,
    )
    try:
        if not sheet.text(source, "image"):
            raise sheet.error(source, "image is empty")
        return replace(
            row,
            box=_box(sheet, source),
            frame=_frame(sheet, source) if text("frame") else 0,
            spacing=_spacing(sheet, source) if text("mm_per_pixel") else None,
        )
    except InvalidInputError as error:
        return replace(row, error=str(error).removeprefix(f"{sheet.name}, "))


def _box(sheet: Sheet, row: SheetRow) -> Box:
    edges = [round(sheet.number(row, name)) for name in BOX_COLUMNS]
    try:
        return Box(*edges)
    except InvalidInputError as error:
        raise sheet.error(row, str(error)) from None


def _frame(sheet: Sheet, row: SheetRow) -> int:
    frame = sheet.number(row, "frame")
    if frame < 0 or not frame.is_integer():
        raise sheet.error(row, f"frame {frame:g} must be a whole number, counted from 0")
    return int(frame)


def _spacing(sheet: Sheet, row: SheetRow) -> Spacing:
    millimetres = sheet.number(row, "mm_per_pixel")
    if millimetres <= 0:
        raise sheet.error(row, f"mm_per_pixel {millimetres:g} must be above 0")
    return Spacing(millimetres, millimetres)


def _stays_inside(row: LesionRow, folder: Path) -> bool:
    paths = filter(None, [row.image, row.mask])
    return all(
        "\0" not in str(path) and path.resolve().is_relative_to(folder.resolve()) for path in paths
    )


def _by_lesion(rows: Sequence[LesionRow]) -> dict[str, list[LesionRow]]:
    lesions: dict[str, list[LesionRow]] = {}
    for row in rows:
        lesions.setdefault(row.lesion, []).append(row)
    return lesions


def _without_mixed_patients(rows: list[LesionRow]) -> tuple[LesionRow, ...]:
    """Lesions numbered afresh for each patient must not be taken for planes of one lesion."""
    mixed = {
        lesion
        for lesion, planes in _by_lesion(rows).items()
        if len({row.patient for row in planes if row.patient}) > 1
    }
    cause = "is used for more than one patient; give each lesion a name of its own"
    return tuple(
        replace(row, error=f"row {row.number}: lesion {row.lesion!r} {cause}")
        if row.lesion in mixed
        else row
        for row in rows
    )


def _labelling_fault(row: LesionRow, first_plane: LesionRow) -> str | None:
    if row.patient is None:
        return f"row {row.number}: no patient is given"
    if row.label is None:
        return f"row {row.number}: label {row.cell('label')!r} must be benign or malignant (0 or 1)"
    if row.label != first_plane.label:
        return (
            f"row {row.number}: lesion {row.lesion!r} has another label in row {first_plane.number}"
        )
    return None
