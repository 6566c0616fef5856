"""A store's releases side by side: in what order, and which came before which."""

import os
from dataclasses import dataclass
from functools import cached_property

from crawlsift.releases.release import DEFAULT_NAME, Release, latest, list_releases, open_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.report.totals import totals
from crawlsift.stages.discover import crawl_id
from crawlsift.stages.validate.drift import precedes
from crawlsift.storage.sources import open_store


@dataclass(frozen=True)
class Catalogue:
    address: str
    releases: list[Release]
    takedowns: Takedowns

    @classmethod
    def read(cls, store: str | os.PathLike[str]) -> "Catalogue":
        releases = list_releases(store)
        takedowns = Takedowns.read(releases[0].store) if releases else Takedowns()
        return cls(open_store(store).address, releases, takedowns)

    @cached_property
    def current(self) -> list[Release]:
        """`main`, then crawls from the latest, then the others from the last published."""

        def rank(release: Release) -> tuple[bool, str, float]:
            crawl = (crawl_id(release.name) or "").replace("CC-MAIN", "~")
            return release.name == DEFAULT_NAME, crawl, release.version.published.timestamp()

        return sorted(latest(self.releases), key=rank, reverse=True)

    def choose(self, name: str | None, version: int | None) -> Release:
        """By default the first that can be read."""
        name = name or next((each.name for each in self.current if totals(each)), None)
        known = (each for each in self.versions(name) if version in (None, each.version.number))
        # Opening one that is not there says which ones are.
        return next(known, None) or open_release(self.address, name, version)

    def versions(self, name: str | None) -> list[Release]:
        """From the newest."""
        return [release for release in reversed(self.releases) if release.name == name]

    def previous(self, release: Release) -> Release | None:
        """The version before it, or else the crawl before it."""
        number = release.version.number
        older = [each for each in self.versions(release.name) if each.version.number < number]
        others = [each for each in self.current if each.name != release.name]
        crawls = [each for each in others if precedes(each, release.name)]
        return next(iter(older + crawls), None)
