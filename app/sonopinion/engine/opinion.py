"""What the engine says about one lesion."""

from dataclasses import dataclass
from typing import Literal, get_args

from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Pixels

Call = Literal["probably benign", "indeterminate", "suspicious"]
Category = Literal["3", "4A", "4B", "4C", "5"]
DescriptorName = Literal["shape", "margin", "echo_pattern", "posterior_features"]
Label = Literal["benign", "malignant"]
SaliencyMethod = Literal["egrad-cam", "ablation-cam"]

DESCRIPTOR_NAMES: tuple[DescriptorName, ...] = get_args(DescriptorName)
SALIENCY_TITLES: dict[SaliencyMethod, str] = {
    "egrad-cam": "EGrad-CAM",
    "ablation-cam": "Ablation-CAM",
}
SALIENCY_METHODS = tuple(SALIENCY_TITLES)


@dataclass(frozen=True, slots=True, eq=False)
class Saliency:
    method: SaliencyMethod
    explains: Label
    region: Box
    """The part of the image that `heat` is stretched over."""
    heat: Pixels
    """A small grid, at most 64 a side: 0 is no evidence, 255 the strongest."""
    maps_kept: int
    maps_total: int


@dataclass(frozen=True, slots=True)
class Outline:
    points: tuple[tuple[float, float], ...]
    """A closed polygon of (x, y) in image pixels."""
    diameter_px: float
    diameter_mm: float | None
    depth_to_width: float
    orientation: Literal["parallel", "not parallel"]


@dataclass(frozen=True, slots=True)
class PlaneFinding:
    probability: float
    """What this plane alone would be given."""
    saliency: tuple[Saliency, ...]
    outline: Outline | None


@dataclass(frozen=True, slots=True)
class MemberVote:
    name: str
    probability: float


@dataclass(frozen=True, slots=True)
class Descriptor:
    name: DescriptorName
    value: str
    probability: float


@dataclass(frozen=True, slots=True)
class Scored:
    bundle: str
    probability: float
    score: float
    """The ensemble's logit before calibration. A site's recalibration is fitted on it."""
    call: Call
    category: Category
    uncertain: bool
    """Members or planes disagree."""
    members: tuple[MemberVote, ...]
    planes: tuple[PlaneFinding, ...]
    """In the order given."""
    descriptors: tuple[Descriptor, ...]


@dataclass(frozen=True, slots=True)
class Declined:
    bundle: str
    reason: str
    """Why there is no probability and what to do about it, in plain words."""


Opinion = Scored | Declined


@dataclass(frozen=True, slots=True)
class Proposal:
    """A box that a person may confirm. An image without one is not thereby normal."""

    box: Box
    confidence: float
