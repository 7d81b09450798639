"""Finding a study in a PACS, and bringing it in as a job."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import jobs
from sonopinion.cases.access_log import log_access
from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.service import Service
from sonopinion.errors import ConflictError, InvalidInputError, NotFoundError
from sonopinion.pacs.connections import get_connection, list_connections
from sonopinion.pacs.identity import MANUFACTURER
from sonopinion.pacs.peers import peer_of
from sonopinion.pacs.studies import case_of_study
from sonopinion.pacs.tables import Connection, Pull

if TYPE_CHECKING:
    from pydicom import Dataset

PULL = "pacs.pull"

_STUDY_FIELDS = (
    "StudyInstanceUID",
    "AccessionNumber",
    "PatientID",
    "PatientName",
    "StudyDate",
    "StudyDescription",
    "ModalitiesInStudy",
)
_SERIES_FIELDS = ("SeriesInstanceUID", "Modality", "SeriesDescription")
_WANTED_MODALITIES = ("US", "OT", "PR", "SR", None)


@dataclass(frozen=True, slots=True)
class FoundStudy:
    study_uid: str
    accession: str | None
    patient_id: str | None
    patient_name: str | None
    study_date: date | None
    description: str | None
    modalities: list[str]


def sources(session: Session) -> list[Connection]:
    return list_connections(session, Connection.may_query.is_(True))


def find_studies(
    service: Service,
    *,
    by: Caller,
    source: str | None,
    accession: str | None,
    study_uid: str | None,
) -> list[FoundStudy]:
    if not (accession or study_uid):
        raise InvalidInputError("give an accession number or a study UID")
    if set(f"{accession}{study_uid}") & set("*?\\"):
        raise InvalidInputError("give the whole accession number or UID, without wildcards")
    with service.database.write() as session:
        connection = _source(session, source)
        log_access(session, by=by, action="queried", detail=connection.name)
    match = {"AccessionNumber": accession, "StudyInstanceUID": study_uid}
    given = {keyword: value for keyword, value in match.items() if value}
    found = map(_found_study, peer_of(connection).find_studies(given, _STUDY_FIELDS))
    # A PACS ignores a key that it can't match on, and then answers with everything.
    return [
        study
        for study in found
        if study.study_uid
        and (study_uid or study.study_uid) == study.study_uid
        and (not accession or accession.casefold() == (study.accession or "").casefold())
    ]


def start_pull(
    service: Service,
    *,
    by: Caller,
    source: str | None,
    accession: str | None,
    study_uid: str | None,
) -> Pull:
    found = find_studies(service, by=by, source=source, accession=accession, study_uid=study_uid)
    if not found:
        raise NotFoundError("the PACS has no such study")
    if len(found) > 1 and len({study.patient_id for study in found}) == 1:
        found = [study for study in found if "US" in study.modalities] or found
    if len(found) > 1:
        raise ConflictError(f"{len(found)} studies match; search for them and pull one by its UID")
    with service.database.write() as session:
        connection = _source(session, source)
        pull = Pull(connection_id=connection.id, study_uid=found[0].study_uid)
        session.add(pull)
        session.flush()
        jobs.enqueue(session, PULL, pull.id)
        log_access(session, by=by, action="pulled", detail=connection.name)
    return pull


def get_pull(session: Session, pull_id: str) -> Pull:
    pull = session.get(Pull, pull_id)
    if pull is None:
        raise NotFoundError("there is no such pull")
    return pull


def pull_study(service: Service, attempt: Attempt) -> None:
    """One object that is refused doesn't keep the others out."""
    from sonopinion.imaging.dicom.facts import text
    from sonopinion.pacs.receiving import receive

    with service.database.read() as session:
        study_uid = (pull := get_pull(session, attempt.subject)).study_uid
        peer = peer_of(get_connection(session, pull.connection_id))
    problems: list[str] = []

    def receive_or_note(path: Path) -> None:
        try:
            receive(service, path)
        except (InvalidInputError, ConflictError) as error:
            problems.append(str(error))

    for series in peer.find_series(study_uid, _SERIES_FIELDS):
        is_ours = (text(series, "SeriesDescription") or "").startswith(MANUFACTURER)
        if text(series, "Modality") in _WANTED_MODALITIES and not is_ours:
            try:
                peer.retrieve(study_uid, text(series, "SeriesInstanceUID") or "", receive_or_note)
            except (InvalidInputError, ConflictError) as error:
                problems.append(str(error))

    with service.database.write() as session:
        case = case_of_study(session, study_uid)
        get_pull(session, attempt.subject).case_id = case.id if case else None
    if problems:
        raise InvalidInputError("; ".join(list(dict.fromkeys(problems))[:5]))
    if case is None:
        raise InvalidInputError("no ultrasound image came with the study")


def _source(session: Session, source: str | None) -> Connection:
    """By id or name. It need not be named where there is only one."""
    matches = [each for each in sources(session) if source in (None, each.id, each.name)]
    if not matches:
        raise NotFoundError("there is no such PACS to query; an administrator can add one")
    if len(matches) > 1:
        raise InvalidInputError(f"name the source: {', '.join(each.name for each in matches)}")
    return matches[0]


def _found_study(answer: "Dataset") -> FoundStudy:
    from sonopinion.imaging.dicom.facts import study_facts, text

    facts = study_facts(answer)
    return FoundStudy(
        study_uid=facts.study_uid or "",
        accession=facts.accession,
        patient_id=facts.patient_id,
        patient_name=facts.patient_name,
        study_date=facts.study_date,
        description=text(answer, "StudyDescription"),
        modalities=list(filter(None, (text(answer, "ModalitiesInStudy") or "").split("\\"))),
    )
