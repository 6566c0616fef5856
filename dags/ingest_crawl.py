"""
### Ingest a crawl

Turns crawl files into a validated, versioned release: extract, filter, dedup, validate, publish.

- **To try it,** trigger it as it is: the input `sample` is a small built-in crawl.
- **A whole crawl is about 90 TiB.** Set *Most files* to read a repeatable sample of it.
- **If a run fails,** the last error in the failed task's log says why, and nothing was published.
  Trigger it again: finished work is found in the store and reused.
- **The result** is in the log of `publish.commit`: the funnel, the release and its report.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import Any

from airflow.sdk import Param, TaskGroup, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from crawlsift import pipeline, summaries
from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.recipe import built_in_recipes, load_recipe, parse_overrides
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store

LINES = {"type": "string"}
FORM = {
    "inputs": Param(
        ["sample"],
        type="array",
        items=LINES,
        minItems=1,
        title="Inputs",
        description="One a line: a crawl id, a path listing, or files, folders and patterns.",
    ),
    "store": Param(
        os.environ.get("CRAWLSIFT_STORE", ""),
        type="string",
        title="Store",
        description="A folder that every worker sees, or an s3:// prefix.",
    ),
    "recipe": Param(
        "default",
        type="string",
        title="Recipe",
        description=f"A YAML file, or one of {', '.join(built_in_recipes())}.",
    ),
    "overrides": Param(
        None,
        type=["null", "array"],
        items=LINES,
        title="Overrides",
        description="One KEY=VALUE a line, such as filter.language.keep=en,zh",
    ),
    "name": Param(
        None,
        type=["null", "string"],
        title="Release name",
        description="By default main, or the crawl's id.",
    ),
    "max_files": Param(
        None,
        type=["null", "integer"],
        minimum=1,
        title="Most files",
        description="Read only this many files, spread over the input.",
    ),
}


@contextmanager
def run_store() -> Iterator[Store]:
    """The run's store. A failure that a retry cannot mend ends the task at once."""
    try:
        yield open_store(get_current_context()["params"]["store"])
    except TransientError:
        raise
    except CrawlsiftError as error:
        raise AirflowFailException(str(error)) from None


@task
def discover() -> list[str]:
    form = get_current_context()["params"]
    with run_store() as store:
        if unknown := form.keys() - FORM.keys():
            raise CrawlsiftError(f"Unknown keys {sorted(unknown)}: use {', '.join(FORM)}.")
        recipe = load_recipe(form["recipe"], parse_overrides(form["overrides"] or ()))
        return [pipeline.start(store, form["inputs"], recipe, form["name"], form["max_files"])]


@task
def plan(stage: str, done: Sequence[str]) -> list[pipeline.Task]:
    with run_store() as store:
        return pipeline.plan(store, stage, done)


@task(map_index_template="{{ task.op_kwargs.assigned.label }}")
def work(assigned: pipeline.Task) -> str:
    with run_store() as store:
        return pipeline.work(store, assigned)


@task
def commit(done: Sequence[str]) -> str:
    with run_store() as store:
        release = pipeline.publish(store, done)
        print(summaries.published(release))
        return release.location


@dag(
    schedule=None,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args={"retries": 2, "retry_delay": timedelta(seconds=30)},
)
def ingest_crawl() -> None:
    done: Any = discover()
    for name, stages in pipeline.GRAPH.items():
        with nullcontext() if name in pipeline.STAGES else TaskGroup(name) as group:
            for stage in stages:
                tasks = plan.override(task_id=f"plan_{stage.name}")(stage.name, done)
                done = work.override(task_id=stage.name).expand(assigned=tasks)
    commit.override(task_group=group)(done)


ingest_crawl()
