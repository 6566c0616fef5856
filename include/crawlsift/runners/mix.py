"""Making a mix."""

from collections.abc import Mapping
from typing import Any

from crawlsift import pipeline
from crawlsift.jobs import mix as job
from crawlsift.recipe.mix import load_mix
from crawlsift.releases.release import Release
from crawlsift.runners.arguments import Address
from crawlsift.runners.workers import open_workers
from crawlsift.storage.sources import open_store


def mix(
    file: Address,
    store: Address,
    *,
    overrides: Mapping[str, Any] | None = None,
    name: str | None = None,
    engine: str = "local",
    workers: int | None = None,
    progress: bool = False,
) -> Release:
    """Draw a validated release from others in the store, as a mix file says.

    Raises CrawlsiftError, having published nothing, if a target cannot be met.
    """
    opened, settings = open_store(store), load_mix(file, overrides, name)
    with open_workers(engine, workers, progress=progress) as team:
        done = team.run(opened, job.GRAPH, job.start(opened, settings))
    return pipeline.publish(opened, done)
