"""The clinical record as a table with a row for each lesion, from which the audit can be redone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import case, insert, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.audit.figures import Period
from sonopinion.cases.audit.record import (
    DAY,
    PATIENT,
    AnyRow,
    Record,
    from_clinical_lesions,
    load_record_of,
)
from sonopinion.cases.tables import Access, Case, Lesion, Opinion, Outcome, Reading
from sonopinion.database import Database
from sonopinion.stats.readers import BIRADS_SCORES, method_one
from sonopinion.tables.writing import csv_lines

_BATCH = 1000
_CATEGORIES = {score: category for category, score in BIRADS_SCORES.items()}
_YES_OR_NO = {True: "yes", False: "no"}

_STORED: dict[str, Any] = {
    "lesion": Lesion.id,
    "case": Case.id,
    "lesion_number": Lesion.number,
    "date": DAY,
    "patient": PATIENT,
    "patient_id": Case.patient_id,
    "issuer": Case.issuer,
    "accession": Case.accession,
    "scanner": Case.scanner,
    "kind": Lesion.kind,
    "side": Lesion.side,
    "clock": Lesion.clock,
    "distance_cm": Lesion.distance_cm,
    "bundle": Opinion.bundle,
    "status": Opinion.status,
    "reason": Opinion.reason,
    "probability": Opinion.probability,
    "category": Opinion.category,
    "call": Opinion.call,
    "suspicious": case(_YES_OR_NO, value=Opinion.call == "suspicious"),
    "uncertain": case(_YES_OR_NO, value=Opinion.uncertain),
    "result": Outcome.result,
    "diagnosis": Outcome.diagnosis,
    "basis": Outcome.basis,
}
_OF_READINGS = ("birads", "readings", "comments")
_OF_EACH_READER = ("birads_unaided", "birads_method_one", "birads_method_two", "birads_signed")


def export_lesions(database: Database, *, by: Caller, period: Period) -> Iterator[str]:
    """CSV in pieces. Each case's export is in the access log before its rows leave."""
    order = (Case.created_at, Case.id, Lesion.number)
    with database.read() as session:
        query = from_clinical_lesions(Lesion.id).where(*period.conditions()).order_by(*order)
        lesion_ids = session.scalars(query).all()
        readers = sorted(session.scalars(select(Reading.reader).distinct()), key=str.casefold)
    of_readers = [f"{kind} {reader}" for reader in readers for kind in _OF_EACH_READER]
    columns = [*_STORED, *_OF_READINGS, *of_readers]

    def pieces() -> Iterator[str]:
        yield from csv_lines(columns, [])
        logged: set[str] = set()
        for start in range(0, len(lesion_ids), _BATCH):
            rows = _rows(database, lesion_ids[start : start + _BATCH])
            cases = {row["case"] for row in rows}
            _log(database, by, cases - logged)
            logged = cases
            _, *lines = csv_lines(columns, (list(map(row.get, columns)) for row in rows))
            yield "".join(lines)

    return pieces()


def _rows(database: Database, lesion_ids: Sequence[str]) -> list[dict[str, Any]]:
    query = from_clinical_lesions(*_STORED.values()).where(Lesion.id.in_(lesion_ids))
    with database.read() as session:
        stored = {row[0]: dict(zip(_STORED, row, strict=True)) for row in session.execute(query)}
        readings = _readings(session, lesion_ids)
    calls = _audited_calls(load_record_of(database, lesion_ids))
    return [
        stored[lesion] | _history(readings[lesion]) | calls[lesion]
        for lesion in lesion_ids
        if lesion in stored  # unless it was voided or erased meanwhile
    ]


def _readings(session: Session, lesion_ids: Sequence[str]) -> dict[str, list[AnyRow]]:
    query = select(Reading.__table__).where(Reading.lesion_id.in_(lesion_ids))
    readings = defaultdict(list)
    for reading in session.execute(query.order_by(Reading.created_at)):
        readings[reading.lesion_id].append(reading)
    return readings


def _history(readings: list[AnyRow]) -> dict[str, str | None]:
    signed = [reading.birads for reading in readings if reading.signed]
    comments = (
        f"{reading.reader}: {remark}"
        for reading in readings
        for remark in filter(None, [reading.reason, reading.comment])
    )
    return {
        "birads": signed[-1] if signed else None,
        "readings": " | ".join(map(_described, readings)),
        "comments": " | ".join(comments),
    }


def _described(reading: AnyRow) -> str:
    manner = ("unaided" if reading.unaided else "aided") + (", signed" if reading.signed else "")
    return f"{reading.reader}: {reading.birads} ({manner})"


def _audited_calls(record: Record) -> dict[str, dict[str, str | None]]:
    readings = record.readings
    lesions = record.lesions.where(readings.lesion)
    stepped = method_one(readings.unaided, lesions.probability)
    calls: dict[str, dict[str, str | None]] = defaultdict(dict)
    each = zip(readings.unaided, stepped, readings.aided, readings.signed, strict=True)
    for lesion, reader, scores in zip(lesions.id, readings.reader, each, strict=True):
        unaided, one, two, signed = map(_CATEGORIES.get, scores)
        for kind, call in zip(
            _OF_EACH_READER, (unaided, unaided and one, two, signed), strict=True
        ):
            calls[lesion][f"{kind} {reader}"] = call
    return calls


def _log(database: Database, by: Caller, case_ids: set[str]) -> None:
    line = {"user_name": by.name, "action": "exported", "detail": "table of lesions"}
    if case_ids:
        with database.write() as session:
            session.execute(insert(Access), [line | {"case_id": each} for each in case_ids])
