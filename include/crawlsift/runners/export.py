"""Exporting a release."""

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
    tokenizer: Address | None = None,
    end_of_text: str | None = None,
    name: str | None = None,
    version: int | None = None,
    shard_size: int | str | None = None,
    compression: str | None = None,
    overwrite: bool = False,
    engine: str = "local",
    workers: int | None = None,
    progress: bool = False,
) -> Export:
    """Write a release as shards of one format, keeping those that are already there and sound.

    An export of another version of the release is replaced. Any other needs `overwrite`.
    """
    opened = open_store(store)
    with open_workers(engine, workers, progress=progress) as team:
        started = job.start(
            opened,
            to,
            format,
            tokenizer=tokenizer,
            end_of_text=end_of_text,
            name=name,
            version=version,
            shard_size=shard_size,
            compression=compression,
            overwrite=overwrite,
        )
        done = team.run(opened, job.GRAPH, started)
    return job.finish(opened, done)
