"""A DICOM image or cine loop, decoded a frame at a time."""

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.dicom.display import as_displayed, check_displayable
from sonopinion.imaging.dicom.facts import calibrated_regions, study_facts, text
from sonopinion.imaging.dicom.parsing import find_pixel_data, open_dataset
from sonopinion.imaging.dicom.samples import check_decodable, read_samples
from sonopinion.imaging.frame import Frame
from sonopinion.imaging.image_file import ImageFile, Source
from sonopinion.imaging.limits import check_dimensions
from sonopinion.imaging.tones import to_frame

_NEEDED = (
    "Rows",
    "Columns",
    "SamplesPerPixel",
    "PhotometricInterpretation",
    "BitsAllocated",
    "BitsStored",
)


class DicomFile(ImageFile):
    media_type = "application/dicom"

    def __init__(self, source: Source, name: str) -> None:
        super().__init__(source, name)
        with open_dataset(source) as (header, stream):
            self._pixel_data = find_pixel_data(header, stream)
        if absent := [keyword for keyword in _NEEDED if text(header, keyword) is None]:
            raise InvalidInputError(f"its header lacks {', '.join(absent)}")
        self.width, self.height = int(header.Columns), int(header.Rows)
        self.frame_count = int(header.get("NumberOfFrames") or 1)
        if min(self.width, self.height, self.frame_count) < 1:
            raise InvalidInputError("it states that it has no rows, columns or frames")
        check_dimensions(self.width, self.height, self.frame_count)
        check_displayable(header)
        check_decodable(header, self._pixel_data, self.frame_count)
        self.study = study_facts(header)
        self.regions = calibrated_regions(header)

    def _decode(self, index: int) -> Frame:
        with open_dataset(self.source) as (header, stream):
            samples = read_samples(header, stream, self._pixel_data, index)
        return to_frame(as_displayed(samples, header), text(header, "Modality"))
