"""
### Ingest CC-NEWS as it appears

Every hour, appends the CC-NEWS files that are new to one release, deduplicated against all that it
holds. The release itself records which files it has taken, so runs can fail, or be skipped or
repeated, and no file is lost or read twice.

- **Say from when first.** Set the Variable `crawlsift_news` to, say, `{"since": "2025-01"}`, and
  unpause this DAG. It takes every key of this DAG's form. A month is about 500 files of 1 GiB.
- **Skipped** means that no file was new.
- **The first run is long:** it catches up, and publishes a version after every few files.
- **The recipe cannot change** under one name. To change it, give another *Release name* too.
- **Workers keep a copy of the release's index** in their cache. One that has none fetches it first.
"""

from datetime import UTC, datetime

from airflow.sdk import Param, dag, task
from airflow.sdk.exceptions import AirflowSkipException

import crawlsift
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.release import Release
from crawlsift.summaries.release import published
from crawlsift_airflow import DOWNLOADS, assets, forms
from crawlsift_airflow.standing import StandingForm
from crawlsift_airflow.stores import connected_store
from crawlsift_airflow.tasks import RETRIES, failing_fast

VARIABLE, EXAMPLE = "crawlsift_news", '{"since": "2025-01"}'
FORM = StandingForm(
    VARIABLE,
    EXAMPLE,
    {
        "since": Param(
            None,
            type=["null", "string"],
            pattern=r"^\d{4}-\d\d$",
            title="Since",
            description="The month that a new release begins with, as YYYY-MM. Empty fields are "
            f"taken from the Variable {VARIABLE}.",
        ),
        "store": forms.STORE,
        "recipe": forms.RECIPE,
        "languages": forms.LANGUAGES,
        "overrides": forms.OVERRIDES,
        "name": Param("CC-NEWS", "By default CC-NEWS.", type="string", title="Release name"),
        "skip_lost": Param(
            False,
            type="boolean",
            title="Skip lost months",
            description="Go on past an earlier month that has no listing.",
        ),
    },
)


@task(pool=DOWNLOADS, outlets=[assets.RELEASE])
def extract_and_append() -> str:
    versions: list[Release] = []
    with failing_fast():
        asked = FORM.answers()
        if not asked["since"]:
            raise CrawlsiftError(
                "Nothing was downloaded, because nobody has said which month to begin with. "
                f"Set the Variable {VARIABLE} to, say, {EXAMPLE}."
            )
        crawlsift.stream(
            f"CC-NEWS-{asked['since']}",
            connected_store(asked["store"]).address,
            recipe=asked["recipe"],
            overrides=forms.overrides_of(asked),
            name=asked["name"],
            skip_lost=asked["skip_lost"],
            to_end=True,
            workers=1,  # A Celery task may not start a process pool.
            on_version=versions.append,
        )
        if not versions:
            raise AirflowSkipException("No file is new.")
        print(published(versions[-1]))
        assets.announce(versions[-1])
        return versions[-1].location


@dag(
    schedule="@hourly",
    start_date=datetime(2016, 8, 1, tzinfo=UTC),
    catchup=False,
    is_paused_upon_creation=True,
    max_active_runs=1,
    params=FORM.params,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def ingest_news() -> None:
    extract_and_append()


ingest_news()
