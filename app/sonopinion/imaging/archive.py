"""The images in a ZIP or a folder."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.image_file import ImageFile, NotAnImageError, Source, naming, open_source
from sonopinion.imaging.limits import MAX_FILES, MAX_UNPACKED_BYTES, check_bytes

_ENCRYPTED = 0x1


def open_images(source: Source, name: str, scratch: Path) -> list[ImageFile]:
    """Open one image, or every image of a ZIP or folder, in the order of the study.

    Files of other kinds are passed over, but a damaged image is an error. A ZIP is unpacked under
    `scratch`, which must last as long as the images are used.
    """
    with naming(name):
        if isinstance(source, Path) and source.is_dir():
            files = _files_under(source)
        elif is_zip(source):
            files = unpack_zip(source, scratch)
        else:
            files = None
    if files is None:
        return [open_image(source, name)]
    images = sorted(_images_among(files, name), key=study_order)
    if not images:
        raise InvalidInputError(f"{name}: it holds no images")
    return images


def is_zip(source: Source) -> bool:
    with open_source(source) as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def unpack_zip(source: Source, scratch: Path) -> dict[str, Path]:
    """Each member by its name. On disk they are numbered, so no name can lead out of `scratch`."""
    with open_source(source) as file, zipfile.ZipFile(file) as archive:
        members = [m for m in archive.infolist() if not (m.is_dir() or _is_hidden(m.filename))]
        _check_totals([member.file_size for member in members])
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise InvalidInputError("the ZIP has a password; unpack it first")
        if len({member.filename for member in members}) < len(members):
            raise InvalidInputError("the ZIP holds two files of one name")
        folder = Path(tempfile.mkdtemp(dir=scratch))
        files = {member.filename: folder / str(number) for number, member in enumerate(members)}
        for member in members:
            # zipfile stops at a member's stated size, so the totals above can't be exceeded.
            with archive.open(member) as packed, files[member.filename].open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    return files


def _files_under(folder: Path) -> dict[str, Path]:
    named = ((path.relative_to(folder).as_posix(), path) for path in folder.rglob("*"))
    visible = ((name, path) for name, path in named if path.is_file() and not _is_hidden(name))
    files = dict(islice(visible, MAX_FILES + 1))
    _check_totals([path.stat().st_size for path in files.values()])
    return files


def _is_hidden(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)


def _check_totals(sizes: list[int]) -> None:
    if len(sizes) > MAX_FILES:
        raise TooLargeError(f"it holds more than the limit of {MAX_FILES:,} files")
    if sum(sizes) > MAX_UNPACKED_BYTES:
        raise TooLargeError(
            f"its files come to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB"
        )
    check_bytes(max(sizes, default=0))


def _images_among(files: dict[str, Path], container: str) -> Iterator[ImageFile]:
    for name, path in files.items():
        if path.stat().st_size == 0:
            continue
        if name.lower().endswith(".zip") and is_zip(path):
            raise InvalidInputError(f"{container}/{name}: a ZIP inside another; unpack it first")
        try:
            image = open_image(path, f"{container}/{name}")
        except NotAnImageError:
            continue
        image.forget_frame()  # or a thousand pictures would be held at once
        yield image


def study_order(image: ImageFile) -> tuple[tuple[int, int], str]:
    study = image.study
    numbers = (study.series_number or 0, study.instance_number or 0) if study else (0, 0)
    return numbers, image.name


_study_order = study_order
