"""What a DICOM header says about the patient, the study and the scale."""

import math
from datetime import date
from typing import Any

from pydicom import Dataset
from pydicom.multival import MultiValue

from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Spacing
from sonopinion.imaging.image_file import StudyFacts
from sonopinion.imaging.scale import Region

_TWO_DIMENSIONAL = 1
_CENTIMETRES = 3
_SIDES = {"L": "left", "R": "right"}


def study_facts(header: Dataset) -> StudyFacts:
    scanner = filter(None, [text(header, "Manufacturer"), text(header, "ManufacturerModelName")])
    return StudyFacts(
        patient_id=text(header, "PatientID"),
        issuer=text(header, "IssuerOfPatientID"),
        patient_name=_display_name(text(header, "PatientName") or ""),
        birth_date=_date(header, "PatientBirthDate"),
        accession=text(header, "AccessionNumber"),
        study_uid=text(header, "StudyInstanceUID"),
        study_date=_date(header, "StudyDate"),
        series_uid=text(header, "SeriesInstanceUID"),
        series_number=_integer(header, "SeriesNumber"),
        instance_uid=text(header, "SOPInstanceUID"),
        instance_number=_integer(header, "InstanceNumber"),
        sop_class_uid=text(header, "SOPClassUID"),
        modality=text(header, "Modality"),
        scanner=" ".join(scanner) or None,
        side=_SIDES.get(text(header, "ImageLaterality") or text(header, "Laterality") or ""),
    )


def calibrated_regions(header: Dataset) -> tuple[Region, ...]:
    regions = tuple(filter(None, map(_region, header.get("SequenceOfUltrasoundRegions") or ())))
    # Regions well outside the picture show that it was resized after they were recorded.
    fit = all(
        region.box.right <= header.Columns * 1.02 + 1
        and region.box.bottom <= header.Rows * 1.02 + 1
        for region in regions
    )
    return regions if fit else ()


def text(dataset: Dataset, keyword: str) -> str | None:
    value = dataset.get(keyword)
    if isinstance(value, MultiValue):
        value = "\\".join(map(str, value))
    return None if value is None else str(value).replace("\0", "").strip() or None


def _region(item: Dataset) -> Region | None:
    units = (item.get("PhysicalUnitsXDirection"), item.get("PhysicalUnitsYDirection"))
    spatial_format = item.get("RegionSpatialFormat", _TWO_DIMENSIONAL)
    if spatial_format != _TWO_DIMENSIONAL or units != (_CENTIMETRES, _CENTIMETRES):
        return None
    corners = [
        item.get(f"RegionLocation{corner}") for corner in ("MinX0", "MinY0", "MaxX1", "MaxY1")
    ]
    deltas = [item.get("PhysicalDeltaX"), item.get("PhysicalDeltaY")]
    if not all(map(_is_finite, corners + deltas)) or 0 in deltas:
        return None
    left, top, right, bottom = corners
    if right < left or bottom < top:
        return None
    across, down = (abs(delta) * 10 for delta in deltas)
    return Region(Box(left, top, right - left + 1, bottom - top + 1), Spacing(across, down))


def _is_finite(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _display_name(name: str) -> str | None:
    """A name may be spelt up to three ways: in letters, in ideographs and by sound."""
    spellings = []
    for spelling in name.split("="):
        family, *others = (part.strip() for part in spelling.split("^"))
        given = " ".join(filter(None, others[:2]))
        spellings.append(", ".join(filter(None, [family, given])))
    return " / ".join(filter(None, spellings)) or None


def _date(header: Dataset, keyword: str) -> date | None:
    try:
        return date.fromisoformat((text(header, keyword) or "").replace(".", ""))
    except ValueError:
        return None


def _integer(header: Dataset, keyword: str) -> int | None:
    try:
        return int(text(header, keyword) or "")
    except ValueError:
        return None
