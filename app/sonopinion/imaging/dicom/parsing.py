"""A DICOM file's attributes and the place of its pixel data, without loading the pixels."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from pydicom import Dataset, FileMetaDataset, dcmread, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import parse_fragments
from pydicom.filereader import read_dataset, read_preamble

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.image_file import NotAnImageError, Source, open_source
from sonopinion.imaging.limits import check_bytes

_PIXEL_DATA = (0x7FE0, 0x0010)
_UNDEFINED_LENGTH = 0xFFFFFFFF
_END_OF_FRAGMENTS = b"\xfe\xff\xdd\xe0"
_CHUNK = 2**20
# Scanners keep raw echo data, as large as the loop itself, in private attributes.
_LARGEST_ATTRIBUTE = 4 * 2**20


@dataclass(frozen=True, slots=True)
class PixelData:
    offset: int
    length: int | None
    """None where frames are compressed into fragments."""
    vr: str | None


@contextmanager
def open_dataset(source: Source) -> Iterator[tuple[Dataset, BinaryIO]]:
    """The attributes before the pixel data, and a stream that stands at the pixel data."""
    with ExitStack() as stack:
        stream = stack.enter_context(open_source(source))
        read_preamble(stream, force=True)
        meta = read_dataset(stream, False, True, stop_when=lambda tag, *_: tag.group != 2)
        if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
            # pydicom would inflate all of it in memory, however large it grew.
            inflated = cast(BinaryIO, stack.enter_context(SpooledTemporaryFile(32 * _CHUNK)))
            _inflate(stream, inflated)
            stream = inflated
            header = read_dataset(
                stream,
                is_implicit_VR=False,
                is_little_endian=True,
                stop_when=lambda tag, *_: tag == _PIXEL_DATA,
                defer_size=_LARGEST_ATTRIBUTE,
            )
            header.file_meta = FileMetaDataset(meta)
            header.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        else:
            stream.seek(0)
            header = dcmread(stream, _LARGEST_ATTRIBUTE, stop_before_pixels=True, force=True)
            if not header.file_meta.get("TransferSyntaxUID"):
                header.file_meta.TransferSyntaxUID = _syntax_as_read(header)
        _drop_unread(header)
        yield header, stream


def read_header(source: Source) -> Dataset:
    with open_dataset(source) as (header, _):
        return header


def find_pixel_data(header: Dataset, stream: BinaryIO) -> PixelData:
    """Step over the pixel data's own header, and check that all of its value is there."""
    element_offset, start = stream.tell(), stream.read(12)
    # Some files state one encoding and use the other, so the element itself is asked.
    explicit = start[4:8] in (b"OB\0\0", b"OW\0\0", b"UN\0\0")
    byte_order = "<" if header.original_encoding[1] else ">"
    layout = struct.Struct(byte_order + ("HH2s2xL" if explicit else "HH0sL"))
    if len(start) < layout.size or layout.unpack_from(start)[:2] != _PIXEL_DATA:
        raise _no_pixels(header)
    *_, vr, length = layout.unpack_from(start)
    offset = stream.seek(element_offset + layout.size)
    if length == _UNDEFINED_LENGTH:
        complete = _fragments_are_complete(stream)
    else:
        complete = offset + length <= stream.seek(0, io.SEEK_END)
    if not complete:
        raise InvalidInputError("the file is cut short: part of its pixel data is missing")
    return PixelData(offset, None if length == _UNDEFINED_LENGTH else length, vr.decode() or None)


def _fragments_are_complete(stream: BinaryIO) -> bool:
    _, offsets = parse_fragments(stream)
    if not offsets:
        return False
    stream.seek(offsets[-1] + 4)
    stream.seek(int.from_bytes(stream.read(4), "little"), io.SEEK_CUR)
    return stream.read(4) == _END_OF_FRAGMENTS


def _no_pixels(header: Dataset) -> InvalidInputError:
    sop_class = header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID")
    if sop_class and not sop_class.is_private and "Image" not in sop_class.name:
        return NotAnImageError(f"a DICOM object that is not an image ({sop_class.name})")
    if sop_class and sop_class.is_private and "Rows" not in header:
        return NotAnImageError("a maker's own DICOM object that is not an image")
    return InvalidInputError("the file is damaged or cut short: it has no pixel data")


def _inflate(deflated: BinaryIO, inflated: BinaryIO) -> None:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        chunk = inflater.unconsumed_tail or deflated.read(_CHUNK)
        if not inflated.write(inflater.decompress(chunk, _CHUNK)) and not chunk:
            raise InvalidInputError("the file is cut short")
        check_bytes(inflated.tell())
    inflated.seek(0)


def _syntax_as_read(header: Dataset) -> uid.UID:
    implicit, little_endian = header.original_encoding
    if implicit:
        return uid.ImplicitVRLittleEndian
    return uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian


def _drop_unread(header: Dataset) -> None:
    for tag, element in list(header.items()):
        if isinstance(element, RawDataElement) and element.value is None and element.length:
            del header[tag]
