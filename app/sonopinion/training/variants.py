"""A recipe with some of its settings changed."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from sonopinion.engine.manifest import explain_invalid
from sonopinion.errors import InvalidInputError
from sonopinion.training.recipe import Recipe


def varied(recipe: Recipe, settings: Mapping[str, object]) -> Recipe:
    """Apply settings such as `schedule.epochs` to every member that has that part."""
    stated = recipe.model_dump()
    for member in stated["members"]:
        for key, value in settings.items():
            part, _, name = key.rpartition(".")
            target = member.get(part) if part else member
            if isinstance(target, dict):
                target[name] = value
            elif part != "backbone":  # a fusion has none of its own
                raise InvalidInputError(f"{key} is not a setting of a recipe's member")
    try:
        return Recipe.model_validate(stated)
    except ValidationError as error:
        raise InvalidInputError(f"{recipe.name}: {explain_invalid(error)}") from None


def parse_settings(texts: Iterable[str]) -> dict[str, Any]:
    """Each is KEY=VALUE. The value is TOML, or else a word."""
    settings = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InvalidInputError(f"{text!r} must be like schedule.epochs=5")
        try:
            settings[key.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key.strip()] = value.strip()
    return settings


def write_recipe(path: Path, recipe: Recipe) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomlkit.dumps(recipe.model_dump(mode="json", exclude_defaults=True)), "utf-8")
