"""What a lesion turned out to be. A later outcome supersedes an earlier one; both are kept."""

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import states
from sonopinion.cases.access_log import log_access
from sonopinion.cases.lookup import hold_lesion
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Basis, Outcome, Result


def record_outcome(
    service: Service,
    session: Session,
    *,
    by: Caller,
    lesion_id: str,
    result: Result,
    diagnosis: str = "",
    basis: Basis | None = None,
) -> Outcome:
    lesion = hold_lesion(session, lesion_id)
    for earlier in lesion.outcomes:
        earlier.current = False
    outcome = Outcome(
        current=True, recorded_by=by.name, result=result, diagnosis=diagnosis, basis=basis
    )
    lesion.outcomes.append(outcome)
    states.refresh(lesion.case)
    log_access(
        session, by=by, action="recorded outcome", case_id=lesion.case_id, detail=lesion.label
    )
    session.flush()
    service.announce(session, "outcome.recorded", lesion.case, lesion)
    return outcome
