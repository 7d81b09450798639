"""Creating, finding and reading cases."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from sonopinion.cases import intake, worklist
from sonopinion.cases.access_log import log_access
from sonopinion.cases.lookup import check_listed, get_case, get_whole_case
from sonopinion.cases.receipts import once
from sonopinion.cases.sample import draft_sample
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Origin
from sonopinion.cases.uploads import Upload
from sonopinion.database import take_turn
from sonopinion.errors import InvalidInputError
from sonopinion.web.api import replies
from sonopinion.web.api.fields import PREFIX, Cursor, IdempotencyKey, Limit, Moment, Page
from sonopinion.web.api.forms import CaseForm, ImagesForm, documented, read_form
from sonopinion.web.api.showing import Viewer, ViewerDep, case_row
from sonopinion.web.dependencies import AnyCaller, Scoring, ServiceDep

router = APIRouter(prefix=f"{PREFIX}/cases", tags=["Cases"])


@router.post("", status_code=201, openapi_extra=documented(CaseForm))
async def create_case(
    request: Request,
    response: Response,
    service: ServiceDep,
    scoring: Scoring,
    viewer: ViewerDep,
    key: IdempotencyKey = None,
) -> replies.Case:
    """Store images and give an opinion on each lesion. Without boxes, the case waits for them."""
    scoring.check_room()
    async with read_form(request, CaseForm) as (uploads, form):
        case = await scoring.run(partial(_create, service, viewer, key, uploads, form))
    response.headers["Location"] = f"{router.prefix}/{case.id}"
    return case


@router.post("/sample", status_code=201)
async def create_sample(service: ServiceDep, scoring: Scoring, viewer: ViewerDep) -> replies.Case:
    """Make a case from a simulated lesion. It is marked as such and stays out of the audit."""

    def create() -> replies.Case:
        with draft_sample(service, by=viewer.caller) as draft, service.database.write() as session:
            return viewer.case(session, intake.save_case(service, session, draft))

    return await scoring.run(create)


@router.get("")
def list_cases(
    service: ServiceDep,
    caller: AnyCaller,
    q: Annotated[
        str, Query(max_length=200, description="Parts of a patient's ID or name, or an accession.")
    ] = "",
    state: worklist.StateFilter | None = None,
    patient_id: str | None = None,
    issuer: str | None = None,
    accession: str | None = None,
    origin: Origin | None = None,
    since: Annotated[Moment | None, Query(description="Created at or after this time.")] = None,
    until: Annotated[Moment | None, Query(description="Created before this time.")] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[replies.CaseRow]:
    """The worklist, newest first. Its rows hold no opinion."""
    filters = worklist.Filters(
        q=q,
        state=state,
        patient_id=patient_id,
        issuer=issuer,
        accession=accession,
        origin=origin,
        since=since,
        until=until,
    )
    with service.database.read() as session:
        entries, following = worklist.list_cases(
            session, by=caller, filters=filters, cursor=cursor, limit=limit
        )
    return Page(items=[case_row(entry) for entry in entries], next_cursor=following)


@router.get("/{case_id}")
def read_case(case_id: str, service: ServiceDep, viewer: ViewerDep) -> replies.Case:
    """One case. A radiologist has then seen its opinions, unless the request is blind."""
    with service.database.write() as session:
        take_turn(session, case_id)  # or an opinion made just now could be shown unnoted
        reply = viewer.case(session, get_whole_case(session, case_id))
        log_access(session, by=viewer.caller, action="viewed", case_id=case_id)
    return reply


@router.post("/{case_id}/images", status_code=201, openapi_extra=documented(ImagesForm))
async def add_images(
    case_id: str, request: Request, service: ServiceDep, scoring: Scoring, viewer: ViewerDep
) -> replies.Case:
    """Add images of the same patient. Those that the case already holds are passed over."""

    def add() -> replies.Case:
        with service.database.read() as session:
            check_listed(get_case(session, case_id), viewer.caller)
        intake.add_images(service, by=viewer.caller, case_id=case_id, uploads=uploads)
        with service.database.write() as session:
            return viewer.case(session, get_whole_case(session, case_id))

    scoring.check_room()
    async with read_form(request, ImagesForm) as (uploads, _):
        return await scoring.run(add)


def _create(
    service: Service, viewer: Viewer, key: str | None, uploads: Sequence[Upload], form: CaseForm
) -> replies.Case:
    if form.box and form.lesions:
        raise InvalidInputError("give either `box` or `lesions`, not both")
    repeat = once(viewer.caller, key, f"case {form.model_dump_json()}", uploads)
    if key is not None:  # spares the engine a repeat
        with service.database.write() as session:
            if case_id := repeat.already_made(session):
                return viewer.case(session, get_whole_case(session, case_id))
    drafting = intake.draft_case(
        service,
        by=viewer.caller,
        uploads=uploads,
        lesions=[lesion.request() for lesion in form.lesions],
        boxes=form.box,
        identity=form.identity(),
    )
    with drafting as draft, service.database.write() as session:
        if case_id := repeat.already_made(session):
            return viewer.case(session, get_whole_case(session, case_id))
        case = intake.save_case(service, session, draft)
        repeat.made(session, case.id, case_id=case.id)
        return viewer.case(session, case)
