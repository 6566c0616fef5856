"""What became of a page, and why."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any, Self

from crawlsift.documents import LINEAGE, ORIGINS, SPLICED
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.lookup import find, id_key, keys_for, rows_at
from crawlsift.releases.reasons import survivor_release
from crawlsift.releases.release import Release, current_releases, open_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.storage.files import Stored

MOST_FATES = 20
"""For each release. A crawl can hold one URL thousands of times."""
_OPENING_CHARACTERS = 300
_CONCURRENT_RELEASES = 8
_WITHHELD = "[taken down]"
_DOCUMENT_FACTS = (
    *("id", "url", "file_path", "offset", "date", "language", "duplicate_count"),
    "source",
    *SPLICED,
    *LINEAGE.names,
)


class Fate(Stored):
    """Of one capture of a page. It was kept, unless it has a `reason`."""

    release: str
    version: int
    id: str
    url: str | None
    file_path: str | None
    offset: int | None

    stage: str | None = None
    reason: str | None = None
    value: float | None = None
    limit: float | None = None
    duplicate_of: str | None = None
    survivor: "Fate | None" = None
    """What became of `duplicate_of`, if its release is still in the store."""

    date: str | None = None
    language: str | None = None
    duplicate_count: int | None = None
    characters: int | None = None
    opening: str | None = None

    source: str | None = None
    """In a mix, the release that it was drawn from."""
    spliced_id: str | None = None
    spliced_url: str | None = None
    """In a mix, the page whose text it ends in. Asking for that page finds this row too."""

    synthetic: bool | None = None
    source_id: str | None = None
    model: str | None = None
    prompt_digest: str | None = None

    @classmethod
    def of(cls, release: Release, row: dict[str, Any], takedowns: Takedowns, opening: int) -> Self:
        """From a document or a row of the ledger. Quotes `opening` characters of a text."""
        known = row
        if (text := row.get("text")) is not None:
            # A step may have added a score under any name, such as `value`.
            known = {name: fact for name, fact in row.items() if name in _DOCUMENT_FACTS}
            pages = (map(row.get, columns) for columns in ORIGINS)
            # A superseded version holds such a text until `gc` removes it.
            is_withheld = takedowns and any(takedowns.covers(*page) for page in pages)
            known |= {
                "characters": len(text),
                "opening": _WITHHELD if is_withheld else text[:opening],
            }
        return cls(release=release.name, version=release.version.number, **known)

    def survivor_is_in(self) -> str:
        """The name of the release to look for `duplicate_of` in."""
        return survivor_release(self.reason or "") or self.release


def explain(
    store: str | os.PathLike[str],
    url_or_id: str,
    name: str | None = None,
    version: int | None = None,
) -> list[Fate]:
    """A page's fate in one release or, by default, in the current version of each."""
    # Bytes that are not UTF-8 reach Python from a shell as lone surrogates.
    if not (asked := url_or_id.encode(errors="replace").decode().strip()):
        raise CrawlsiftError("Give a page's URL or id.")
    everywhere = cache(lambda: current_releases(store))
    # Without any release, opening one says so.
    is_one = name or version is not None or not everywhere()
    releases = [open_release(store, name, version)] if is_one else everywhere()
    inquiry = _Inquiry(keys_for(asked), Takedowns.read(releases[0].store), everywhere)
    with ThreadPoolExecutor(_CONCURRENT_RELEASES) as pool:
        return list(chain.from_iterable(pool.map(inquiry.put_to, releases)))


@dataclass(frozen=True)
class _Inquiry:
    keys: list[int]
    takedowns: Takedowns
    everywhere: Callable[[], list[Release]]
    """Called only if need be: a store may have a hundred pointers to read."""

    def put_to(self, release: Release) -> list[Fate]:
        fates = self._fates(release, self.keys)
        survivors = {
            (name, id_): self._survivor(release, name, id_)
            for name, id_ in {(fate.survivor_is_in(), fate.duplicate_of) for fate in fates}
        }
        return [
            fate.model_copy(
                update={"survivor": survivors[fate.survivor_is_in(), fate.duplicate_of]}
            )
            for fate in fates
        ]

    def _survivor(self, own: Release, name: str, id_: str | None) -> Fate | None:
        if not id_:
            return None
        homes = [own] if name == own.name else (r for r in self.everywhere() if r.name == name)
        return next((fate for home in homes for fate in self._fates(home, [id_key(id_)], 1)), None)

    def _fates(self, release: Release, keys: list[int], most: int = MOST_FATES) -> list[Fate]:
        """Documents come before the ledger's rows."""
        found = [(piece, find(piece, keys)) for piece in release.pieces]
        wanted = (
            rows_at(piece, [place for place in places if place.is_document == is_document][:most])
            for is_document in (True, False)
            for piece, places in found
        )
        rows = islice(chain.from_iterable(wanted), most)
        return [Fate.of(release, row, self.takedowns, _OPENING_CHARACTERS) for row in rows]
