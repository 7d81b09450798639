"""Real lesions as a client would send them."""

import random
from pathlib import Path

import httpx

from sonopinion.tables.lesions import LesionRow, read_lesion_table


def sample(table: Path, count: int) -> list[LesionRow]:
    return random.Random(0).sample(read_lesion_table(table).rows, count)


def post(client: httpx.Client, address: str, row: LesionRow) -> dict:
    files = {"images": (row.image.name, row.image.read_bytes())}
    return client.post(address, files=files, data={"box": str(row.box)}).raise_for_status().json()
