"""
### Ingest a crawl

Turns crawl files into a validated, versioned release: extract, filter, dedup, validate, publish.

- **To try it,** trigger it as it is: the input `sample` is a small built-in crawl.
- **A whole crawl is about 90 TiB,** so a crawl id needs *Most files*. It reads a repeatable sample.
- **If a run fails,** the last error in a failed task's log says why, and nothing was published.
  Clear the failed tasks, or trigger it again: finished work is found in the store and reused.
- **After a 403,** the files that are left are not asked for. Common Crawl answers so to too many
  requests: make the pool `crawlsift_downloads` smaller, and wait some hours.
- **If `extract` stays scheduled,** that pool is full, or missing.
- **With `dedup.since`,** `await_earlier_crawls` holds dedup back until those crawls are published.
- **The result** is in the log of `publish.commit`: the funnel, the release and its report.
"""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import Param, dag, task

from crawlsift.jobs import ingest
from crawlsift.pipeline import MOST_TASKS
from crawlsift_airflow import children, forms
from crawlsift_airflow.tasks import RETRIES, lay_out_release, run_store, sensor

FORM = {
    "inputs": Param(
        ["sample"],
        type="array",
        items=forms.LINES,
        minItems=1,
        title="Inputs",
        description="One a line: a crawl id, a path listing, or files, folders and patterns.",
    ),
    "max_files": forms.MAX_FILES,
    "store": forms.STORE,
    "recipe": forms.RECIPE,
    "languages": forms.LANGUAGES,
    "overrides": forms.OVERRIDES,
    "name": forms.text_field("Release name", "By default main, or the crawl's id."),
    "after": Param(
        None,
        type=["null", "string"],
        section="Set by ingest_monthly",
        title="After",
        description="The run that dedup waits for, since it is remaking an earlier crawl.",
    ),
    **forms.CLUSTER,
}


@task
def discover() -> list[str]:
    with run_store() as store:
        form = forms.filled_in(FORM)
        recipe, max_files = forms.recipe_of(form), forms.max_files_of(form, form["inputs"])
        return [ingest.start(store, form["inputs"], recipe, form["name"], max_files, can_wait=True)]


@sensor()
def await_earlier_crawls(started: Sequence[str]) -> bool:
    with run_store() as store:
        ingest.keep_alive(store, started)
        after = forms.filled_in(FORM)["after"]
        if after and not children.have_succeeded("ingest_crawl", [after]):
            return False
        if missing := ingest.awaited(store, started):
            print(f"Waiting for these to be published: {', '.join(missing)}")
        return not missing


@dag(
    schedule=None,
    is_paused_upon_creation=False,
    # More than there are crawls, so runs that wait never keep out the one that they wait for.
    max_active_runs=512,
    max_active_tasks=MOST_TASKS,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def ingest_crawl() -> None:
    started: Any = discover()
    await_earlier_crawls(started) >> lay_out_release(ingest.GRAPH, started)["dedup"]


ingest_crawl()
