"""The runner that uses this machine's cores."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from crawlsift import pipeline
from crawlsift.recipe import load_recipe
from crawlsift.releases.release import Release
from crawlsift.runners.workers import local_workers
from crawlsift.storage.sources import open_store

Address = str | os.PathLike[str]


def run(
    inputs: Address | Sequence[Address],
    store: Address,
    *,
    recipe: Address = "default",
    overrides: Mapping[str, Any] | None = None,
    name: str | None = None,
    workers: int | None = None,
    max_files: int | None = None,
    progress: bool = False,
) -> Release:
    """Turn the inputs into a validated release, reusing whatever work the store already holds.

    Raises CrawlsiftError, having published nothing, if that cannot be done.
    """
    opened, settings = open_store(store), load_recipe(recipe, overrides)
    with local_workers(workers, progress=progress) as team:
        done = [pipeline.start(opened, listed(inputs), settings, name, max_files)]
        for stage in pipeline.STAGES:
            done = team.work(opened, stage, pipeline.plan(opened, stage, done))
    return pipeline.publish(opened, done)


def listed(inputs: Address | Sequence[Address]) -> list[str]:
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(each) for each in named]
