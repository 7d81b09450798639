"""Who is asking."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self, get_args

Role = Literal["admin", "radiologist", "integration"]

ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, slots=True)
class Caller:
    id: str | None
    """None for work that the service does by itself."""
    name: str
    role: Role
    role_changed_at: datetime | None = None

    @classmethod
    def system(cls, name: str) -> Self:
        return cls(None, name, "integration")
