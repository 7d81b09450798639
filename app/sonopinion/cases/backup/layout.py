"""What a backup file holds."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

CONTENTS = "backup.json"
RECORD = "record.sqlite"
IMAGES = "images/"
BUNDLES = "bundles/"


class Contents(BaseModel):
    format: Literal[1]
    version: str
    """Of the Sonopinion that wrote it."""
    made_at: datetime
    cases: int
    images: int
    lost: list[str]
    """Digests that the record names, but whose files were missing or damaged in the store."""
