"""Training a classifier, for the command and for Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from crawlsift.classifiers.report import Classifier
from crawlsift.jobs.train import SIDES, Training, finish, plan
from crawlsift.recipe import load_recipe
from crawlsift.runners.arguments import Address, listed
from crawlsift.runners.workers import open_workers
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
    training = Training(listed(good), listed(crawl), name, settings, max_files, seed)
    good_tasks, crawl_tasks = (plan(opened, training, side) for side in SIDES)
    with open_workers(engine, workers, progress=progress) as team:
        done = team.work(opened, "extract", good_tasks + crawl_tasks)
        team.bars.add_task("fit", total=1)
        return finish(opened, training, done[: len(good_tasks)], done[len(good_tasks) :])
