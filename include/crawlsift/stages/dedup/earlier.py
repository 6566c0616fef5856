"""The earlier releases that a run is deduplicated against.

They follow from the recipe and the list of crawls, never from what the store happens to hold, so
the order in which a backfill's runs finish cannot change a result. A run waits for them instead.
"""

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import Recipe
from crawlsift.releases.pointer import folder_of
from crawlsift.releases.release import Release, current_release
from crawlsift.stages.catalogue import Catalogue
from crawlsift.stages.run import Request
from crawlsift.steps.minhash import INDEX_FORMAT
from crawlsift.storage.files import File
from crawlsift.storage.store import Store
from crawlsift.storage.versioned import refuse_newer


def crawls_before(name: str, recipe: Recipe) -> list[str]:
    """Those that `dedup.since` stands for, from the oldest."""
    if not (first := recipe.dedup and recipe.dedup.since):
        return []
    crawls = Catalogue.read(recipe.discover.catalogue).ids()
    for crawl, what in ((first.upper(), "dedup.since"), (name, "With dedup.since, the name")):
        if crawl not in crawls:
            raise CrawlsiftError(f"{what} must be a crawl's id, and '{crawl}' is not listed.")
    return crawls[crawls.index(first.upper()) : crawls.index(name)]


def earlier_names(name: str, recipe: Recipe) -> list[str]:
    if not recipe.dedup:
        return []
    names = {*recipe.dedup.against, *crawls_before(name, recipe)}
    if name in names:
        raise CrawlsiftError(f"'{name}' cannot be deduplicated against itself: use another name.")
    return sorted(names, key=folder_of)


def unpublished(store: Store, request: Request) -> list[str]:
    """Those that the run has to wait for. One that it cannot use is refused at once."""
    return [name for name in request.against if _index_of(store, name, request.recipe) is None]


def earlier_indexes(store: Store, request: Request) -> dict[str, list[File]]:
    """The index files of each, by name."""
    indexes = {name: _index_of(store, name, request.recipe) for name in request.against}
    if missing := [name for name, files in indexes.items() if files is None]:
        raise CrawlsiftError(
            f"The recipe deduplicates against releases that {store.address} does not have: "
            f"{', '.join(missing)}. Publish them first."
        )
    return {name: files or [] for name, files in indexes.items()}


def _index_of(store: Store, name: str, recipe: Recipe) -> list[File] | None:
    if not (release := current_release(store, name)):
        return None
    check_index(release, recipe)
    return release.files("index")


def index_settings(release: Release) -> dict[str, int | str]:
    """What its index was made with. Empty if it has none."""
    settings = release.manifest.index or {}
    refuse_newer(int(settings.get("format", 0)), INDEX_FORMAT, f"The index of '{release.name}'")
    return settings


def check_index(release: Release, recipe: Recipe) -> None:
    theirs, ours = index_settings(release), recipe.dedup.index() if recipe.dedup else {}
    refusal = f"Cannot deduplicate against '{release.name}'"
    if not theirs:
        raise CrawlsiftError(f"{refusal}: it was made without dedup, so it has no index.")
    differences = [
        f"{key} is {theirs.get(key, 'not set')} there and {value} here"
        for key, value in ours.items()
        if theirs.get(key) != value
    ]
    if differences:
        raise CrawlsiftError(
            f"{refusal}, whose index has other settings: {'; '.join(differences)}."
        )
