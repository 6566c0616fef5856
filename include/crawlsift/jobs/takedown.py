"""Takedown: a release's next version, without the pages that the store has taken down."""

from collections.abc import Sequence

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.jobs import release
from crawlsift.releases.lookup import holds
from crawlsift.releases.pointer import RELEASES
from crawlsift.releases.release import Release, current_releases, open_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.draft import Draft
from crawlsift.stages.run import Run
from crawlsift.storage.store import RUNS, Store

GRAPH = release.GRAPH


def request(store: Store, domains: Sequence[str], urls: Sequence[str]) -> list[str]:
    """Add to the store's takedowns, and name the releases that need a new version."""
    require_store(store)
    if not (domains or urls or Takedowns.read(store)):
        raise CrawlsiftError("Give a domain or a URL to take down.")
    takedowns = Takedowns.record(store, domains, urls)
    return affected(current_releases(store.address), takedowns)


def require_store(store: Store) -> None:
    """Under a mistyped address, upkeep would seem done and have done nothing."""
    if not store.children(RELEASES)[1] and not store.children(RUNS)[1]:
        raise CrawlsiftError(f"There is no store at {store.address}.")


def affected(releases: Sequence[Release], takedowns: Takedowns) -> list[str]:
    """The names of those that hold a page that has been taken down."""
    return [each.name for each in releases if may_hold(each, takedowns)]


def pieces_to_amend(release: Release) -> list[Release]:
    takedowns = Takedowns.read(release.store)
    return [piece for piece in release.pieces if may_hold(piece, takedowns)]


def may_hold(release: Release, takedowns: Takedowns) -> bool:
    """A damaged release cannot say, and must not keep the others from being amended."""
    try:
        return holds(release, takedowns)
    except TransientError:
        raise
    except CrawlsiftError:
        return True


def start(store: Store, name: str) -> str:
    current = open_release(store.address, name)
    draft = Draft.amending(current, pieces_to_amend(current) or current.pieces[-1:])
    return pipeline.started(Run.begin(store, name, draft=draft))
