"""A recipe by its name or file, with what it extends and what overrides it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.layers import checked, layer_of
from crawlsift.recipe.sections import Recipe
from crawlsift.recipe.yaml_files import Tree, normal_key, parse_yaml, read_layer

_BUILT_IN = Path(__file__).with_name("builtin")


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def load_recipe(
    recipe: str | os.PathLike[str] = "default", overrides: Mapping[str, Any] | None = None
) -> Recipe:
    """A built-in recipe or a YAML file, with overrides such as `{"filter.pii": "off"}`."""
    layers = [*_layers(recipe_name(recipe), Path()), layer_of(overrides)]
    return checked(Recipe, layers, "The recipe", also_known=["extends"])


def recipe_name(recipe: object) -> str:
    if not isinstance(recipe, str | os.PathLike):
        raise CrawlsiftError("A recipe is a name or a YAML file. Give settings as `overrides`.")
    return os.fspath(recipe)


def parse_overrides(assignments: Iterable[str]) -> Tree:
    """Overrides from `KEY=VALUE` strings, whose values are YAML."""
    overrides = {}
    for assignment in filter(str.strip, assignments):
        key, equals, value = assignment.partition("=")
        if not (equals and value.strip()):
            raise CrawlsiftError(f"'{assignment}' sets nothing: write KEY=VALUE.")
        overrides[key.strip()] = parse_yaml(value.encode(), f"The value of {key}")
    return overrides


def _layers(name: str, folder: Path, seen: tuple[Path, ...] = ()) -> list[Tree]:
    """A recipe's settings, after those of the recipes that it extends."""
    built_in = name.lower() in built_in_recipes()
    # Unlike pathlib, os.path does not raise for a name that no file could have.
    typed = os.path.expanduser(name)  # noqa: PTH111
    path = _BUILT_IN / f"{name.lower()}.yaml" if built_in else folder / typed
    if not os.path.isfile(path):  # noqa: PTH113
        names = ", ".join(built_in_recipes())
        raise CrawlsiftError(f"There is no recipe '{name}': give a YAML file, or one of {names}.")
    if (path := path.resolve()) in seen:
        raise CrawlsiftError(f"The recipe {path} extends itself.")
    tree = read_layer(path, "recipe")
    parent = tree.pop(next((key for key in tree if normal_key(key) == "extends"), ""), None)
    return [*(_layers(str(parent), path.parent, (*seen, path)) if parent else ()), tree]
