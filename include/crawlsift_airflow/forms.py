"""The fields that several trigger forms have, and how a task reads them."""

import os
from collections.abc import Mapping
from typing import Any

from airflow.sdk import Param, get_current_context

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import Recipe, built_in_recipes, load_recipe, parse_overrides

LINES = {"type": "string"}

STORE = Param(
    os.environ.get("CRAWLSIFT_STORE", ""),
    type="string",
    title="Store",
    description="A folder that every worker sees, or an s3:// prefix.",
)
RECIPE = Param(
    "default",
    type="string",
    title="Recipe",
    description=f"A YAML file, or one of {', '.join(built_in_recipes())}.",
)
OVERRIDES = Param(
    None,
    type=["null", "array"],
    items=LINES,
    title="Overrides",
    description="One KEY=VALUE a line, such as filter.language.keep=en,zh",
)
MAX_FILES = Param(
    None,
    type=["null", "integer"],
    minimum=1,
    title="Most files",
    description="Read only this many files, spread over the input.",
)


def filled_in(form: Mapping[str, Param]) -> Mapping[str, Any]:
    """This run's answers. Airflow itself would accept a misspelt key, and ignore it."""
    answers = get_current_context()["params"]
    if unknown := answers.keys() - form.keys():
        raise CrawlsiftError(f"Unknown keys {sorted(unknown)}: use {', '.join(form)}.")
    return answers


def recipe_of(answers: Mapping[str, Any]) -> Recipe:
    return load_recipe(answers["recipe"], parse_overrides(answers["overrides"] or ()))
