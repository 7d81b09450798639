"""What a bundle says about itself. Serving takes every setting from here."""

import math
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sonopinion.engine.advice import Thresholds
from sonopinion.engine.opinion import DescriptorName
from sonopinion.imaging.crops import Crop, CropKind, plan_crop
from sonopinion.imaging.frame import Plane

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]*$", max_length=100)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def explain_invalid(error: ValidationError) -> str:
    faults = ((".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors())
    return "; ".join(f"{place}: {cause}" if place else cause for place, cause in faults)


class Pretrained(Strict):
    """A backbone's published weights, which the bundle names but doesn't hold."""

    repository: str = Field(pattern=r"^[\w.-]+/[\w.-]+$")
    sha256: Sha256
    licence: str


class Backbone(Strict):
    """A network from a crop to a feature map."""

    architecture: str
    crop: CropKind = "margin"
    size: int = Field(224, ge=16, le=1024)
    depth: int | None = Field(None, ge=1)
    """Keep only this many blocks. All, if not given."""
    tuned_blocks: int | None = Field(None, ge=0)
    """Train only this many blocks at the end. All, if not given."""
    adapter_rank: int = Field(0, ge=0)
    """Above 0, the tuned blocks get low-rank adapters and keep their own weights."""
    neck: int = Field(0, ge=0)
    """Above 0, the last layer has this many maps for each of six zones of the crop."""
    outline: bool = False

    def crop_of(self, plane: Plane) -> Crop:
        return plan_crop(self.crop, self.size, plane.box, plane.frame.width, plane.frame.height)


class Branch(Backbone):
    """A backbone as it was trained."""

    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    pretrained: Pretrained | None


class HeadDesign(Strict):
    pooling: Literal["average", "flatten"] = "average"
    hidden: tuple[int, ...] = ()
    batch_norm: bool = False
    dropout: float | tuple[float, ...] = 0.0
    """After each hidden layer, or before the output if there is none. One rate, or one a layer."""

    @property
    def dropouts(self) -> tuple[float, ...]:
        if isinstance(self.dropout, tuple):
            return self.dropout
        return (self.dropout,) * max(len(self.hidden), 1)

    @model_validator(mode="after")
    def _one_rate_a_layer(self) -> Self:
        if len(self.dropouts) != max(len(self.hidden), 1):
            raise ValueError("give one dropout rate, or one for each hidden layer")
        return self


class Calibration(Strict):
    slope: float = Field(1.0, gt=0)
    intercept: float = 0.0

    def probability(self, score: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * score + self.intercept) / 2)


class Member(Strict):
    """One classifier. Several branches make a feature fusion."""

    name: Name
    branches: tuple[Branch, ...] = Field(min_length=1)
    head: HeadDesign = HeadDesign()
    planes: Literal["each", "stack"] = "each"
    weight: float = Field(1.0, gt=0)
    calibration: Calibration = Calibration()


class DescriptorModel(Strict):
    """A logistic model of one BI-RADS descriptor, on `descriptors.measure`'s numbers."""

    name: DescriptorName
    values: tuple[str, ...]
    weights: tuple[tuple[float, ...], ...]
    biases: tuple[float, ...]
    kappa: float
    kappa_low: float
    kappa_high: float

    @property
    def beats_chance(self) -> bool:
        return self.kappa_low > 0.1


class Gate(Strict):
    """The network that tells B-mode ultrasound from other pictures."""

    branch: Branch
    limit: float


class TrainingData(Strict):
    images: int
    malignant: int
    patients: int
    sites: tuple[str, ...]
    calibrated_on: str
    """Where the scores behind the calibration and the thresholds came from."""
    auc: float | None = None
    """Of those scores, pooled."""


class Manifest(Strict):
    format: Literal[1] = 1
    name: Name
    members: tuple[Member, ...] = Field(min_length=1)
    calibration: Calibration
    thresholds: Thresholds
    disagreement: float = Field(gt=0, le=1)
    """Probabilities further apart than this mark an opinion as uncertain."""
    gate: Gate
    finder: Branch | None = None
    descriptors: tuple[DescriptorModel, ...] = ()
    training: TrainingData
    checksums: dict[Name, Sha256]
    """Of each other file that the bundle needs."""
