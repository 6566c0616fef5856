"""
### Collect garbage

Shows the work files and superseded versions that nothing needs, in the log of `collect`.

- **Nothing is removed** unless you turn on *Remove*. Look first.
- **Runs in progress keep their files,** and pause while others are removed.
- **Removing costs the reuse of work:** a changed recipe then downloads its crawl again.
- **After a takedown,** this is what takes the text out of the store for good.
"""

from airflow.sdk import Param, dag, task

from crawlsift.jobs import IDLE_DAYS
from crawlsift.jobs.garbage import collect_garbage
from crawlsift.summaries.garbage import collected
from crawlsift_airflow import forms
from crawlsift_airflow.tasks import RETRIES, run_store

FORM = {
    "store": forms.STORE,
    "remove": Param(False, type="boolean", title="Remove", description="Otherwise, only show."),
    "idle_days": Param(
        IDLE_DAYS,
        type="number",
        minimum=0,
        title="Idle days",
        description="Take a run for dead once it has done nothing for this long.",
    ),
}


@task
def collect() -> None:
    with run_store() as store:
        form = forms.filled_in(FORM)
        found = collect_garbage(store.address, remove=form["remove"], idle_days=form["idle_days"])
        print(collected(found, removed=form["remove"]))


@dag(
    schedule=None,
    is_paused_upon_creation=False,
    max_active_runs=1,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def gc() -> None:
    collect()


gc()
