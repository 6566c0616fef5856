"""Training on this machine's cores."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import loky

from crawlsift import pipeline
from crawlsift.classifiers.report import Classifier
from crawlsift.classifiers.training import SIDES, Training, finish, plan
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import load_recipe
from crawlsift.runners.local import Address, _bars, _pool
from crawlsift.storage.sources import open_store


def train_classifier(
    good: Address | Sequence[Address],
    store: Address,
    *,
    crawl: Address | Sequence[Address] = (),
    name: str | None = None,
    recipe: Address = "default",
    overrides: Mapping[str, Any] | None = None,
    seed: int = 0,
    workers: int | None = None,
    max_files: int | None = None,
    progress: bool = False,
) -> Classifier:
    """Fit a model that tells the good text from the crawl, and put it in the store.

    Both are inputs such as `run` takes. Without `crawl`, the store's release `name` stands for it.
    """
    if workers is not None and workers < 1:
        raise CrawlsiftError(f"The number of workers must be 1 or more, not {workers}.")
    opened, settings = open_store(store), load_recipe(recipe, overrides)
    training = Training(_listed(good), _listed(crawl), name, settings, max_files, seed)
    good_tasks, crawl_tasks = (plan(opened, training, side) for side in SIDES)
    tasks, workers = good_tasks + crawl_tasks, workers or loky.cpu_count()
    with _bars(progress) as bars, _pool(workers) as pool:
        work = partial(pipeline.work, opened)
        results = pool.map(work, tasks) if min(workers, len(tasks)) > 1 else map(work, tasks)
        done = list(bars.track(results, len(tasks), description="extract"))
        bars.add_task("fit", total=1)
        return finish(opened, training, done[: len(good_tasks)], done[len(good_tasks) :])


def _listed(inputs: Address | Sequence[Address]) -> list[str]:
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(each) for each in named]
