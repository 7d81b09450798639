"""What a report says. The PDF and the plain text differ only in how they set it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sonopinion.cases.tables import Case, Lesion, Opinion, Plane, Reading
from sonopinion.database import now

TITLE = "Breast ultrasound: second opinion"
CAVEAT = (
    "Sonopinion is research software, not a cleared medical device. Its opinion covers only the "
    "marked masses on B-mode images, and does not replace a radiologist’s assessment."
)

_CONTROLS_TO_SPACES = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")

Facts = list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    headline: str
    facts: Facts


@dataclass(frozen=True, slots=True)
class Finding:
    heading: str
    readings: list[Section]
    opinion: Section
    outcome: Section | None

    @property
    def sections(self) -> list[Section]:
        return [*self.readings, self.opinion, *filter(None, [self.outcome])]


@dataclass(frozen=True, slots=True)
class Report:
    case_id: str
    issued: str
    warnings: list[str]
    patient: Facts
    findings: list[Finding]


def compose(case: Case, lesions: Sequence[Lesion]) -> Report:
    patient = _known(
        ("Patient", case.patient_name),
        ("Patient ID", case.patient_id or "not given"),
        ("Issuer", case.issuer),
        ("Accession", case.accession),
        ("Examined", f"{case.study_date:%d %b %Y}" if case.study_date else None),
    )
    findings = [_finding(lesion) for lesion in lesions]
    return Report(case.id, _moment(now()), _warnings(case, lesions), patient, findings)


def _warnings(case: Case, lesions: Sequence[Lesion]) -> list[str]:
    warnings = []
    if case.voided_at is not None:
        warnings.append("VOIDED: this case was withdrawn from the record. Do not use this report.")
    if case.simulated:
        warnings.append("SIMULATED: these images show no patient.")
    if not all(any(reading.signed for reading in lesion.readings) for lesion in lesions):
        warnings.append("PRELIMINARY: not every lesion has a radiologist's signed assessment.")
    if len(lesions) < len(case.active_lesions):
        warnings.append(f"This covers one of the case's {len(case.active_lesions)} lesions.")
    return warnings


def place(lesion: Lesion) -> str:
    return _listed(
        lesion.side and f"{lesion.side} breast",
        f"{lesion.clock} o’clock" if lesion.clock else None,
        None if lesion.distance_cm is None else f"{lesion.distance_cm:g} cm from the nipple",
        None if lesion.kind == "mass" else lesion.kind.replace("-", " "),
    )


def _finding(lesion: Lesion) -> Finding:
    standing = {reading.reader_id: reading for reading in lesion.readings if reading.signed}
    readings = [_reading(reading, lesion) for reading in standing.values()]
    return Finding(
        heading=": ".join(filter(None, [f"Lesion {lesion.number}", place(lesion)])),
        readings=readings or [Section("Radiologist’s assessment", "Not signed yet", [])],
        opinion=_opinion(lesion.opinion),
        outcome=_outcome(lesion),
    )


def _reading(reading: Reading, lesion: Lesion) -> Section:
    unaided = [
        each.birads
        for each in lesion.readings
        if each.unaided and each.reader_id == reading.reader_id
    ]
    before = f"BI-RADS {unaided[-1]} before seeing the opinion" if unaided else None
    if reading.unaided:
        before = "Signed without seeing the opinion"
    outdated = reading.opinion_id != lesion.opinion.id
    facts = _known(
        ("Signed by", reading.reader),
        ("Signed", _moment(reading.created_at)),
        ("Unaided", before),
        ("Descriptors", _described(reading.descriptors.items())),
        ("Reason", reading.reason),
        ("Comment", reading.comment),
        ("Note", "The opinion was made again after this was signed" if outdated else None),
    )
    return Section("Radiologist’s assessment", f"BI-RADS {reading.birads}", facts)


def _opinion(opinion: Opinion) -> Section:
    title = "Software’s opinion"
    made = [("Made", _moment(opinion.created_at)), ("Bundle", opinion.bundle)]
    if opinion.probability is None:
        return Section(title, "No opinion given", _known(("Why", opinion.reason), *made))
    caution = "The models or planes disagree: give it less weight"
    suggested = ((each["name"], each["value"]) for each in opinion.descriptors)
    facts = _known(
        ("Malignancy", f"{percent(opinion.probability)} likelihood"),
        ("Uncertain", caution if opinion.uncertain else None),
        *((f"Image {plane.image.position + 1}", size(plane)) for plane in opinion.planes),
        ("Suggests", _described(suggested)),
        *made,
    )
    return Section(title, f"BI-RADS {opinion.category}, {opinion.call}", facts)


def size(plane: Plane) -> str | None:
    outline = plane.outline
    if outline is None:
        return None
    if outline["diameter_mm"] is None:
        length = f"{outline['diameter_px']:.0f} pixels (no scale)"
    else:
        length = f"{outline['diameter_mm']:.1f} mm"
    shape = f"depth/width {outline['depth_to_width']:.2f}, {outline['orientation']}"
    return f"{length}, {shape}"


def _outcome(lesion: Lesion) -> Section | None:
    outcome = lesion.outcome
    if outcome is None:
        return None
    headline = _listed(outcome.result.capitalize(), outcome.basis and f"by {outcome.basis}")
    return Section("Outcome", headline, _known(("Diagnosis", outcome.diagnosis)))


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    if probability < 0.001:
        return "<0.1%"
    if probability > 0.99:
        return ">99%"
    return f"{probability:.1%}" if probability < 0.0995 else f"{probability:.0%}"


def _described(descriptors: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in descriptors if value)


def _moment(time: datetime) -> str:
    return f"{time.astimezone():%d %b %Y, %H:%M %Z}"


def _listed(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))


def _known(*facts: tuple[str, str | None]) -> Facts:
    return [(term, printable(value)) for term, value in facts if value]


def printable(text: str) -> str:
    """With one kind of line break, and without the control characters that act on a printer."""
    lines = (line.translate(_CONTROLS_TO_SPACES) for line in text.splitlines())
    return "\n".join(lines)
