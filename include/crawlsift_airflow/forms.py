"""The fields that several trigger forms have, and how a task reads them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from airflow.sdk import Param, get_current_context

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import Recipe, built_in_recipes, load_recipe, parse_overrides
from crawlsift.runners.engines import ENGINES
from crawlsift.stages.discover import crawl_id

LINES = {"type": "string"}
HOW_MANY = "A crawl is up to 100,000 files of 1 GiB; 1000000 stands for all of any crawl."


def text_field(title: str, description: str) -> Param:
    """It may be left empty."""
    return Param(None, description, type=["null", "string"], title=title)


def lines_field(title: str, description: str) -> Param:
    """It may be left empty."""
    return Param(None, description, type=["null", "array"], items=LINES, title=title)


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
LANGUAGES = lines_field(
    "Languages", "One a line, such as en or zh. By default, those that the recipe keeps."
)
OVERRIDES = lines_field("Overrides", "One KEY=VALUE a line, such as dedup.minhash.threshold=0.9")
MAX_FILES = Param(
    None,
    type=["null", "integer"],
    minimum=1,
    title="Most files",
    description=f"Read only this many, spread over the input. A crawl id needs it. {HOW_MANY}",
)
CLUSTER = {
    "engine": Param(
        os.environ.get("CRAWLSIFT_ENGINE") or "local",
        type="string",
        enum=list(ENGINES),
        values_display={"local": "Airflow's workers", "ray": "Ray", "spark": "Spark"},
        section="Cluster",
        title="Engine",
        description="Who does the work. The connection crawlsift_ray or crawlsift_spark says "
        "where the cluster is.",
    ),
    "workers": Param(
        None,
        type=["null", "integer"],
        minimum=1,
        section="Cluster",
        title="Tasks at once",
        description="On Ray or Spark. By default as many as it has cores for, but for downloads.",
    ),
}


def filled_in(form: Mapping[str, Param]) -> Mapping[str, Any]:
    """This run's answers. Airflow itself would accept a misspelt key, and ignore it."""
    answers = get_current_context()["params"]
    refuse_unknown(answers, form, "The run's configuration")
    return answers


def refuse_unknown(keys: Iterable[str], form: Mapping[str, Param], source: str) -> None:
    if unknown := sorted(set(keys) - form.keys()):
        raise CrawlsiftError(f"{source} has unknown keys {unknown}: use {', '.join(form)}.")


def lines(answer: Iterable[str] | None) -> list[str]:
    return [line.strip() for line in answer or () if line.strip()]


def overrides_of(answers: Mapping[str, Any]) -> dict[str, Any]:
    overrides = parse_overrides(answers["overrides"] or ())
    if languages := lines(answers.get("languages")):
        if "filter.language.keep" in overrides:
            raise CrawlsiftError("Give the languages once: in their field, or as an override.")
        overrides["filter.language.keep"] = languages
    return overrides


def recipe_of(answers: Mapping[str, Any]) -> Recipe:
    return load_recipe(answers["recipe"], overrides_of(answers))


def max_files_of(answers: Mapping[str, Any], inputs: Iterable[str] | None) -> int | None:
    """A field left empty must not be what downloads a whole crawl."""
    max_files: int | None = answers["max_files"]
    for text in lines(inputs):
        if not max_files and (crawl := crawl_id(text)):
            raise CrawlsiftError(
                f"Say how many files of {crawl} to read: set max_files. {HOW_MANY}"
            )
    return max_files
