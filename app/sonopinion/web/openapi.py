"""The OpenAPI document: FastAPI's, with the roles, errors and an example for each call."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from fastapi.dependencies.models import Dependant
from fastapi.openapi.utils import get_openapi
from fastapi.routing import iter_route_contexts

from sonopinion.accounts.roles import Role
from sonopinion.web import cookies
from sonopinion.web.dependencies import Allow
from sonopinion.web.gate import is_public
from sonopinion.web.problems import MEDIA_TYPE, Problem

Schema = Mapping[str, Any]

_ABOUT = (
    "A second opinion for breast ultrasound. Research software, not a cleared medical device. "
    "Send `Authorization: Bearer TOKEN`. Errors are RFC 9457 problem documents."
)
_ERRORS = {
    "400": "The body can't be read.",
    "401": "There is no valid token or login.",
    "403": "The caller's role doesn't allow this, or the CSRF token is wrong.",
    "404": "The thing named doesn't exist.",
    "409": "The request contradicts what is stored.",
    "413": "The request is past a limit.",
    "422": "A file, box or field can't be used. Nothing was stored.",
    "429": "Too many wrong passwords. See `Retry-After`.",
    "503": "The service is busy, or its database or store is down. See `Retry-After`.",
}
_SECURITY = {
    "token": {"type": "http", "scheme": "bearer"},
    "login": {
        "type": "apiKey",
        "in": "cookie",
        "name": cookies.LOGIN,
        "description": "A browser's. Calls other than GET also need `X-CSRF-Token`.",
    },
}
_PLAIN_EXAMPLES = {"string": "…", "integer": 0, "number": 0.5, "boolean": True, "null": None}
_FORMAT_EXAMPLES = {"date-time": "2027-01-04T09:30:00Z", "date": "2027-01-04"}


def describe(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is not None:
        return app.openapi_schema
    document = get_openapi(
        title=app.title, version=app.version, description=_ABOUT, routes=app.routes
    )
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = Problem.model_json_schema()
    problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    document["components"] |= {
        "securitySchemes": _SECURITY,
        "responses": {
            status: {"description": meaning, "content": problem}
            for status, meaning in _ERRORS.items()
        },
    }
    document["security"] = [{name: []} for name in _SECURITY]

    for route in iter_route_contexts(app.routes):
        for method in route.methods or ():
            operation = document["paths"].get(route.path_format, {}).get(method.lower())
            if operation is None:
                continue
            _add_examples(operation, schemas)
            for status in _errors_of(method, str(route.path_format)):
                operation["responses"][status] = {"$ref": f"#/components/responses/{status}"}
            if is_public(method, str(route.path_format)):
                operation["security"] = []
            else:
                operation["x-roles"] = sorted(allowed_roles(route.dependant) or ())
    app.openapi_schema = document
    return document


def allowed_roles(dependant: Dependant) -> set[Role] | None:
    """The roles that a route's dependencies let through, or None if they ask for none."""
    if isinstance(dependant.call, Allow):
        return set(dependant.call.roles)
    asked = [allowed_roles(each) for each in dependant.dependencies]
    limits = [roles for roles in asked if roles is not None]
    return set.intersection(*limits) if limits else None


def resolved(schema: Schema, schemas: Schema) -> Schema:
    if "$ref" not in schema:
        return schema
    own = {key: value for key, value in schema.items() if key != "$ref"}
    return {**schemas[schema["$ref"].rpartition("/")[2]], **own}


def _errors_of(method: str, path: str) -> list[str]:
    if method == "GET":
        return ["503"] if is_public(method, path) else ["401", "403", "404", "409", "422", "503"]
    return [status for status in _ERRORS if status != "429" or "/session" in path]


def _add_examples(operation: Schema, schemas: Schema) -> None:
    successes = [reply for status, reply in operation["responses"].items() if status < "300"]
    for message in (operation.get("requestBody", {}), *successes):
        content = message.get("content", {}).get("application/json")
        if content and content.get("schema"):
            content["example"] = _example(content["schema"], schemas)


def _example(schema: Schema, schemas: Schema) -> Any:
    """The schema's own example, or one put together from those of its parts."""
    schema = resolved(schema, schemas)
    if given := schema.get("examples") or schema.get("enum"):
        return given[0]
    for key in ("const", "default"):
        if key in schema:
            return schema[key]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _example(choices[0], schemas)
    if schema.get("type") == "array":
        return [
            _example(item, schemas) for item in schema.get("prefixItems", [schema.get("items", {})])
        ]
    if schema.get("type") in _PLAIN_EXAMPLES:
        plain = _FORMAT_EXAMPLES.get(schema.get("format", ""), _PLAIN_EXAMPLES[schema["type"]])
        return schema.get("minimum", plain)
    return {name: _example(part, schemas) for name, part in schema.get("properties", {}).items()}
