"""The clinical record as columns. The audit, the export and recalibration all count from these."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import JSON, ColumnElement, Row, Select, Text, case, cast, exists, func, select

from sonopinion.cases.tables import Case, Lesion, Opinion, Outcome, Reading
from sonopinion.database import Database
from sonopinion.stats.columns import Codes, Flags, Floats, codes
from sonopinion.stats.readers import BIOPSY_THRESHOLD, BIRADS_SCORES

Texts = NDArray[np.object_]
Query = Select[*tuple[Any, ...]]
AnyRow = Row[*tuple[Any, ...]]

CLINICAL = (
    Case.origin.not_in(["sample", "study"])
    & Case.voided_at.is_(None)
    & Lesion.withdrawn_at.is_(None)
)
DAY = func.substr(func.coalesce(cast(Case.study_date, Text), cast(Case.created_at, Text)), 1, 10)
"""The examination's date as ISO text, or else the day on which the case arrived."""
PATIENT = case(
    (Case.patient_id.is_(None), Case.id),
    (Case.issuer == "", Case.patient_id),
    else_=Case.patient_id + "^^^" + Case.issuer,  # as HL7 writes an ID with its issuer
)

_CATEGORY = case(BIRADS_SCORES, value=Opinion.category)
_CATEGORY_SEEN = select(_CATEGORY).where(Opinion.id == Reading.opinion_id).scalar_subquery()
# A reader is shown a recorded outcome together with the opinion.
_KNEW_THE_OUTCOME = exists().where(
    Outcome.lesion_id == Reading.lesion_id,
    Outcome.result.in_(["benign", "malignant"]),
    Outcome.created_at < Reading.created_at,
    ~Reading.unaided | (Outcome.recorded_by == Reading.reader),
)


def from_clinical_lesions(*columns: Any) -> Query:
    """A query with a row for each lesion, beside its case, opinion and outcome."""
    return (
        select(*columns)
        .select_from(Lesion)
        .join(Case, Case.id == Lesion.case_id)
        .join(Opinion, (Opinion.lesion_id == Lesion.id) & Opinion.current)
        .outerjoin(Outcome, (Outcome.lesion_id == Lesion.id) & Outcome.current)
        .where(CLINICAL)
    )


_LESIONS = from_clinical_lesions(
    Lesion.id,
    PATIENT,
    func.substr(DAY, 1, 7),
    func.coalesce(Case.scanner, ""),
    Opinion.bundle,
    Opinion.score,
    Opinion.probability,
    _CATEGORY,
    Opinion.call,
    Outcome.result,
    Outcome.basis,
)
_READINGS = select(
    Reading.lesion_id,
    Reading.reader,
    case(BIRADS_SCORES, value=Reading.birads),
    Reading.unaided,
    Reading.signed,
    _KNEW_THE_OUTCOME,
    case((~Reading.unaided, _CATEGORY_SEEN)),
).order_by(Reading.created_at)


@dataclass(frozen=True, slots=True, eq=False)
class Columns:
    def where(self, chosen: Flags | Codes) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True, slots=True, eq=False)
class Lesions(Columns):
    """Numbers are NaN where the opinion was declined."""

    id: Texts
    patient: Codes
    month: Texts
    scanner: Texts
    bundle: Texts
    score: Floats
    probability: Floats
    category: Floats
    """As `BIRADS_SCORES`."""
    suspicious: Flags
    malignant: Flags
    confirmed: Flags
    """Found benign or malignant."""
    sampled: Flags
    """A biopsy or surgery gave a diagnosis, which may be high-risk."""

    def __len__(self) -> int:
        return len(self.id)

    @property
    def scored(self) -> Flags:
        return np.isfinite(self.probability)

    @property
    def ruled_out(self) -> Flags:
        """Called probably benign."""
        return self.category < BIOPSY_THRESHOLD

    @property
    def benign(self) -> Flags:
        return self.confirmed & ~self.malignant

    def judged(self) -> Self:
        """Those on which the model can be judged."""
        return self.where(self.scored & self.confirmed)

    def marking(self, rows: Codes) -> Flags:
        return np.bincount(rows, minlength=len(self)) > 0


