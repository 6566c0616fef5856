"""What each of many releases amounts to."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.release import Release
from crawlsift.storage.files import File

_CONCURRENT_READS = 10


class Totals(NamedTuple):
    pages: int
    documents: int
    tokens: int


class Listed(NamedTuple):
    release: Release
    totals: Totals | None
    """None if its profile cannot be read, which must not hide the other releases."""


_TOTALS: dict[File, Totals] = {}
"""By profile, so that a server reads each one once."""


def listed(releases: list[Release]) -> list[Listed]:
    with ThreadPoolExecutor(_CONCURRENT_READS) as pool:
        return list(map(Listed, releases, pool.map(totals, releases)))


def totals(release: Release) -> Totals | None:
    if (file := release.version.profile) not in _TOTALS:
        try:
            profile = release.profile
        except CrawlsiftError:
            return None
        _TOTALS[file] = Totals(profile.pages, profile.documents, profile.estimated_tokens)
    return _TOTALS[file]
