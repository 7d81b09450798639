"""Scoring a lesion table in the background. Not for radiologists, whose readings it would aid."""

import shutil
from collections import Counter
from dataclasses import astuple, fields
from datetime import datetime
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile

from sonopinion.accounts.roles import Caller
from sonopinion.cases.access_log import log_access
from sonopinion.cases.bulk import batches, tables
from sonopinion.cases.receipts import once
from sonopinion.cases.scratch import scratch_folder
from sonopinion.cases.uploads import Upload
from sonopinion.errors import InvalidInputError
from sonopinion.tables.packed import read_packed_table
from sonopinion.tables.writing import csv_lines
from sonopinion.web.api.fields import PREFIX, IdempotencyKey, Items, Reply
from sonopinion.web.dependencies import Allow, Scoring, ServiceDep

router = APIRouter(prefix=f"{PREFIX}/batches", tags=["Operations"])

Submitter = Annotated[Caller, Depends(Allow("admin", "integration"))]

_FILE = {"type": "string", "format": "binary", "description": "A ZIP: a lesion table and images."}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _FILE}}
_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


class ListedBatch(Reply):
    id: str
    created_at: datetime


class Batch(ListedBatch):
    """How many of its lesions are in each state. It is finished when none is waiting."""

    waiting: int = Field(examples=[120])
    scored: int = Field(examples=[877])
    declined: int = Field(examples=[2])
    error: int = Field(examples=[1])


@router.post("", status_code=202, openapi_extra=_BODY)
async def submit_batch(
    request: Request,
    response: Response,
    service: ServiceDep,
    scoring: Scoring,
    caller: Submitter,
    key: IdempotencyKey = None,
) -> Batch:
    """Store a lesion table's images, and make a case of each lesion in the background."""

    def submit(file: UploadFile) -> Batch:
        with scratch_folder() as scratch:
            archive = Path(scratch, "upload.zip")
            with archive.open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
            upload = Upload(file.filename or "the ZIP", archive)
            table = read_packed_table(archive, upload.name, Path(scratch))
            repeat = once(caller, key, "batch", [upload])
            batch = batches.submit(service, by=caller, table=table, repeat=repeat)
        with service.database.read() as session:
            return _counted(session, batch)

    scoring.check_room()
    async with request.form(max_files=1) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise InvalidInputError("send a ZIP in the field `file`; with curl: -F file=@FILE")
        batch = await scoring.run(lambda: submit(file))
    response.headers["Location"] = f"{router.prefix}/{batch.id}"
    return batch


@router.get("")
def list_batches(service: ServiceDep, _: Submitter) -> Items[ListedBatch]:
    """Newest first."""
    with service.database.read() as session:
        found = session.scalars(select(tables.Batch).order_by(tables.Batch.created_at.desc()))
        return Items(items=[ListedBatch.model_validate(batch) for batch in found])


@router.get("/{batch_id}")
def get_batch(service: ServiceDep, _: Submitter, batch_id: str) -> Batch:
    """How far it has got."""
    with service.database.read() as session:
        return _counted(session, batches.get_batch(session, batch_id))


@router.get(
    "/{batch_id}/results.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
def get_batch_results(service: ServiceDep, caller: Submitter, batch_id: str) -> Response:
    """A row for each lesion, in the table's order."""
    with service.database.write() as session:
        batch = batches.get_batch(session, batch_id)
        log_access(session, by=caller, action="exported batch", detail=batch.id)
    with service.database.read() as session:
        results = batches.results(session, batch)
    columns = [field.name for field in fields(batches.Result)]
    return Response("".join(csv_lines(columns, map(astuple, results))), media_type="text/csv")


@router.delete("/{batch_id}", status_code=204)
def remove_batch(service: ServiceDep, caller: Submitter, batch_id: str) -> None:
    """Drop the lesions that still wait, and the results. The cases that were made stay."""
    with service.database.write() as session:
        batches.remove(session, by=caller, batch=batches.get_batch(session, batch_id))


def _counted(session: Session, batch: tables.Batch) -> Batch:
    counts = Counter(result.status for result in batches.results(session, batch))
    return Batch(
        id=batch.id,
        created_at=batch.created_at,
        waiting=counts["waiting"],
        scored=counts["scored"],
        declined=counts["declined"],
        error=counts["error"],
    )
