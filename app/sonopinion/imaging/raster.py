"""PNG, JPEG, BMP, TIFF and WebP."""

import re
from typing import BinaryIO

import cv2
import numpy as np
from PIL import (
    ExifTags,
    Image,
    ImageOps,
    TiffImagePlugin,
    UnidentifiedImageError,
)
from PIL import ImageFile as PillowFile

from sonopinion.errors import InvalidInputError, TooLargeError
from sonopinion.imaging.frame import Frame, Pixels
from sonopinion.imaging.image_file import ImageFile, NotAnImageError, Source, open_source
from sonopinion.imaging.limits import MAX_PIXELS, check_dimensions
from sonopinion.imaging.tones import to_eight_bits, to_frame

_SIGNATURES = {
    "PNG": re.compile(rb"\x89PNG"),
    "JPEG": re.compile(rb"\xff\xd8\xff"),
    "BMP": re.compile(rb"BM.{14}\0\0", re.DOTALL),
    "TIFF": re.compile(rb"II[*+]\0|MM\0[*+]"),
    "WEBP": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
}
_WHITE_IS_ZERO = 0


class RasterFile(ImageFile):
    """Its first frame is decoded on opening, since a PNG may state its rotation last."""

    def __init__(self, source: Source, name: str) -> None:
        super().__init__(source, name)
        first = self._read_page(0)
        self.width, self.height = first.width, first.height
        self._latest = (0, first)

    def _decode(self, index: int) -> Frame:
        frame = self._read_page(index)
        if (frame.width, frame.height) != (self.width, self.height):
            raise InvalidInputError(f"frame {index} differs in size from the first")
        return frame

    def _read_page(self, index: int) -> Frame:
        with open_source(self.source) as file:
            picture = _identify(file)
            # Phones add previews to a JPEG, which Pillow then calls MPO.
            kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()
            self.media_type = f"image/{kind}"
            if isinstance(picture, TiffImagePlugin.TiffImageFile):
                self.frame_count = picture.n_frames
                picture.seek(index)
            check_dimensions(picture.width, picture.height, self.frame_count)
            if _has_deep_colour(picture):
                file.seek(0)
                return to_frame(_deep_colour(file.read(), index))
            ImageOps.exif_transpose(picture, in_place=True)
            return to_frame(_pixels(picture))


def _identify(file: BinaryIO) -> PillowFile.ImageFile:
    """The signature tells a damaged image from a file of another kind, which Pillow doesn't."""
    start = file.read(18)
    formats = [name for name, signature in _SIGNATURES.items() if signature.match(start)]
    if not formats:
        raise NotAnImageError("not a PNG, JPEG, BMP, TIFF, WebP or DICOM image")
    try:
        return Image.open(file, formats=formats)
    except Image.DecompressionBombError:
        raise TooLargeError(f"more pixels than the limit of {MAX_PIXELS:,}") from None
    except UnidentifiedImageError:
        raise InvalidInputError("the file is damaged or cut short") from None


def _pixels(picture: Image.Image) -> Pixels:
    if picture.mode in ("L", "LA", "RGB", "RGBA"):
        return np.asarray(picture)
    if picture.mode == "F":
        raise InvalidInputError(
            "floating-point pixels have no set black and white; save 8 or 16 bits"
        )
    if not picture.mode.startswith("I"):
        return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    pixels = to_eight_bits(np.asarray(picture).clip(min=0))
    # Pillow inverts such a TIFF at 8 bits, but not at 16.
    photometric = picture.getexif().get(ExifTags.Base.PhotometricInterpretation)
    return 255 - pixels if picture.format == "TIFF" and photometric == _WHITE_IS_ZERO else pixels


def _has_deep_colour(picture: PillowFile.ImageFile) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, which is nearly black if 12 are used."""
    if picture.format not in ("PNG", "TIFF") or picture.mode not in ("RGB", "RGBA"):
        return False
    return ";16" in str(picture.tile[0].args)


def _deep_colour(data: bytes, index: int) -> Pixels:
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB
    decoded, pages = cv2.imdecodemulti(
        np.frombuffer(data, np.uint8), flags, range=(index, index + 1)
    )
    if not decoded:
        raise InvalidInputError("the file is damaged or cut short")
    return to_eight_bits(pages[0])
