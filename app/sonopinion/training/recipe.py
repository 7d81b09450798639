"""A recipe file: which members to train, and how."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from sonopinion.engine.manifest import Backbone, HeadDesign, Name, Strict, explain_invalid
from sonopinion.errors import InvalidInputError

RECIPES = Path(__file__).parent / "recipes"

Augmentation = Literal["mirror", "svd", "zoom", "scanner", "reframe"]


class Schedule(Strict):
    epochs: int = Field(10, ge=1)
    batch_size: int = Field(16, ge=2)
    optimiser: Literal["adamw", "adam", "sgdm", "rmsprop"] = "adamw"
    learning_rate: float = Field(1e-3, gt=0)
    head_learning_rate: float | None = Field(None, gt=0)
    """For the layers that had no pretraining. The same, if not given."""
    l2: float = Field(0, ge=0)
    decay: Literal["none", "cosine"] = "none"
    label_smoothing: float = Field(0, ge=0, lt=0.5)
    outline_loss: float = Field(1, ge=0)
    balance: bool = False
    """Weigh the images so that, within a site, neither label nor any patient dominates."""


class Views(Strict):
    """The augmented copies of each image. Epochs take them in turn."""

    augment: tuple[Augmentation, ...] = ()
    count: int = Field(10, ge=1)


class MemberRecipe(Strict):
    name: Name
    backbone: Backbone | None = None
    pretrained: bool = True
    fuses: tuple[Name, ...] = ()
    """In place of a backbone: earlier members whose trained backbones feed this head."""
    head: HeadDesign = HeadDesign()
    planes: Literal["each", "stack"] = "each"
    weight: float = Field(1, ge=0)
    """Its share of the ensemble's logit. At 0 it is trained only to be fused."""
    views: Views = Views()
    schedule: Schedule = Schedule()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.backbone is None) == (not self.fuses):
            raise ValueError("give either a backbone or the members that it fuses")
        return self


class Recipe(Strict):
    name: Name
    description: str = ""
    seed: int = Field(0, ge=0)
    members: tuple[MemberRecipe, ...] = Field(min_length=1)
    finder: MemberRecipe | None = None
    """Learns outlines in whole images, to propose boxes."""
    gate: Backbone = Backbone(
        architecture="dinov2-small", crop="surroundings", size=112, depth=4, tuned_blocks=0
    )
    """Its frozen features tell B-mode ultrasound from other pictures."""
    calibration_folds: int = Field(5, ge=2)
    """Used where the table hasn't two sites to score each other."""

    @model_validator(mode="after")
    def _members_fit_together(self) -> Self:
        earlier: dict[str, MemberRecipe] = {}
        for member in self.members:
            if member.name in earlier:
                raise ValueError(f"two members are named {member.name}")
            for name in member.fuses:
                if name not in earlier or earlier[name].fuses:
                    raise ValueError(f"{name} must be an earlier member with a backbone")
            earlier[member.name] = member
        if not self.served:
            raise ValueError("every member has weight 0")
        backbone = self.finder and self.finder.backbone
        if self.finder and not (backbone and backbone.crop == "whole" and backbone.outline):
            raise ValueError('the finder needs a backbone with crop = "whole" and outline = true')
        return self

    @property
    def served(self) -> list[MemberRecipe]:
        return [member for member in self.members if member.weight > 0]

    def sources(self, member: MemberRecipe) -> list["MemberRecipe"]:
        """The members whose backbones this one uses."""
        by_name = {each.name: each for each in self.members}
        return [by_name[name] for name in member.fuses] or [member]


def load_recipe(name_or_path: str | Path) -> Recipe:
    """A recipe file, or one of the shipped recipes by its name."""
    shipped = {path.stem: path for path in sorted(RECIPES.rglob("*.toml"))}
    path = shipped.get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        raise InvalidInputError(f"{path} is neither a file nor one of: {', '.join(shipped)}")
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InvalidInputError(f"{path} is not TOML: {error}") from None
    except ValidationError as error:
        raise InvalidInputError(f"{path}: {explain_invalid(error)}") from None
