"""
### Amend a release

Publishes a release's next version, without the pages that its store has taken down.

- **`takedown` starts it,** once for each release that needs it. Trigger that DAG, not this one.
- **If a run fails,** the last error in a failed task's log says why, and the version that holds
  the pages is still the current one. Clear the run of `takedown`.
- **The result** is in the log of `publish.commit`.
"""

from airflow.sdk import Param, dag, task

from crawlsift.jobs import takedown
from crawlsift.pipeline import MOST_TASKS
from crawlsift_airflow import forms
from crawlsift_airflow.tasks import RETRIES, lay_out_release, run_store

FORM = {
    "store": forms.STORE,
    "name": Param("main", type="string", title="Release", description="The one to amend."),
    **forms.CLUSTER,
}


@task
def start() -> list[str]:
    with run_store() as store:
        return [takedown.start(store, forms.filled_in(FORM)["name"])]


@dag(
    schedule=None,
    is_paused_upon_creation=False,
    max_active_tasks=MOST_TASKS,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def amend_release() -> None:
    lay_out_release(takedown.GRAPH, start())


amend_release()
