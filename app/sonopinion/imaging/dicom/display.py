"""Stored samples as a viewer shows them: through the palette, at 8 bits, with black for no echo."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset
from pydicom.multival import MultiValue
from pydicom.pixels.processing import apply_color_lut
from pydicom.uid import UID

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.dicom.isolation import isolated
from sonopinion.imaging.frame import Pixels
from sonopinion.imaging.tones import to_eight_bits

_GREY = ("MONOCHROME1", "MONOCHROME2")
_COLOUR = ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_RCT", "YBR_ICT")
_PALETTE = "PALETTE COLOR"
_RGB = ("Red", "Green", "Blue")


def check_displayable(header: Dataset) -> None:
    form = header.PhotometricInterpretation
    if form not in (*_GREY, *_COLOUR, _PALETTE):
        raise InvalidInputError(f"its photometric interpretation ({form}) can't be read")
    if header.SamplesPerPixel != (3 if form in _COLOUR else 1):
        raise InvalidInputError(f"{form} can't have {header.SamplesPerPixel} samples a pixel")


def as_displayed(samples: NDArray[Any], header: Dataset) -> Pixels:
    form = header.PhotometricInterpretation
    if form == _PALETTE:
        first_mapped: int = header.RedPaletteColorLookupTableDescriptor[1]
        return _palette(header).take(samples.astype(np.int32) - first_mapped, axis=0, mode="clip")
    if form in _COLOUR:
        return _scaled(samples, header)
    grey = _windowed(samples, header) if _has_window(header) else _scaled(samples, header)
    inverted = form == "MONOCHROME1" or header.get("PresentationLUTShape") == "INVERSE"
    return 255 - grey if inverted else grey


def _scaled(samples: NDArray[Any], header: Dataset) -> Pixels:
    bits = header.BitsStored
    if samples.min() < 0:
        return to_eight_bits(samples.astype(np.int32) + 2 ** (bits - 1), bits)
    # Converters state 16 bits whatever the source had.
    return to_eight_bits(samples, None if bits == 16 else bits)


def _has_window(header: Dataset) -> bool:
    """At 8 bits the scanner has already mapped echoes to greys; a window is a viewer's taste."""
    stated = all(header.get(keyword) is not None for keyword in ("WindowCenter", "WindowWidth"))
    return header.BitsStored > 8 and stated and _first(header.WindowWidth) > 1


def _windowed(samples: NDArray[Any], header: Dataset) -> Pixels:
    slope, intercept = header.get("RescaleSlope") or 1, header.get("RescaleIntercept") or 0
    values = samples * float(slope) + float(intercept)
    width = _first(header.WindowWidth)
    black = _first(header.WindowCenter) - width / 2
    return np.asarray(((values - black) * 256 / width).clip(0, 255), np.uint8)


def _first(value: Any) -> float:
    return float(value[0] if isinstance(value, MultiValue) else value)


def _palette(header: Dataset) -> Pixels:
    """Entries × RGB."""
    count, _, depth = header.RedPaletteColorLookupTableDescriptor
    count = count or 2**16
    if "RedPaletteColorLookupTableData" in header:
        channels = [
            _channel(header[f"{colour}PaletteColorLookupTableData"].value, count, header)
            for colour in _RGB
        ]
        entries = np.stack(channels, axis=1)
    else:
        # A few bytes of segments can describe a table that fills the memory.
        segments = [
            header[f"Segmented{colour}PaletteColorLookupTableData"].value for colour in _RGB
        ]
        entries = isolated(_expand, segments, count, depth, header.file_meta.TransferSyntaxUID)
    # The stated depth is unreliable: 8-bit entries are often stored in 16-bit words.
    return to_eight_bits(entries, 8 if entries.max() < 256 else 16)


def _channel(data: bytes, count: int, header: Dataset) -> NDArray[Any]:
    little_endian = header.file_meta.TransferSyntaxUID.is_little_endian
    words = np.frombuffer(data, "<u2" if little_endian else ">u2")
    entries = words if len(words) >= count else words.astype("<u2").view(np.uint8)
    if len(entries) < count:
        raise InvalidInputError(f"its palette has fewer than the {count} entries that it states")
    return entries[:count]


def _expand(segments: list[bytes], count: int, depth: int, syntax: UID) -> NDArray[Any]:
    tables = Dataset()
    tables.file_meta = FileMetaDataset()
    tables.file_meta.TransferSyntaxUID = syntax
    tables.RedPaletteColorLookupTableDescriptor = [count % 2**16, 0, depth]
    for colour, data in zip(_RGB, segments, strict=True):
        setattr(tables, f"Segmented{colour}PaletteColorLookupTableData", data)
    return apply_color_lut(np.arange(count), tables)
