"""Ingest: from crawl files to a release."""

from collections.abc import Sequence

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import release
from crawlsift.recipe import Recipe
from crawlsift.releases.pointer import RELEASES, read_versions, refuse_stream
from crawlsift.releases.profile import recipe_digest
from crawlsift.releases.release import DEFAULT_NAME, current_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.settings import library_version
from crawlsift.stages.claims import renew
from crawlsift.stages.dedup.cluster import Cluster
from crawlsift.stages.dedup.drafting import public_recipe
from crawlsift.stages.dedup.earlier import earlier_indexes, earlier_names, unpublished
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.dedup.index import Index
from crawlsift.stages.dedup.match import Match
from crawlsift.stages.dedup.sentences import Repeats, Sentences
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.discover import crawl_id, discover
from crawlsift.stages.extract import Extract
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Request, Run, Sources
from crawlsift.stages.select import Select
from crawlsift.stages.stream.messages import SCHEME as KAFKA
from crawlsift.storage.store import WORK, Store

GRAPH: pipeline.Graph = {
    "extract": [Extract],
    "filter": [Filter, Select],
    "dedup": [Index, Match, Elect, Cluster, Sentences, Repeats, Write],
    **release.GRAPH,
}
STAGES = {stage.name: stage for stage in pipeline.stages_of(GRAPH)}


def start(
    store: Store,
    inputs: Sequence[str],
    recipe: Recipe,
    name: str | None = None,
    max_files: int | None = None,
    *,
    can_wait: bool = False,
) -> str:
    """Check what was asked for and find its files.

    A runner that `can_wait` polls `awaited` before dedup, for the crawls of `dedup.since`.
    Otherwise the releases to deduplicate against must exist already.
    """
    # A blank one, from a form or an unset variable, must not stand for the current folder.
    inputs = [text.strip() for text in inputs if text.strip()]
    if any(text.startswith(KAFKA) for text in inputs):
        raise CrawlsiftError("A Kafka topic has no end: follow it with `crawlsift stream`.")
    crawls = {crawl_id(text) for text in inputs}
    name = name or (len(crawls) == 1 and crawls.pop()) or DEFAULT_NAME
    refuse_stream(name, read_versions(store, name))
    request = request_for(name, recipe)
    if not (can_wait and recipe.dedup and recipe.dedup.since):
        earlier_indexes(store, request)
    own_folders = (store.locate(WORK), store.locate(RELEASES))
    sources = Sources(files=discover(inputs, recipe.discover, max_files, own_folders))
    run = Run.begin(store, name, request=request, sources=sources)
    return pipeline.started(run.having("takedowns", Takedowns.read(store)))


def request_for(name: str, recipe: Recipe) -> Request:
    models = {"crawlsift": library_version("crawlsift"), **recipe.models()}
    return Request(recipe=recipe, models=models, against=earlier_names(name, recipe))


def awaited(store: Store, done: Sequence[str]) -> list[str]:
    """The releases that the run's dedup needs, and that are not yet published."""
    return unpublished(store, pipeline.collect(store, done).request)


def keep_alive(store: Store, done: Sequence[str]) -> None:
    """For a run that only waits, which `gc` would in time take for dead."""
    renew(store, pipeline.collect(store, done).folder)


def is_published(store: Store, crawl: str, recipe: Recipe, max_files: int) -> bool:
    """Whether a crawl's current release has this recipe, and at least the files asked for."""
    if crawl_id(crawl) != crawl:
        raise CrawlsiftError(f"{crawl!r} is not a crawl's id.")
    current = current_release(store, crawl)
    if not current or current.profile.recipe != recipe_digest(public_recipe(recipe)):
        return False
    # A larger sample contains a smaller one, and the crawl may have no more to give.
    files = len(current.manifest.inputs)
    return files >= max_files or files >= len(discover([crawl], recipe.discover, files + 1, ()))
