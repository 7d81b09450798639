"""A labelled lesion table, decoded once and held in memory."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sonopinion.engine.bundle import image_digest
from sonopinion.engine.opinion import DESCRIPTOR_NAMES, DescriptorName
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.frame import Pixels, Plane
from sonopinion.tables.lesions import LesionRow, read_lesion_table
from sonopinion.training.augment import Picture
from sonopinion.training.datasets.duplicates import near_duplicates

Rows = NDArray[np.intp]


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    plane: Plane
    label: int
    patient: str
    site: str
    lesion: str
    mask: Pixels | None
    descriptors: Mapping[DescriptorName, str]
    """Those that a radiologist gave."""
    birads: str = ""
    """The radiologist's category. No network is given it."""

    def picture(self) -> Picture:
        """Where no one drew a mask, the ellipse in the box stands in for it."""
        grey, box = self.plane.frame.grey, self.plane.box
        mask = self.mask if self.mask is not None else _ellipse(grey, box)
        return Picture(grey, box, mask)


class Examples:
    def __init__(self, items: Sequence[Example]) -> None:
        self.items = tuple(items)
        self.labels = np.array([item.label for item in items])
        self.sites = np.array([item.site for item in items])
        self.groups = _groups(items)
        """Rows that share a patient, a lesion or nearly an image. No split divides a group."""
        self.image_digests = [image_digest(item.plane.frame.grey) for item in items]
        self.digest = self._digest()

    def __len__(self) -> int:
        return len(self.items)

    @property
    def all_rows(self) -> Rows:
        return np.arange(len(self))

    def _digest(self) -> str:
        digest = hashlib.sha256()
        for item, image in zip(self.items, self.image_digests, strict=True):
            facts = image, str(item.plane.box), item.label, item.site, item.lesion
            digest.update(repr(facts).encode())
            if item.mask is not None:
                digest.update(item.mask[item.plane.box.slices].tobytes())
        return digest.hexdigest()


def load_examples(table_path: Path) -> Examples:
    table = read_lesion_table(table_path)
    table.require_labelled()
    return Examples([_example(row) for row in table.rows])


def _example(row: LesionRow) -> Example:
    plane = row.load()
    assert row.label is not None and row.patient
    mask = _mask(row.mask, plane) if row.mask else None
    given = {name: text.lower() for name in DESCRIPTOR_NAMES if (text := row.cell(name))}
    site, birads = row.site or "", row.cell("birads").upper()
    return Example(plane, row.label, row.patient, site, row.lesion, mask, given, birads)


def _mask(path: Path, plane: Plane) -> Pixels:
    drawn = open_image(path, path.name).frame().grey
    if drawn.shape != plane.frame.grey.shape:
        raise InvalidInputError(f"{path.name}: the mask isn't the size of its image")
    mask = np.zeros_like(drawn)
    inside = drawn[plane.box.slices]
    if not inside.any():
        raise InvalidInputError(f"{path.name}: the mask is empty inside box {plane.box}")
    mask[plane.box.slices] = (inside > inside.max() // 2) * np.uint8(255)
    return mask


def _ellipse(grey: Pixels, box: Box) -> Pixels:
    mask = np.zeros_like(grey)
    centre = box.x + (box.width - 1) / 2, box.y + (box.height - 1) / 2
    cv2.ellipse(mask, (centre, (box.width, box.height), 0), 255, -1)
    return mask


def _groups(items: Sequence[Example]) -> NDArray[np.int32]:
    first_with: dict[tuple[str, str], int] = {}
    links = [
        (row, first_with.setdefault(key, row))
        for row, item in enumerate(items)
        for key in (("patient", item.patient), ("lesion", item.lesion))
    ]
    for alike in near_duplicates([item.plane.frame.grey for item in items]):
        links += [(alike[0], row) for row in alike]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(items),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.int32)
