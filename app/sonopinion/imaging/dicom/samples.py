"""One frame's stored samples, in any transfer syntax. Colour comes out as RGB."""

import io
from typing import Any, BinaryIO

from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import as_pixel_options

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.dicom.isolation import isolated
from sonopinion.imaging.dicom.parsing import PixelData

# Left to choose, pydicom tries GDCM first, which aborts on some damaged files.
_PLUGINS = {
    uid.ExplicitVRLittleEndian: "",
    uid.ImplicitVRLittleEndian: "",
    uid.DeflatedExplicitVRLittleEndian: "",
    uid.ExplicitVRBigEndian: "",
    uid.RLELossless: "pydicom",
    uid.JPEGLossless: "gdcm",
    uid.JPEGLosslessSV1: "gdcm",
    uid.JPEGLSLossless: "pyjpegls",
    uid.JPEG2000Lossless: "pylibjpeg",
    uid.HTJ2KLossless: "pylibjpeg",
    uid.HTJ2KLosslessRPCL: "pylibjpeg",
    uid.JPEGLSNearLossless: "pyjpegls",
    uid.JPEG2000: "pylibjpeg",
    uid.HTJ2K: "pylibjpeg",
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGExtended12Bit: "pillow",
}
_SAFE_PLUGINS = ("pydicom", "pillow")

TRANSFER_SYNTAXES = tuple(_PLUGINS)
"""Lossless ones first."""


def check_decodable(header: Dataset, pixel_data: PixelData, frames: int) -> None:
    syntax = header.file_meta.TransferSyntaxUID
    if syntax not in _PLUGINS or (syntax == uid.JPEGExtended12Bit and header.BitsStored > 8):
        raise InvalidInputError(
            f"its encoding ({syntax.name}) can't be read; export it uncompressed"
        )
    if header.BitsAllocated not in (8, 16):
        raise InvalidInputError(f"{header.BitsAllocated} bits a sample; only 8 and 16 can be read")
    if syntax.is_encapsulated != (pixel_data.length is None):
        raise InvalidInputError(f"its pixel data is not in the encoding it states ({syntax.name})")
    if pixel_data.length is not None:
        subsampled = header.PhotometricInterpretation == "YBR_FULL_422"
        samples = header.Rows * header.Columns * (2 if subsampled else header.SamplesPerPixel)
        expected = samples * frames * header.BitsAllocated // 8
        if pixel_data.length < expected or (subsampled and pixel_data.length > expected + 1):
            raise InvalidInputError(
                f"it has {pixel_data.length:,} bytes of pixel data, but describes {expected:,}"
            )


def read_samples(
    header: Dataset, stream: BinaryIO, pixel_data: PixelData, index: int
) -> NDArray[Any]:
    syntax = header.file_meta.TransferSyntaxUID
    options = as_pixel_options(header, pixel_keyword="PixelData")
    options.setdefault("planar_configuration", 0)
    stream.seek(pixel_data.offset)
    if not syntax.is_encapsulated:
        options["pixel_vr"] = pixel_data.vr
        return get_decoder(syntax).as_array(stream, index=index, **options)[0]

    compressed = get_frame(
        stream,
        index,
        number_of_frames=options["number_of_frames"],
        extended_offsets=options.pop("extended_offsets", None),
    )
    if syntax != uid.RLELossless:
        options["planar_configuration"] = 0  # JPEG's codecs interleave, whatever the header says
    if _PLUGINS[syntax] == "pillow":
        _check_jpeg_size(compressed, header)
    if _PLUGINS[syntax] in _SAFE_PLUGINS:
        return _decompress(compressed, syntax, options)
    return isolated(_decompress, compressed, syntax, options)


def _check_jpeg_size(compressed: bytes, header: Dataset) -> None:
    width, height = Image.open(io.BytesIO(compressed), formats=["JPEG"]).size
    if (width, height) != (header.Columns, header.Rows):
        raise InvalidInputError(
            f"a frame is {width}×{height}, but its header says {header.Columns}×{header.Rows}"
        )


def _decompress(compressed: bytes, syntax: uid.UID, options: dict[str, Any]) -> NDArray[Any]:
    one_frame: dict[str, Any] = options | {"number_of_frames": 1}
    return get_decoder(syntax).as_array(
        encapsulate([compressed]), index=0, decoding_plugin=_PLUGINS[syntax], **one_frame
    )[0]
