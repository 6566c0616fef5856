"""Exporting a release."""

from typing import Unpack

from crawlsift.exports.export import Export
from crawlsift.jobs import export as job
from crawlsift.runners.arguments import Address
from crawlsift.runners.workers import open_workers
from crawlsift.storage.sources import open_store


def export(
    store: Address,
    to: Address,
    *,
    format: str,
    engine: str = "local",
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[job.Options],
) -> Export:
    """Write a release as shards of one format, keeping those that are already there and sound.

    An export of another version of the release is replaced. Any other needs `overwrite`.
    """
    opened = open_store(store)
    with open_workers(engine, workers, progress=progress) as team:
        done = team.run(opened, job.GRAPH, job.start(opened, to, format, **options))
    return job.finish(opened, done)
