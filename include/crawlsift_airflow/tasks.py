"""How every task opens the store, fails and is retried; and the task that does a stage's work."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from airflow.sdk import get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store

RETRIES = {"retries": 2, "retry_delay": timedelta(seconds=30)}


@contextmanager
def run_store() -> Iterator[Store]:
    """The run's store. A failure that a retry cannot mend ends the task at once."""
    try:
        yield open_store(get_current_context()["params"]["store"])
    except TransientError:
        raise
    except CrawlsiftError as error:
        raise AirflowFailException(str(error)) from None


@task(map_index_template="{{ task.op_kwargs.assigned.label }}")
def work(assigned: pipeline.Task) -> str:
    with run_store() as store:
        return pipeline.work(store, assigned)
