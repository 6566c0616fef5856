"""What a month's run is asked for, which crawls are its own, and which of those are still due."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import Param, get_current_context

from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest
from crawlsift.stages.catalogue import Catalogue
from crawlsift.stages.dedup.earlier import crawls_before
from crawlsift.stages.discover import NoListingError, require_listing
from crawlsift_airflow import children, forms
from crawlsift_airflow.standing import StandingForm
from crawlsift_airflow.stores import connected_store

CHILD = "ingest_crawl"
VARIABLE = "crawlsift_monthly"

_EXAMPLE = '{"max_files": 10}'
_TICK = "The UI's backfill ignores its form unless you tick Override parameters on existing runs."
_HANDED_OVER = "known_until"
_FIELDS = {
    "max_files": Param(
        None,
        f"Of each crawl. {forms.HOW_MANY} Empty fields are taken from the Variable {VARIABLE}. "
        f"{_TICK}",
        **forms.MAX_FILES.schema,
    ),
    "store": forms.STORE,
    "recipe": forms.RECIPE,
    "languages": forms.LANGUAGES,
    "overrides": forms.OVERRIDES,
    "grace_days": Param(
        21,
        type="integer",
        minimum=0,
        title="Days of grace",
        description="How long after the month's end to wait for a crawl that is not listed yet.",
    ),
    **forms.CLUSTER,
}

_STANDING = StandingForm(VARIABLE, _EXAMPLE, _FIELDS)
FORM = _STANDING.params


def settings() -> dict[str, Any]:
    chosen = _STANDING.answers()
    if not chosen["max_files"]:
        raise CrawlsiftError(
            "Nothing was downloaded, because nobody has said how many files to read of each crawl. "
            f"Set the Variable {VARIABLE} to, say, {_EXAMPLE} and clear this run, or give "
            f"max_files to a backfill. {_TICK} {forms.HOW_MANY}"
        )
    return chosen


def crawls(catalogue: Catalogue, grace_days: int) -> list[str] | None:
    """The month's, and any that the last run gave up on. None while more may yet be listed."""
    own, (start, end) = get_current_context()["ti"], _month()
    deadline = end + timedelta(days=grace_days)
    if catalogue.may_lack(end) and datetime.now(UTC) < deadline:
        print(f"A crawl of {start:%B %Y} may be listed late: waiting, until {deadline:%d %B}.")
        return None
    last_run = f"scheduled__{start.isoformat()}"
    if left := own.xcom_pull(own.task_id, key=_HANDED_OVER, run_id=last_run):
        start = datetime.fromisoformat(left)
    own.xcom_push(_HANDED_OVER, min(max(start, catalogue.known_until()), end).isoformat())
    return catalogue.ended(start, end)


def orders(own: Sequence[str], asked: Mapping[str, Any]) -> list[children.Order]:
    """From the oldest.

    They include the earlier crawls that `dedup.since` needs. Leaving those to their own months
    would deadlock a backfill that has no room left to start them.
    """
    store, recipe = connected_store(asked["store"]), forms.recipe_of(asked)
    request = [store.address, recipe.model_dump(mode="json"), asked["max_files"]]
    conf = {key: asked[key] for key in FORM if key != "grace_days"}
    chain = crawls_before(own[-1], recipe)
    due: list[children.Order] = []
    after = None
    for crawl in [*(crawl for crawl in own[:-1] if crawl not in chain), *chain, own[-1]]:
        name = children.name_of(crawl, request)
        # Before looking in the store, or a run that ended in between would be repeated.
        run = children.next_attempt(CHILD, name)
        try:
            if ingest.is_published(store, crawl, recipe, asked["max_files"]):
                print(f"{crawl} is already published with this recipe.")
                continue
            require_listing(crawl, recipe.discover)
        except NoListingError as error:
            if crawl in chain:
                raise
            print(f"Skipped: {error}")
            continue
        due.append({"trigger_run_id": run, "conf": conf | {"inputs": [crawl], "after": after}})
        after = name if crawl in chain else None
    return due


def _month() -> tuple[datetime, datetime]:
    """A run that was triggered without a date takes the last whole month."""
    run = get_current_context()["dag_run"]
    end = _first_day(run.data_interval_end or run.run_after)
    return _first_day(end - timedelta(days=1)), end


def _first_day(moment: datetime) -> datetime:
    return datetime(*moment.utctimetuple()[:2], 1, tzinfo=UTC)
