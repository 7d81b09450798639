"""Makes a request with an Idempotency-Key safe to repeat: it takes effect once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.tables import Receipt
from sonopinion.cases.uploads import Upload
from sonopinion.database import take_turn
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.image_file import open_source


@dataclass(frozen=True, slots=True)
class Once:
    """One request. Without a key it is never taken for a repeat."""

    by: Caller
    key: str | None
    fingerprint: str

    def already_made(self, session: Session) -> str | None:
        """The id of what the same request made before. Parallel repeats wait here in turn."""
        if self.key is None:
            return None
        take_turn(session, f"{self.by.id} {self.key}")
        receipt = session.get(Receipt, (self.by.id, self.key))
        if receipt is not None and receipt.fingerprint != self.fingerprint:
            raise InvalidInputError("this Idempotency-Key was already used for another request")
        return receipt.made_id if receipt else None

    def made(self, session: Session, made_id: str, *, case_id: str | None) -> None:
        if self.key is not None:
            session.add(
                Receipt(
                    user_id=self.by.id,
                    key=self.key,
                    fingerprint=self.fingerprint,
                    case_id=case_id,
                    made_id=made_id,
                )
            )


def once(by: Caller, key: str | None, request: str, uploads: Sequence[Upload] = ()) -> Once:
    if key is None:
        return Once(by, None, "")
    fingerprint = hashlib.sha256(request.encode())
    for upload in uploads:
        with open_source(upload.source) as file:
            fingerprint.update(hashlib.file_digest(file, "sha256").digest())  # type: ignore[call-overload]
    return Once(by, key, fingerprint.hexdigest())
