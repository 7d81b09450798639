"""Multipart uploads. They are read here, not by FastAPI, so a full queue can refuse them first."""

import shutil
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field, Json, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from sonopinion.cases.scratch import scratch_folder
from sonopinion.cases.uploads import Upload
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.image_file import Source
from sonopinion.imaging.limits import MAX_FILES
from sonopinion.web.api.fields import Body
from sonopinion.web.api.requests import Identified, NewLesion

Fields = TypeVar("Fields", bound="ImagesForm")

_IN_MEMORY_BYTES = 8 * 2**20
_MAX_FIELDS = 50
_HOW_TO_SEND = (
    "send each image as a file in the multipart field `images`; with curl: -F images=@FILE"
)


class ImagesForm(Body):
    skip_non_images: bool = False
    """For a folder's files: pass over those of other kinds, and put images in study order."""


class CaseForm(Identified, ImagesForm):
    box: list[str] = Field(default_factory=list, examples=[["212,96,180,120"]])
    """x,y,width,height. One for each image, in the same order, makes one lesion."""
    lesions: Json[list[NewLesion]] = Field(default_factory=list)
    """In place of `box`: a JSON list of lesions."""


def documented(fields: type[ImagesForm]) -> dict[str, Any]:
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
) -> AsyncIterator[tuple[list[Upload], Fields]]:
    reader = _FormReader(request)
    try:
        await reader.read()
        if not reader.uploads or "images" in reader.fields:
            raise InvalidInputError(_HOW_TO_SEND)
        given = {
            name: values[0] if len(values) == 1 and name != "box" else values
            for name, values in reader.fields.items()
        }
        try:
            form = fields.model_validate(given)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        yield [Upload(*upload, form.skip_non_images) for upload in reader.uploads], form
    finally:
        await reader.close()


class _FormReader:
    """Keeps a small upload in memory, and moves the files of a large one to disk as they end.

    Left to itself, the parser would hold up to a megabyte and a descriptor for each of a folder's
    files, and none would have the name that a decoder needs to read a cine loop in part.
    """

    def __init__(self, request: Request) -> None:
        self.uploads: list[tuple[str, Source]] = []
        self.fields: dict[str, list[str | bytes]] = defaultdict(list)
        self._request = request
        self._parser = MultiPartParser(
            request.headers, self._chunks(), max_files=MAX_FILES + 1, max_fields=_MAX_FIELDS
        )
        self._in_memory = 0
        self._scratch: TemporaryDirectory[str] | None = None

    async def read(self) -> None:
        if not self._request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise InvalidInputError(_HOW_TO_SEND)
        try:
            await self._parser.parse()
        except MultiPartException as error:
            raise InvalidInputError(f"the form can't be read: {error.message}") from None

    async def close(self) -> None:
        if self._scratch is not None:
            await run_in_threadpool(self._scratch.cleanup)

    async def _chunks(self) -> AsyncGenerator[bytes, None]:
        async for chunk in self._request.stream():
            yield chunk
            while self._parser.items:
                await self._take(*self._parser.items.pop(0))

    async def _take(self, name: str, part: str | UploadFile) -> None:
        if isinstance(part, str):
            self.fields[name].append(part)
            return
        with part.file:
            size = part.size or 0
            fits = self._in_memory + size <= _IN_MEMORY_BYTES
            self._in_memory += size if fits else 0
            if name == "images":
                source = await part.read() if fits else await run_in_threadpool(self._keep, part)
                self.uploads.append((part.filename or f"image {len(self.uploads)}", source))
            elif fits:  # `-F lesions=@lesions.json` sends a field as a file
                self.fields[name].append(await part.read())
            else:
                raise InvalidInputError(f"{name} is too large for a field; {_HOW_TO_SEND}")

    def _keep(self, part: UploadFile) -> Path:
        self._scratch = self._scratch or scratch_folder()
        path = Path(self._scratch.name, str(len(self.uploads)))
        with path.open("wb") as copy:
            shutil.copyfileobj(part.file, copy, 2**20)
        return path
