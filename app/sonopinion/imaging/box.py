"""A rectangle in the pixels of an image as displayed, measured from its top left."""

from dataclasses import dataclass
from typing import Self

from sonopinion.errors import InvalidInputError


@dataclass(frozen=True, slots=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    def __post_init__(self) -> None:
        if self.width < 1 or self.height < 1:
            raise InvalidInputError(f"box {self} is empty: width and height must be at least 1")

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.width},{self.height}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `x,y,width,height`. Fractions of a pixel are rounded."""
        try:
            x, y, width, height = (round(float(part)) for part in text.strip(" []()").split(","))
        except (ValueError, OverflowError):
            raise InvalidInputError(
                f"box {text[:60]!r} must be four numbers: x,y,width,height"
            ) from None
        return cls(x, y, width, height)

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns that the box covers, to index an array with."""
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def check_inside(self, width: int, height: int) -> None:
        if self.x < 0 or self.y < 0 or self.right > width or self.bottom > height:
            raise InvalidInputError(f"box {self} reaches outside the {width}×{height} image")

    def union(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Box(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        across = min(self.right, other.right) - max(self.x, other.x)
        down = min(self.bottom, other.bottom) - max(self.y, other.y)
        shared = max(across, 0) * max(down, 0)
        return shared / (self.area + other.area - shared)
