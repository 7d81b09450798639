"""The TID 1500 measurement report: one group for each plane, the first holding the opinion."""

import re
from collections.abc import Iterator

import numpy as np
from highdicom import sr
from highdicom.coding_schemes import CodingSchemeIdentificationItem
from pydicom import Dataset, uid
from pydicom.sr.coding import Code

from sonopinion import __version__
from sonopinion.cases.report.content import CAVEAT, printable
from sonopinion.cases.tables import Reading
from sonopinion.pacs.identity import MANUFACTURER, derived_uid
from sonopinion.pacs.objects import codes
from sonopinion.pacs.objects.draft import Draft, View, dicom_time, instance_uid, series_uid
from sonopinion.pacs.tables import Result


def structured_report(draft: Draft) -> Dataset:
    groups = [_group(draft, view) for view in draft.views]
    groups[0][0].ContentSequence.extend(list(_statements(draft)))
    device = sr.DeviceObserverIdentifyingAttributes(derived_uid("device"), name=MANUFACTURER)
    observer = sr.ObserverContext(sr.CodedConcept.from_code(codes.DEVICE), device)
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=observer),
        codes.BREAST_ULTRASOUND,
        groups,
    )
    signature = draft.result.reading
    report = sr.ComprehensiveSR(
        evidence=list({view.source.SOPInstanceUID: view.source for view in draft.views}.values()),
        content=content[0],
        is_complete=True,
        is_final=signature is not None,
        is_verified=signature is not None,
        verifying_observer_name=_person_name(signature) if signature else None,
        verifying_organization=draft.source.get("InstitutionName", "Not stated"),
        previous_versions=[_report_of(result, draft) for result in draft.earlier] or None,
        coding_schemes=[CodingSchemeIdentificationItem(codes.PRIVATE_SCHEME, MANUFACTURER)],
        **draft.identification("report"),
    )
    if signature:
        report.VerifyingObserverSequence[0].VerificationDateTime = dicom_time(signature.created_at)
    return report


def _group(draft: Draft, view: View) -> sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    image = sr.SourceImageForRegion(
        view.source.SOPClassUID,
        view.source.SOPInstanceUID,
        [view.frame_number] if view.frame_number else None,
    )
    side = draft.lesion.side
    return sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(draft.tracking_uid, draft.name),
        referenced_region=sr.ImageRegion("POLYLINE", np.array(view.corners, float), image),
        finding_type=codes.LESION,
        finding_sites=[sr.FindingSite(codes.BREAST, codes.SIDES[side] if side else None)],
        algorithm_id=sr.AlgorithmIdentification(
            MANUFACTURER, __version__, parameters=[f"Bundle {draft.opinion.bundle}"]
        ),
        measurements=list(_measurements(draft, view)) or None,
    )


def _measurements(draft: Draft, view: View) -> Iterator[sr.Measurement]:
    probability = draft.opinion.probability
    if probability is not None and view is draft.views[0]:
        # Rounding must not make it certain either way.
        share = min(max(round(100 * probability, 2), 0.01), 99.99)
        yield sr.Measurement(codes.PROBABILITY_OF_CANCER, share, codes.PERCENT)
    if outline := view.plane.outline:
        if outline["diameter_mm"] is None:
            yield sr.Measurement(codes.LONG_AXIS, round(outline["diameter_px"]), codes.PIXELS)
        else:
            yield sr.Measurement(
                codes.LONG_AXIS, round(outline["diameter_mm"], 1), codes.MILLIMETRE
            )


def _statements(draft: Draft) -> Iterator[sr.ContentItem]:
    opinion = draft.opinion
    if opinion.category is not None:
        category = codes.CATEGORIES[opinion.category]
        yield sr.CodeContentItem(codes.SUGGESTED_CATEGORY, category, "CONTAINS")
    yield _text(codes.OPINION, f"{draft.headline}. {opinion.reason or ''}")
    if draft.result.position:
        yield _text(codes.POSITION, draft.result.position)
    for reading in draft.readings:
        yield from _assessment(reading)
    yield _text(codes.COMMENT, f"{draft.standing}. {CAVEAT}")


def _assessment(reading: Reading) -> Iterator[sr.ContentItem]:
    category = codes.CATEGORIES[reading.birads]
    items: list[sr.ContentItem] = [
        sr.CodeContentItem(codes.ASSESSMENT_CATEGORY, category, "CONTAINS")
    ]
    if words := printable(f"{reading.reason}\n{reading.comment}").strip():
        items.append(_text(codes.COMMENT, words))
    for item in items:
        signer = sr.PnameContentItem(
            codes.PERSON_OBSERVER_NAME, _person_name(reading), "HAS OBS CONTEXT"
        )
        item.ContentSequence = sr.ContentSequence([signer])
        item.add_new("ObservationDateTime", "DT", dicom_time(reading.created_at))
        yield item


def _text(name: Code, words: str) -> sr.TextContentItem:
    return sr.TextContentItem(name, words.strip().replace("\n", "\r\n"), "CONTAINS")


def _person_name(reading: Reading) -> str:
    """A user's name, whole, as the family name. The characters removed are DICOM's separators."""
    name = re.sub(r"[\\^=\s]+", " ", printable(reading.reader))
    return name.encode()[:63].decode(errors="ignore") + "^"


def _report_of(result: Result, draft: Draft) -> Dataset:
    reference = Dataset()
    reference.StudyInstanceUID = draft.source.StudyInstanceUID
    reference.SeriesInstanceUID = series_uid(result, "report")
    reference.SOPClassUID = uid.ComprehensiveSRStorage
    reference.SOPInstanceUID = instance_uid(result, "report")
    return reference
