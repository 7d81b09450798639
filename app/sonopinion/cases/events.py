"""Changes to the record that other parts of the service act on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.orm import Session

EventKind = Literal[
    "case.created",
    "opinion.made",
    "reading.signed",
    "outcome.recorded",
    "case.moved",
    "case.voided",
    "case.erased",
]


@dataclass(frozen=True, slots=True)
class Event:
    kind: EventKind
    case_id: str
    lesion_id: str | None = None


Listener = Callable[[Session, Event], None]
"""Runs inside the transaction that makes the change; for an erasure, before the rows go."""
