"""The runner that uses this machine's cores."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import contextmanager
from typing import Any

import loky
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import load_recipe
from crawlsift.releases.release import Release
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
    if workers is not None and workers < 1:
        raise CrawlsiftError(f"The number of workers must be 1 or more, not {workers}.")
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    opened, settings = open_store(store), load_recipe(recipe, overrides)
    done = [pipeline.start(opened, [os.fspath(each) for each in named], settings, name, max_files)]
    workers = workers or loky.cpu_count()
    with _bars(progress) as bars, _pool(workers) as pool:
        for stage in pipeline.STAGES:
            tasks = pipeline.plan(opened, stage, done)
            bar = bars.add_task(stage, total=len(tasks))
            if workers == 1 or len(tasks) == 1:
                done = [pipeline.work(opened, task) for task in bars.track(tasks, task_id=bar)]
            else:
                futures = [pool.submit(pipeline.work, opened, task) for task in tasks]
                for future in bars.track(as_completed(futures), len(tasks), task_id=bar):
                    future.result()
                done = [future.result() for future in futures]
    return pipeline.publish(opened, done)


def _bars(wanted: bool) -> Progress:
    console = Console(stderr=True)
    columns = SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn()
    return Progress(
        *columns, TimeElapsedColumn(), console=console, disable=not (wanted and console.is_terminal)
    )


@contextmanager
def _pool(workers: int) -> Iterator[loky.ProcessPoolExecutor]:
    # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in the caller's script.
    pool = loky.ProcessPoolExecutor(workers)
    try:
        yield pool
    except BrokenExecutor:
        raise CrawlsiftError(
            "A worker was killed, perhaps for lack of memory. Run again, with fewer workers if "
            "need be: finished work is kept."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
