"""A recipe: every setting of a run, typed, and read from YAML."""

from crawlsift.recipe.loading import built_in_recipes, load_recipe, parse_overrides
from crawlsift.recipe.sections import Recipe

__all__ = ["Recipe", "built_in_recipes", "load_recipe", "parse_overrides"]
