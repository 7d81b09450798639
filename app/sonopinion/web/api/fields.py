"""The pieces that requests and replies are made of."""

from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Header, Query, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

PREFIX = "/api/v1"

Item = TypeVar("Item")


class Body(BaseModel):
    """A misspelt field is refused, since ignoring it would lose what it said."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        str_max_length=10_000,
        use_attribute_docstrings=True,
    )

    @field_validator("*")
    @classmethod
    def _without_nul(cls, value: Any) -> Any:
        if _holds_nul(value):
            raise ValueError("text can't hold a NUL character")
        return value


class Reply(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class Items(BaseModel, Generic[Item]):
    items: list[Item]


class Page(Items[Item], Generic[Item]):
    next_cursor: str | None = Field(description="The `cursor` of the next page, if there is one.")


def file_of(media_type: str) -> dict[str, Any]:
    """A route's arguments that document its reply as a file."""
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def _holds_nul(value: object) -> bool:
    if isinstance(value, dict):
        return _holds_nul([*value, *value.values()])
    if isinstance(value, list):
        return any(map(_holds_nul, value))
    return isinstance(value, str) and "\0" in value


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


Moment = Annotated[datetime, AfterValidator(_in_utc)]
Line = Annotated[str, Field(max_length=200)]
Reason = Annotated[str, Field(min_length=1, max_length=1000)]

Limit = Annotated[int, Query(ge=1, le=200, description="Rows on a page.")]
Cursor = Annotated[str | None, Query(description="The `next_cursor` of the page before.")]
Blind = Annotated[
    bool,
    Query(
        description="For a radiologist: withhold opinions not yet seen, so that a reading can "
        "still count as unaided."
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="Any text of your choice. Repeating the request with it makes nothing new.",
    ),
]
