"""Multipart uploads. They are read here, not by FastAPI, so a full queue can refuse them first."""

import shutil
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field, Json, ValidationError
from starlette.datastructures import UploadFile

from sonopinion.cases.uploads import Upload, scratch_folder
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.limits import MAX_FILES
from sonopinion.web.api.fields import Body
from sonopinion.web.api.requests import Identified, NewLesion

Fields = TypeVar("Fields", bound=Body)

_IN_MEMORY_BYTES = 8 * 2**20


class ImagesForm(Body):
    skip_non_images: bool = False
    """For a folder's files: pass over those of other kinds, and put images in study order."""


class CaseForm(Identified, ImagesForm):
    box: list[str] = Field(default_factory=list, examples=[["212,96,180,120"]])
    """x,y,width,height. One for each image, in the same order, makes one lesion."""
    lesions: Json[list[NewLesion]] = Field(default_factory=list)
    """In place of `box`: a JSON list of lesions."""


def documented(fields: type[Body]) -> dict[str, Any]:
    """The OpenAPI description of a form with `images` and these fields."""
    schema = fields.model_json_schema(ref_template="#/components/schemas/{model}")
    images = {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "PNG, JPEG, BMP, TIFF, WebP or DICOM files, or a ZIP of them.",
    }
    properties = {"images": images, **schema["properties"]}
    form = {"type": "object", "required": ["images"], "properties": properties}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}}}}


@asynccontextmanager
async def read_form(
    request: Request, fields: type[Fields]
) -> AsyncIterator[tuple[list[UploadFile], Fields]]:
    async with request.form(max_files=MAX_FILES) as form:
        files = [file for file in form.getlist("images") if isinstance(file, UploadFile)]
        if not files or len(files) < len(form.getlist("images")):
            raise InvalidInputError(
                "send each image as a file in the multipart field `images`; "
                "with curl: -F images=@FILE"
            )
        given: dict[str, object] = {}
        for name in form.keys() - {"images"}:
            values = [await _text(value) for value in form.getlist(name)]
            given[name] = values[0] if len(values) == 1 and name != "box" else values
        try:
            parsed = fields.model_validate(given)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        yield files, parsed


@contextmanager
def as_uploads(files: Sequence[UploadFile], form: ImagesForm) -> Iterator[list[Upload]]:
    """Small requests stay in memory. Large ones go to named files, which decoders read in part."""
    with ExitStack() as stack:
        large = sum(file.size or 0 for file in files) > _IN_MEMORY_BYTES
        scratch = scratch_folder(stack) if large else None
        uploads = []
        for number, file in enumerate(files):
            source = _copied(file, scratch / str(number)) if scratch else file.file.read()
            uploads.append(Upload(file.filename or f"image {number}", source, form.skip_non_images))
        yield uploads


def _copied(file: UploadFile, path: Path) -> Path:
    with file.file, path.open("wb") as copy:
        shutil.copyfileobj(file.file, copy, 2**20)
    return path


async def _text(value: str | UploadFile) -> str | bytes:
    """`-F lesions=@lesions.json` sends a field as a file."""
    return value if isinstance(value, str) else await value.read(2**20)
