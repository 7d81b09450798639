"""The OpenAPI document, and a page made from it that needs no script and no network."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from sonopinion.web.dependencies import AnyCaller
from sonopinion.web.openapi import Schema, describe, resolved
from sonopinion.web.pages.render import render

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    kind: str
    required: bool
    description: str


@router.get("/openapi.json")
def read_openapi(request: Request, _: AnyCaller) -> Response:
    return JSONResponse(describe(request.app))


@router.get("/docs")
def show_reference(request: Request, caller: AnyCaller) -> Response:
    document = describe(request.app)
    schemas = document["components"]["schemas"]
    topics = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            topic = operation.get("tags", ["Other"])[0]
            topics[topic].append(_call(method, path, operation, schemas))
    about, errors = document["info"]["description"], document["components"]["responses"]
    return render(request, "reference.html", caller, about=about, topics=topics, errors=errors)


def _call(method: str, path: str, operation: Schema, schemas: Schema) -> dict[str, Any]:
    status, reply = min(operation["responses"].items())
    body_type, body = _content(operation.get("requestBody", {}))
    reply_type, replied = _content(reply)
    parameters = [
        Field(
            each["name"],
            f"{_kind(each['schema'], schemas)} ({each['in']})",
            each["required"],
            each.get("description", ""),
        )
        for each in operation.get("parameters", ())
        if each["in"] != "path"
    ]
    return {
        "method": method.upper(),
        "path": path,
        "description": operation.get("description", operation["summary"]),
        "roles": operation.get("x-roles"),
        "fields": _fields(body.get("schema", {}), schemas) + parameters,
        "body_type": body_type,
        "body": _example_text(body),
        "status": status,
        "reply_type": reply_type,
        "reply": _example_text(replied),
    }


def _content(message: Schema) -> tuple[str, Schema]:
    return next(iter(message.get("content", {}).items()), ("", {}))


def _example_text(content: Schema) -> str:
    if "example" not in content:
        return ""
    return json.dumps(content["example"], indent=2, ensure_ascii=False)


def _fields(schema: Schema, schemas: Schema) -> list[Field]:
    schema = resolved(schema, schemas)
    required = schema.get("required", ())
    return [
        Field(name, _kind(part, schemas), name in required, part.get("description", ""))
        for name, part in schema.get("properties", {}).items()
    ]


def _kind(schema: Schema, schemas: Schema) -> str:
    schema = resolved(schema, schemas)
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if "anyOf" in schema:
        return " or ".join(
            _kind(each, schemas) for each in schema["anyOf"] if each != {"type": "null"}
        )
    if "items" in schema:
        return f"list of {_kind(schema['items'], schemas)}"
    if "properties" in schema:
        return f"{{{', '.join(schema['properties'])}}}"
    return str(schema.get("format", schema.get("type", "any")))
