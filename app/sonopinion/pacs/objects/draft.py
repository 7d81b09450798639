"""Everything that a result's objects are written from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydicom import Dataset, uid

from sonopinion import __version__
from sonopinion.cases.report.content import percent
from sonopinion.cases.tables import Lesion, Opinion, Plane, Reading
from sonopinion.imaging.frame import Frame
from sonopinion.pacs.identity import MANUFACTURER, derived_uid, tracking_uid
from sonopinion.pacs.tables import ObjectKind, Result

_SERIES: dict[ObjectKind, tuple[int, str]] = {
    "capture": (9001, "picture"),
    "report": (9002, "report"),
    "presentation-state": (9003, "box"),
}


@dataclass(frozen=True, slots=True)
class View:
    plane: Plane
    source: Dataset
    frame: Frame

    @property
    def frame_number(self) -> int | None:
        """As DICOM counts frames, which only a multi-frame image has."""
        is_multiframe = "Multi-frame" in uid.UID(self.source.SOPClassUID).name
        return self.plane.frame + 1 if is_multiframe else None

    @property
    def corners(self) -> list[tuple[int, int]]:
        """The box as a closed line."""
        box = self.plane.box
        top_left, bottom_right = (box.x, box.y), (box.right, box.bottom)
        return [top_left, (box.right, box.y), bottom_right, (box.x, box.bottom), top_left]


@dataclass(frozen=True, slots=True)
class Draft:
    result: Result
    earlier: list[Result]
    """The results that this one replaces, newest first."""
    lesion: Lesion
    opinion: Opinion
    readings: list[Reading]
    """Each signer's latest."""
    views: list[View]

    @property
    def source(self) -> Dataset:
        """The image whose study the result joins."""
        return self.views[0].source

    @property
    def name(self) -> str:
        return f"Lesion {self.lesion.number}"

    @property
    def tracking_uid(self) -> str:
        kept = tracking_uid(self.lesion.id, self.lesion.tracking_uid)
        return kept if uid.UID(kept).is_valid else derived_uid(kept)

    @property
    def headline(self) -> str:
        opinion = self.opinion
        if opinion.probability is None:
            return "No opinion given"
        doubt = ", uncertain" if opinion.uncertain else ""
        return (
            f"{percent(opinion.probability)} likely malignant, "
            f"BI-RADS {opinion.category}, {opinion.call}{doubt}"
        )

    @property
    def standing(self) -> str:
        state = "" if self.readings else "UNVERIFIED. "
        replaces = f", replaces result {self.earlier[0].number}" if self.earlier else ""
        return f"{state}Result {self.result.number}{replaces}"

    def identification(self, kind: ObjectKind, number: int = 1) -> dict[str, Any]:
        """What highdicom's constructors take to place a new object in a new series."""
        series_number, noun = _SERIES[kind]
        state = "" if self.readings else " UNVERIFIED"
        title = f"{MANUFACTURER} {noun}, {self.name.lower()}, result {self.result.number}{state}"
        return {
            "series_instance_uid": series_uid(self.result, kind),
            "series_number": series_number,
            "series_description": title,
            "sop_instance_uid": instance_uid(self.result, kind, number),
            "instance_number": number,
            "manufacturer": MANUFACTURER,
            "manufacturer_model_name": MANUFACTURER,
            "software_versions": __version__,
            "specific_character_set": "ISO_IR 192",
            "transfer_syntax_uid": uid.ExplicitVRLittleEndian,
        }


def series_uid(result: Result, kind: ObjectKind) -> str:
    return derived_uid(result.id, kind)


def instance_uid(result: Result, kind: ObjectKind, number: int = 1) -> str:
    return derived_uid(result.id, kind, number)


def dicom_time(moment: datetime) -> str:
    """In local time, as the objects' other times are."""
    return f"{moment.astimezone():%Y%m%d%H%M%S}"
