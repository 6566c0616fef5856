"""
### Take pages down

Records domains and URLs in the store, so that later runs leave them out. Then `amend_release`
publishes a new version of each release that holds such a page, with `takedown` in its ledger.

- **Skipped** means that the request is recorded, and that no current release holds such a page.
- **If `await_amend_release` fails,** its log names the run that failed. The request is recorded
  all the same. Mend the cause and clear this run.
- **The text is still in the store,** in earlier versions and work files, until `gc` removes those.
"""

from airflow.sdk import dag, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from crawlsift.jobs import takedown as job
from crawlsift_airflow import children, forms
from crawlsift_airflow.tasks import RETRIES, run_store

CHILD = "amend_release"
FORM = {
    "store": forms.STORE,
    "domains": forms.lines_field(
        "Domains", "One a line, such as example.com. Each stands for its subdomains too."
    ),
    "urls": forms.lines_field("URLs", "One page a line."),
    **forms.CLUSTER,
}


@task
def record() -> list[children.Order]:
    with run_store() as store:
        form = forms.filled_in(FORM)
        names = job.request(store, forms.lines(form["domains"]), forms.lines(form["urls"]))
    if not names:
        raise AirflowSkipException("Recorded. No current release holds such a page.")
    run = get_current_context()["run_id"]
    return [
        {
            "trigger_run_id": children.next_attempt(CHILD, children.name_of(name, run)),
            "conf": {"store": store.address, "name": name}
            | {key: form[key] for key in forms.CLUSTER},
        }
        for name in names
    ]


@dag(
    schedule=None,
    is_paused_upon_creation=False,
    # Two at once would amend the same version, and one of them would be refused.
    max_active_runs=1,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def takedown() -> None:
    children.delegate(CHILD, record())


takedown()
