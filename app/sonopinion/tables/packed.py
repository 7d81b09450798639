"""A ZIP that holds one lesion table and the images that it names."""

from pathlib import Path, PurePosixPath

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.archive import is_zip, unpack_zip
from sonopinion.imaging.image_file import naming
from sonopinion.tables.lesions import LesionTable, read_lesion_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def read_packed_table(archive: Path, name: str, scratch: Path) -> LesionTable:
    """Its rows can name only files from the ZIP, which is unpacked into the empty `scratch`."""
    with naming(name):
        if not is_zip(archive):
            raise InvalidInputError("send a ZIP that holds the lesion table and its images")
        path = _the_table(_laid_out(unpack_zip(archive, scratch), scratch / "files"))
    return read_lesion_table(path, confined=True)


def _laid_out(members: dict[str, Path], folder: Path) -> list[Path]:
    """Give the unpacked files their own names, which the table refers to."""
    paths = []
    for name, unpacked in members.items():
        inside = PurePosixPath(name.replace("\\", "/"))
        path = folder / inside
        if inside.is_absolute() or ".." in inside.parts:
            raise InvalidInputError(f"the name {name!r} leads out of the ZIP")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.hardlink_to(unpacked)
        except (FileExistsError, NotADirectoryError):
            raise InvalidInputError(f"the name {name!r} clashes with another") from None
        paths.append(path)
    return paths


def _the_table(paths: list[Path]) -> Path:
    """The outermost, since a data set's folders often hold tables of their own."""
    tables = [path for path in paths if path.suffix.lower() in _TABLE_SUFFIXES]
    if not tables:
        raise InvalidInputError("it holds no lesion table (CSV or xlsx)")
    depth = min(len(table.parts) for table in tables)
    outermost = sorted(table for table in tables if len(table.parts) == depth)
    if len(outermost) > 1:
        names = ", ".join(table.name for table in outermost[:5])
        raise InvalidInputError(f"it holds several tables ({names}); keep only the lesion table")
    return outermost[0]
