"""Making a synthetic release. Whatever the engine, this process sends the requests."""

from collections.abc import Mapping, Sequence
from typing import Any

from crawlsift import pipeline
from crawlsift.jobs import synthesize as job
from crawlsift.releases.release import Release
from crawlsift.runners.arguments import Address
from crawlsift.runners.workers import open_workers
from crawlsift.stages.synthesize.ask import Estimate
from crawlsift.storage.sources import open_store
from crawlsift.synthesis import CONCURRENCY, RETRIES, TIMEOUT
from crawlsift.synthesis.endpoint import Endpoint


def synthesize(
    store: Address,
    *,
    endpoint: str,
    model: str,
    style: Address,
    as_name: str,
    name: str | None = None,
    languages: str | Sequence[str] = (),
    min_score: float | None = None,
    sample: float | str | None = None,
    settings: Address | None = None,
    overrides: Mapping[str, Any] | None = None,
    api_key: str | None = None,
    concurrency: int = CONCURRENCY,
    retries: int = RETRIES,
    timeout: float = TIMEOUT,
    budget: int | str | None = None,
    partial: bool = False,
    engine: str = "local",
    workers: int | None = None,
    progress: bool = False,
) -> Release:
    """Have a model rewrite a part of the release `name`, and publish that as `as_name`.

    Raises CrawlsiftError, having published nothing, if the server fails or the budget runs out.
    The answers so far stay in the store, and no later call asks for them again.
    """
    opened, tokens = open_store(store), job.tokens_in(budget)
    server = Endpoint.of(endpoint, api_key, concurrency, retries, timeout)
    with open_workers(engine, workers, progress=progress) as team:
        started = job.start(
            opened,
            as_name,
            model,
            style,
            endpoint=server,
            name=name,
            languages=languages,
            min_score=min_score,
            sample=sample,
            settings=settings,
            overrides=overrides,
        )
        done, bar = team.run(opened, job.SPLITTING, started), team.bars.add_task("ask")

        def show(done: int, total: int) -> None:
            team.bars.update(bar, completed=done, total=total)

        with pipeline.ending_on_failure(opened, done):
            asked = job.ask(opened, done, server, budget=tokens, partial=partial, progress=show)
        done = team.run(opened, job.GRAPH, asked)
    return pipeline.publish(opened, done)


def estimate_synthesis(
    store: Address,
    *,
    model: str,
    style: Address,
    as_name: str = "synthetic",
    engine: str = "local",
    workers: int | None = None,
    progress: bool = False,
    **choices: Any,
) -> Estimate:
    """A dry run, which sends nothing. It takes `synthesize`'s `name` to `overrides`."""
    opened = open_store(store)
    with open_workers(engine, workers, progress=progress) as team:
        done = team.run(opened, job.SPLITTING, job.start(opened, as_name, model, style, **choices))
    return job.estimate(opened, done)
