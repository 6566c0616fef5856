"""Ingesting crawl files."""

from collections.abc import Mapping, Sequence
from typing import Any

from crawlsift import pipeline
from crawlsift.jobs import ingest as job
from crawlsift.recipe import load_recipe
from crawlsift.releases.release import Release
from crawlsift.runners.arguments import Address, listed
from crawlsift.runners.workers import open_workers
from crawlsift.storage.sources import open_store


def run(
    inputs: Address | Sequence[Address],
    store: Address,
    *,
    recipe: Address = "default",
    overrides: Mapping[str, Any] | None = None,
    name: str | None = None,
    engine: str = "local",
    workers: int | None = None,
    max_files: int | None = None,
    progress: bool = False,
) -> Release:
    """Turn the inputs into a validated release, reusing whatever work the store already holds.

    Raises CrawlsiftError, having published nothing, if that cannot be done.
    """
    opened, settings = open_store(store), load_recipe(recipe, overrides)
    with open_workers(engine, workers, progress=progress) as team:
        started = job.start(opened, listed(inputs), settings, name, max_files)
        done = team.run(opened, job.GRAPH, started)
    return pipeline.publish(opened, done)
