"""
### Train a quality classifier

Fits a fastText model that tells good text (Wikipedia, papers, textbooks) from the crawl.

- **Give good text in every language that you want scored.** Others get no score, and are kept.
- **The crawl** is a release in the store, so run `ingest_crawl` first; `extract_crawl` is then
  skipped. Or fill in *Crawl inputs*.
- **If a run fails,** the last error in the failed task's log says why. Trigger it again: files
  that were extracted are found in the store and reused.
- **The result** is in the log of `fit`: precision and recall by language, and the model's address.
  To use it, give `ingest_crawl` the overrides `filter.quality.model=ADDRESS` and, say,
  `filter.quality.top_share=0.3`.
"""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import Param, dag, task

from crawlsift import pipeline
from crawlsift.jobs import train
from crawlsift.stages.extract import Extract
from crawlsift.summaries.train import trained
from crawlsift_airflow import clusters, forms
from crawlsift_airflow.tasks import RETRIES, download, end_after, run_store

FORM = {
    "good": Param(
        type="array",
        items=forms.LINES,
        minItems=1,
        title="Good text",
        description="One a line: files, folders, patterns or path listings.",
    ),
    "store": forms.STORE,
    "name": forms.text_field(
        "Release", "The release to set against it. By default main, or the only one."
    ),
    "crawl": forms.lines_field(
        "Crawl inputs", "Instead of a release. One a line: a crawl id, files, folders or patterns."
    ),
    "recipe": forms.RECIPE,
    "overrides": forms.OVERRIDES,
    "max_files": forms.MAX_FILES,
    "seed": Param(
        0,
        type="integer",
        minimum=0,
        title="Seed",
        description="Decides the sample and what is held out.",
    ),
    **forms.CLUSTER,
}


def asked() -> train.Training:
    form = forms.filled_in(FORM)
    good, crawl = forms.lines(form["good"]), forms.lines(form["crawl"])
    return train.Training(
        good=good,
        crawl=crawl,
        name=form["name"],
        recipe=forms.recipe_of(form),
        max_files=forms.max_files_of(form, good + crawl),
        seed=form["seed"],
    )


@task
def discover(side: train.Side) -> list[str]:
    with run_store() as store:
        return train.start(store, asked(), side)


@task
def plan(started: Sequence[str]) -> list[clusters.Assigned]:
    with run_store() as store:
        return clusters.bundled(Extract.name, train.plan(store, started))


@task(trigger_rule="none_failed")
def fit(good: Sequence[str], crawl: Sequence[str] | None) -> str:
    with run_store() as store:
        classifier = train.finish(store, asked(), good[:], crawl[:] if crawl else ())
        print(trained(classifier))
        return classifier.address


@dag(
    schedule=None,
    is_paused_upon_creation=False,
    max_active_tasks=pipeline.MOST_TASKS,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def train_classifier() -> None:
    started: dict[str, Any] = {}
    done: list[Any] = []
    for side in train.SIDES:
        started[side] = discover.override(task_id=f"discover_{side}")(side)
        tasks = plan.override(task_id=f"plan_{side}")(started[side])
        done.append(download.override(task_id=f"extract_{side}").expand(assigned=tasks))
    fitted = fit(*done)
    for side in train.SIDES:
        end_after(fitted, started[side], f"end_{side}")


train_classifier()
