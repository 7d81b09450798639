"""Every backbone that a recipe or a bundle can name."""

from sonopinion.engine.networks.architecture import Architecture
from sonopinion.engine.networks.papers import PAPERS
from sonopinion.engine.networks.published import PUBLISHED
from sonopinion.errors import InvalidInputError

ARCHITECTURES: dict[str, Architecture] = PUBLISHED | PAPERS


def architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        known = ", ".join(ARCHITECTURES)
        raise InvalidInputError(f"there is no architecture {name!r}; the choices are {known}")
    return ARCHITECTURES[name]
