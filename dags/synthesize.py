"""
### Synthesize

Has a model rewrite a part of a release, then filters, deduplicates, validates and publishes that.

- **The server** is an Airflow connection, by default `crawlsift_llm`: its whole URL as the host,
  such as `http://vllm:8000/v1`, and its key, if any, as the password.
- **Try *Dry run* first.** It sends nothing, logs an estimate in `ask`, and skips the rest.
- **`ask` is one task,** so *Concurrency* and *Budget* hold for the whole run. Runs take turns.
- **If `ask` fails,** its log says why. Answers are stored as they arrive: clear it, or trigger the
  DAG again with a larger budget, and only the missing ones are asked for.
- **The result** is in the log of `publish.commit`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from airflow.sdk import Connection, Param, dag, task
from airflow.sdk.exceptions import AirflowNotFoundException, AirflowSkipException

from crawlsift import synthesis
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import synthesize as job
from crawlsift.pipeline import MOST_TASKS
from crawlsift.recipe import parse_overrides
from crawlsift.summaries.synthesize import estimated
from crawlsift.synthesis.endpoint import Endpoint
from crawlsift_airflow import forms
from crawlsift_airflow.tasks import RETRIES, lay_out, lay_out_release, run_store

AMOUNT = ["null", "string", "number"]
FORM = {
    "store": forms.STORE,
    "name": forms.text_field("Source", "The release. By default main, or the only one."),
    "as_name": Param(
        "synthetic", type="string", title="Release name", description="What to call the result."
    ),
    "connection": Param(
        "crawlsift_llm", type="string", title="Connection", description="The server and its key."
    ),
    "model": Param("", type="string", title="Model", description="As the server names it."),
    "style": Param(
        "paraphrase",
        type="string",
        title="Style",
        description=f"One of {', '.join(synthesis.STYLES)}, or a template's file.",
    ),
    "languages": forms.lines_field(
        "Languages", "Only documents in these. One a line, such as en or zh."
    ),
    "min_score": Param(
        None,
        type=["null", "number"],
        title="Lowest score",
        description="Only documents with this quality_score or more.",
    ),
    "sample": Param(
        None, type=AMOUNT, title="Sample", description="Only this many, such as 1000 or 5%."
    ),
    "dry_run": Param(
        False, type="boolean", title="Dry run", description="Estimate the tokens, and send nothing."
    ),
    "budget": Param(
        None,
        type=AMOUNT,
        title="Budget",
        description="The most tokens that prompts and answers may take, such as 50M.",
    ),
    "partial": Param(
        False,
        type="boolean",
        title="Partial",
        description="If the budget runs out, publish what it covered.",
    ),
    "concurrency": Param(
        synthesis.CONCURRENCY, type="integer", title="Concurrency", description="Requests at once."
    ),
    "overrides": forms.OVERRIDES,
    **forms.CLUSTER,
}


def endpoint_of(form: Mapping[str, Any]) -> Endpoint:
    """The form names no URL, so it cannot send a connection's key to another host."""
    try:
        connection = Connection.get(form["connection"])
    except AirflowNotFoundException:
        connection = None
    if not connection or "://" not in (connection.host or "") or connection.port:
        raise CrawlsiftError(
            f"There must be a connection {form['connection']}, with the server's whole URL as its "
            "host, such as http://vllm:8000/v1, no port, and any key as its password."
        )
    return Endpoint(connection.host or "", (connection.password or "").strip(), form["concurrency"])


@task
def start() -> list[str]:
    with run_store() as store:
        form = forms.filled_in(FORM)
        job.tokens_in(form["budget"])
        started = job.start(
            store,
            form["as_name"],
            form["model"],
            form["style"],
            endpoint=None if form["dry_run"] else endpoint_of(form),
            name=form["name"],
            languages=forms.lines(form["languages"]),
            min_score=form["min_score"],
            sample=form["sample"],
            overrides=parse_overrides(form["overrides"] or ()),
        )
        return [started]


@task
def ask(done: Sequence[str]) -> list[str]:
    with run_store() as store:
        form = forms.filled_in(FORM)
        if form["dry_run"]:
            print(estimated(job.estimate(store, done[:])))
            raise AirflowSkipException("This is a dry run.")
        budget, partial = job.tokens_in(form["budget"]), form["partial"]
        return [job.ask(store, done[:], endpoint_of(form), budget=budget, partial=partial)]


@dag(
    schedule=None,
    is_paused_upon_creation=False,
    # Two at once would overfill the server.
    max_active_runs=1,
    max_active_tasks=MOST_TASKS,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def synthesize() -> None:
    started = start()
    lay_out_release(job.GRAPH, started, ask(lay_out(job.SPLITTING, started)[0]))


synthesize()
