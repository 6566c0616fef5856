"""Training a classifier."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from crawlsift import pipeline
from crawlsift.classifiers.report import Classifier
from crawlsift.jobs import train as job
from crawlsift.recipe import load_recipe
from crawlsift.runners.arguments import Address, listed
from crawlsift.runners.workers import open_workers
from crawlsift.stages.extract import Extract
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
    engine: str = "local",
    workers: int | None = None,
    max_files: int | None = None,
    progress: bool = False,
) -> Classifier:
    """Fit a model that tells the good text from the crawl, and put it in the store.

    Both are inputs such as `run` takes. Without `crawl`, the store's release `name` stands for it.
    """
    opened, settings = open_store(store), load_recipe(recipe, overrides)
    training = job.Training(listed(good), listed(crawl), name, settings, max_files, seed)
    with open_workers(engine, workers, progress=progress) as team, ExitStack() as runs:
        tasks = []
        for side in job.SIDES:
            if started := job.start(opened, training, side):
                runs.callback(pipeline.end, opened, started)
            tasks.append(job.plan(opened, started))
        # Together, since each side may be a single file.
        done = team.work(opened, Extract.name, tasks[0] + tasks[1])
        team.bars.add_task("fit", total=1)
        return job.finish(opened, training, done[: len(tasks[0])], done[len(tasks[0]) :])