@dataclass(frozen=True, slots=True, eq=False)
class Readings(Columns):
    """A row for each reader of each lesion: their last call of each kind, as `BIRADS_SCORES`.

    A call that wasn't made, or was 0 or 6, is NaN.
    """

    lesion: Codes
    """Its row in the lesions."""
    reader: Texts
    unaided: Floats
    """Only where the model gave an opinion to compare it with."""
    signed: Floats
    advised: Floats
    """The category of the opinion that the reader had seen when they signed."""

    @property
    def aided(self) -> Floats:
        """The second call of a reader who had committed to a first."""
        return np.where(np.isfinite(self.unaided + self.advised), self.signed, np.nan)


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    lesions: Lesions
    readings: Readings
    informed_readings: int
    """Left out because the reader could have known the outcome."""


def load_record(database: Database, *conditions: ColumnElement[bool]) -> Record:
    """Of the lesions that meet the conditions."""
    return _load(database, _LESIONS.where(*conditions), _READINGS)


def load_record_of(database: Database, lesion_ids: Sequence[str]) -> Record:
    return _load(
        database,
        _LESIONS.where(Lesion.id.in_(lesion_ids)),
        _READINGS.where(Reading.lesion_id.in_(lesion_ids)),
    )


def _load(database: Database, lesions: Query, readings: Query) -> Record:
    with ThreadPoolExecutor(1) as beside:  # the two queries take about as long as each other
        reading_columns = beside.submit(_columns, database, readings)
        found = _lesions(_columns(database, lesions))
        return _with_readings(found, reading_columns.result())


def _columns(database: Database, query: Query) -> list[Texts]:
    """Each column comes as one JSON array, which takes half the time of a Python row for each."""
    gather = func.json_group_array if database.is_sqlite else func.json_agg
    arrays = select(*(gather(column, type_=JSON) for column in query.subquery().columns))
    with database.read() as session:
        return [np.array(values or [], object) for values in session.execute(arrays).one()]


def _lesions(columns: list[Texts]) -> Lesions:
    ids, patient, month, scanner, bundle, score, probability, category, call, result, basis = (
        columns
    )
    confirmed = (result == "benign") | (result == "malignant")
    return Lesions(
        id=ids,
        patient=codes(patient.tolist()),
        month=month,
        scanner=scanner,
        bundle=bundle,
        score=score.astype(float),
        probability=probability.astype(float),
        category=category.astype(float),
        suspicious=call == "suspicious",
        malignant=result == "malignant",
        confirmed=confirmed,
        sampled=(confirmed | (result == "high-risk")) & (basis != "follow-up"),
    )


def _with_readings(lesions: Lesions, columns: list[Texts]) -> Record:
    """The columns have a row for every reading, oldest first."""
    ids, reader, birads, unaided, signed, informed, advised = columns
    places = dict(zip(lesions.id.tolist(), range(len(lesions)), strict=True))
    lesion = np.array([places.get(each, -1) for each in ids.tolist()], np.intp)
    informed = (lesion >= 0) & informed.astype(bool)
    counted = (lesion >= 0) & ~informed

    pair = codes(reader.tolist()) * len(lesions) + lesion
    pairs, first = np.unique(pair[counted], return_index=True)

    def last(values: Texts, *, among: Texts) -> Floats:
        newest_first = np.flatnonzero(counted & among.astype(bool))[::-1]
        made, newest = np.unique(pair[newest_first], return_index=True)
        column = np.full(len(pairs), np.nan)
        column[np.searchsorted(pairs, made)] = values[newest_first[newest]].astype(float)
        return column

    read = lesion[counted][first]
    readings = Readings(
        lesion=read,
        reader=reader[counted][first],
        unaided=np.where(lesions.scored[read], last(birads, among=unaided), np.nan),
        signed=last(birads, among=signed),
        advised=last(advised, among=signed),
    )
    return Record(lesions, readings, int(informed.sum()))
