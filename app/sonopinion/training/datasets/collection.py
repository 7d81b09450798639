"""The rows that an importer makes, and the lesion table that they become."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.tables.writing import write_csv

LABELS = ("benign", "malignant")
_COLUMNS = ("image", "x", "y", "width", "height", "label", "patient", "site")


@dataclass(frozen=True, slots=True)
class Entry:
    image: Path
    box: Box
    label: str
    patient: str
    site: str
    more: Mapping[str, object]
    """Further columns, such as `mask` and `birads`."""


@dataclass(slots=True)
class Collection:
    site: str
    entries: list[Entry] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """Images, by the reason."""
    warning: str | None = None

    def add_outlined(
        self, image: Path, masks: Iterable[Path], label: str, patient: str, **more: object
    ) -> None:
        """Add the image's largest lesion, or count why it has none."""
        if not image.is_file():
            self.left_out["file is missing"] += 1
            return
        picture = open_image(image, str(image))
        lesions = [
            (*lesion, mask)
            for mask in masks
            if mask.is_file() and (lesion := _largest_lesion(mask, picture.width, picture.height))
        ]
        if not lesions:
            self.left_out["no mask, or an empty one"] += 1
            return
        _, box, mask = max(lesions, key=lambda lesion: lesion[0])
        self.entries.append(Entry(image, box, label, patient, self.site, {"mask": mask, **more}))


def write_table(path: Path, entries: Sequence[Entry]) -> None:
    """With every file's path relative to the table."""
    further = list(dict.fromkeys(column for entry in entries for column in entry.more))
    folder = path.resolve().parent

    def cell(value: object) -> object:
        if isinstance(value, Path):
            relative = Path(os.path.relpath(value.resolve(), folder)).as_posix()
            # A spreadsheet would take a leading sign for a formula.
            return relative if relative[0].isalnum() or relative[0] == "." else f"./{relative}"
        return value

    def row(entry: Entry) -> list[object]:
        box = entry.box
        fixed = [entry.image, box.x, box.y, box.width, box.height]
        fixed += [entry.label, entry.patient, entry.site]
        return [cell(value) for value in (*fixed, *map(entry.more.get, further))]

    folder.mkdir(parents=True, exist_ok=True)
    write_csv(path, [*_COLUMNS, *further], map(row, entries))


def yes_or_no(answer: bool) -> str:
    return "yes" if answer else "no"


def _largest_lesion(path: Path, width: int, height: int) -> tuple[int, Box] | None:
    """The area and box of the mask's largest connected part."""
    mask = open_image(path, str(path)).frame()
    if (mask.width, mask.height) != (width, height):
        raise InvalidInputError(
            f"{path}: the mask is {mask.width}×{mask.height}, but its image is {width}×{height}"
        )
    inside = mask.grey > mask.grey.max() // 2
    if not inside.any():
        return None
    # Specks that a drawing tool left just off the outline belong to the lesion.
    _, parts = cv2.connectedComponents(cv2.dilate(inside.astype(np.uint8), np.ones((5, 5))))
    areas = np.bincount(parts[inside])
    lesion = inside & (parts == areas.argmax())
    return int(areas.max()), Box(*cv2.boundingRect(lesion.astype(np.uint8)))
