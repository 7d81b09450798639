"""A source image's header, reduced to what a result refers to or inherits."""

from pydicom import Dataset, config
from pydicom.datadict import dictionary_VR
from pydicom.valuerep import DA, TM, validate_value

from sonopinion.errors import ConflictError
from sonopinion.imaging.dicom.facts import text

_IDENTIFYING = ("StudyInstanceUID", "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID")
# A PACS files by these, so they are copied as they are, even if they break the standard.
_VERBATIM = ("PatientID", "PatientName", "AccessionNumber")
_EMPTY_IF_INVALID = (
    "PatientBirthDate",
    "PatientSex",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "ReferringPhysicianName",
)
_OPTIONAL = ("IssuerOfPatientID", "StudyDescription", "InstitutionName")
_PICTURE = ("Rows", "Columns", "SamplesPerPixel", "PhotometricInterpretation", "BitsStored")
_DISPLAY = ("NumberOfFrames", "WindowCenter", "WindowWidth", "RescaleSlope", "RescaleIntercept")


def source_of(header: Dataset) -> Dataset:
    """Text is decoded here, so that results can be written in UTF-8 whatever the source used."""
    source = Dataset()
    source.SpecificCharacterSet = "ISO_IR 192"
    for keyword in _IDENTIFYING:
        if not (value := text(header, keyword)):
            raise ConflictError(f"an image has no {keyword}, so no result can refer to it")
        setattr(source, keyword, value)
    for keyword in _VERBATIM:
        setattr(source, keyword, text(header, keyword) or "")
    for keyword in _EMPTY_IF_INVALID:
        setattr(source, keyword, _valid(header, keyword) or "")
    for keyword in _OPTIONAL:
        if value := text(header, keyword):
            setattr(source, keyword, value)
    for keyword in (*_PICTURE, *_DISPLAY):
        if text(header, keyword):
            source.add(header[keyword])
    return source


def _valid(header: Dataset, keyword: str) -> str | None:
    value, vr = text(header, keyword), dictionary_VR(keyword)
    if value is None or (keyword == "PatientSex" and value not in ("F", "M", "O")):
        return None
    try:
        validate_value(vr, value, config.RAISE)
        if vr in ("DA", "TM"):
            (DA if vr == "DA" else TM)(value)
    except ValueError:
        return None
    return value
