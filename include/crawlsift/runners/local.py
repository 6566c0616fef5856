"""Ingesting and taking down."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest, takedown
from crawlsift.recipe import load_recipe
from crawlsift.releases.release import Release
from crawlsift.runners.workers import open_workers
from crawlsift.storage.sources import open_store

Address = str | os.PathLike[str]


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
        started = ingest.start(opened, listed(inputs), settings, name, max_files)
        done = team.run(opened, ingest.GRAPH, started)
    return pipeline.publish(opened, done)


def take_down(
    store: Address,
    *,
    domains: str | Sequence[str] = (),
    urls: str | Sequence[str] = (),
    engine: str = "local",
    workers: int | None = None,
    progress: bool = False,
) -> list[Release]:
    """Keep these out of the store's releases from now on, and return the versions that it took."""
    opened, amended, failures = open_store(store), [], []
    with open_workers(engine, workers, progress=progress) as team:
        for name in takedown.request(opened, listed(domains), listed(urls)):
            try:
                done = team.run(opened, takedown.GRAPH, takedown.start(opened, name))
                amended.append(pipeline.publish(opened, done))
            except CrawlsiftError as error:
                failures.append(f"'{name}' may still hold the pages: {error}")
    if failures:
        raise CrawlsiftError("\n".join([*failures, "Every other release is free of them."]))
    return amended


def listed(inputs: Address | Sequence[Address]) -> list[str]:
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(each) for each in named]
