"""Taking pages down."""

from collections.abc import Sequence

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import takedown as job
from crawlsift.releases.release import Release
from crawlsift.runners.arguments import Address, listed
from crawlsift.runners.workers import open_workers
from crawlsift.storage.sources import open_store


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
        for name in job.request(opened, listed(domains), listed(urls)):
            try:
                done = team.run(opened, job.GRAPH, job.start(opened, name))
                amended.append(pipeline.publish(opened, done))
            except CrawlsiftError as error:
                failures.append(f"'{name}' may still hold the pages: {error}")
    if failures:
        raise CrawlsiftError("\n".join([*failures, "Every other release is free of them."]))
    return amended
