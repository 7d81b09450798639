"""One decoded picture, and one view of a lesion in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonopinion.imaging.box import Box

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Spacing:
    """Millimetres a pixel."""

    across: float
    down: float


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    grey: Pixels
    """Height × width; black is no echo."""
    colour: Pixels | None = None
    """Height × width × RGB, where the file has colour."""
    modality: str | None = None
    """The DICOM modality, where the file states one."""

    @property
    def width(self) -> int:
        return int(self.grey.shape[1])

    @property
    def height(self) -> int:
        return int(self.grey.shape[0])


@dataclass(frozen=True, slots=True, eq=False)
class Plane:
    """A frame with a tight box round the lesion."""

    frame: Frame
    box: Box
    spacing: Spacing | None = None
    """The scale under the box, from the file or from the user. Never a guess."""

    def __post_init__(self) -> None:
        self.box.check_inside(self.frame.width, self.frame.height)
