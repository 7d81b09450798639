"""The one decoder behind every entrance. Content decides the format, never the name."""

from pathlib import Path

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.image_file import ImageFile, Source, naming, open_source
from sonopinion.imaging.limits import check_bytes
from sonopinion.imaging.raster import RasterFile

__all__ = ["ImageFile", "is_dicom", "open_image"]

# Without a preamble, a DICOM file begins with an element of its meta or identifying group.
_BARE_DICOM_STARTS = (b"\x02\x00", b"\x08\x00", b"\x00\x08")


def open_image(source: Source, name: str) -> ImageFile:
    """Open an image. `name` is used only in error messages.

    A DICOM file is checked for completeness, but its frames are decoded only when asked for.
    """
    with naming(name):
        size = source.stat().st_size if isinstance(source, Path) else len(source)
        if size == 0:
            raise InvalidInputError("the file is empty")
        check_bytes(size)
        if is_dicom(source):
            from sonopinion.imaging.dicom.file import DicomFile  # pydicom is slow to import

            return DicomFile(source, name)
        return RasterFile(source, name)


def is_dicom(source: Source) -> bool:
    with open_source(source) as file:
        start = file.read(132)
    return start[128:] == b"DICM" or start.startswith(_BARE_DICOM_STARTS)
