"""How every task opens the store, fails, waits and is retried; and the tasks of a graph."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import Any

from airflow.sdk import TaskGroup, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.stages.extract import Extract
from crawlsift.stages.stage import Stage
from crawlsift.storage.store import Store
from crawlsift.summaries.release import published
from crawlsift_airflow import DOWNLOADS, assets, clusters
from crawlsift_airflow.stores import connected_store

RETRIES = {"retries": 2, "retry_delay": timedelta(seconds=30)}

_STOP = "stop"


def sensor(
    max_wait: timedelta = timedelta(minutes=1), **options: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Looks ever less often. In between it holds no worker slot, and needs no triggerer."""
    return task.sensor(
        mode="reschedule",
        poke_interval=5,
        exponential_backoff=True,
        max_wait=max_wait,
        timeout=timedelta(days=365).total_seconds(),
        **options,
    )


@contextmanager
def failing_fast() -> Iterator[None]:
    """A failure that a retry cannot mend ends the task at once."""
    try:
        yield
    except TransientError:
        raise
    except CrawlsiftError as error:
        raise AirflowFailException(str(error)) from None


@contextmanager
def run_store() -> Iterator[Store]:
    """The store of the run's form."""
    with failing_fast():
        yield connected_store(get_current_context()["params"]["store"])


@contextmanager
def _stopping_siblings() -> Iterator[None]:
    """After a failure such as a 403, the stage's other tasks fail without trying.

    A DAG's `fail_fast` spares the siblings of a mapped task. Nor are they skipped: clearing the
    failed tasks would then leave them out, and end the run green with nothing published.
    """
    own = get_current_context()["ti"]
    stage: dict[str, Any] = {"task_ids": [own.task_id], "run_ids": [own.run_id]}
    for stop in filter(None, own.xcom_pull([own.task_id], key=_STOP)):
        # A task that has been cleared keeps its XCom until it starts again.
        if own.get_ti_count(own.dag_id, stop["index"], **stage, states=["running", "failed"]):
            raise AirflowFailException(f"Not tried, since another task failed: {stop['reason']}")
    try:
        yield
    except AirflowFailException as error:
        own.xcom_push(_STOP, {"index": own.map_index, "reason": str(error)})
        raise


@task(map_index_template="{{ task.op_kwargs.assigned.label }}")
def work(assigned: Any) -> str:
    """Does a task, or has a cluster do a bundle of them."""
    with _stopping_siblings(), run_store() as store:
        if "tasks" in assigned:
            return clusters.drive(store, assigned)
        return pipeline.work(store, assigned)


# Last in line for a worker, so that days of downloads do not hold up a takedown or another run.
download = work.override(pool=DOWNLOADS, priority_weight=0, weight_rule="absolute")


@task
def plan(stage: str, done: Sequence[str]) -> list[clusters.Assigned]:
    with run_store() as store:
        kind = Stage.at(stage)
        # Airflow fetches a slice in one request, and otherwise makes one for each item.
        return clusters.bundled(kind.name, pipeline.plan(store, kind, done[:]))


@task(outlets=[assets.RELEASE])
def commit(done: Sequence[str]) -> str:
    with run_store() as store:
        release = pipeline.publish(store, done[:])
        print(published(release))
        assets.announce(release)
        return release.location


@task
def end(started: Sequence[str]) -> None:
    if started:
        with run_store() as store:
            pipeline.end(store, started)


def end_after(last: Any, started: Any, task_id: str = "end") -> None:
    """Add the task that ends a run, which a failed run reaches too."""
    ended: Any = end.override(task_id=task_id)(started)
    last >> ended.as_teardown(setups=started)


def lay_out(graph: pipeline.Graph, done: Any) -> tuple[Any, dict[str, Any]]:
    """Add a job's stages to the DAG. Returns the last one's receipts, and the groups by name."""
    groups: dict[str, Any] = {}
    for name, stages in graph.items():
        # A group cannot share its name with a task.
        with nullcontext() if name == stages[0].name else TaskGroup(name) as groups[name]:
            for stage in stages:
                tasks = plan.override(task_id=f"plan_{stage.name}")(stage.path(), done)
                worker = download if stage is Extract else work
                done = worker.override(task_id=stage.name).expand(assigned=tasks)
    return done, groups


def lay_out_release(graph: pipeline.Graph, started: Any, after: Any = None) -> dict[str, Any]:
    """The stages of a job that publishes, its commit and its end.

    `after` is the receipts of whatever comes between the start and these stages.
    """
    done, groups = lay_out(graph, started if after is None else after)
    end_after(commit.override(task_group=groups["publish"])(done), started)
    return groups
