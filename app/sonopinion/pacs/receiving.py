"""One DICOM object from a PACS, however it travelled."""

from pathlib import Path

from pydicom import Dataset, uid

from sonopinion.cases.intake import Upload, receive_image
from sonopinion.cases.service import Service
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.dicom.facts import text
from sonopinion.imaging.dicom.parsing import read_header
from sonopinion.imaging.image_file import naming
from sonopinion.pacs.identity import MANUFACTURER, PACS
from sonopinion.pacs.markings import MARKING_CLASSES, keep_marking, restart_quiet_time

_RETIRED_ULTRASOUND = ("1.2.840.10008.5.1.4.1.1.3", "1.2.840.10008.5.1.4.1.1.6")
IMAGE_CLASSES = (
    uid.UltrasoundImageStorage,
    uid.UltrasoundMultiFrameImageStorage,
    *_RETIRED_ULTRASOUND,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
)


def receive(service: Service, path: Path) -> None:
    """On return, whatever the object adds to the record is safely stored."""
    with naming("DICOM object"):
        header = read_header(path)
        sop_class, study_uid = header.get("SOPClassUID"), text(header, "StudyInstanceUID")
        if study_uid is None or text(header, "SOPInstanceUID") is None:
            raise InvalidInputError("it has no study UID or no instance UID")
        name = _name(header)
        is_our_result = text(header, "Manufacturer") == MANUFACTURER
    if is_our_result:
        return
    if sop_class in MARKING_CLASSES:
        keep_marking(service, header, name)
    elif sop_class in IMAGE_CLASSES:
        receive_image(service, by=PACS, upload=Upload(name, path))
        restart_quiet_time(service, study_uid)


def _name(header: Dataset) -> str:
    series, instance = text(header, "SeriesNumber"), text(header, "InstanceNumber")
    return f"Series {series or '?'}, image {instance or '?'}"
