"""CC-NEWS as a feed. Each month has a listing, which grows as its files are written."""

import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

from crawlsift.errors import CrawlsiftError, NotFoundError
from crawlsift.recipe.sections import DiscoverSettings
from crawlsift.releases.manifest import Position
from crawlsift.stages.discover import listed, listing_of, stamp_of
from crawlsift.stages.run import Source
from crawlsift.storage.files import Stored
from crawlsift.storage.store import Store
from crawlsift.streams.feed import Batch, Feed, Pace

NEWS = "CC-NEWS"
_BATCH_FILES = 4
_SECONDS_BETWEEN_LOOKS = 600

_log = logging.getLogger(__name__)


class _Taken(Stored):
    """Files are known by name, since one may be listed after later ones."""

    since: str
    """The first month that is still watched, as YYYY-MM."""
    files: dict[str, list[str]]
    """By month."""

    def with_file(self, month: str, name: str) -> "_Taken":
        """A month is watched until a file is taken from the month after next."""
        since = max(self.since, _shifted(month, -1))
        files = self.files | {month: [*self.files.get(month, ()), name]}
        return _Taken(since=since, files={key: own for key, own in files.items() if key >= since})


class News(Feed):
    source = name = NEWS

    def __init__(self, crawl: str, settings: DiscoverSettings, pace: Pace) -> None:
        """The crawl is a month's id, or CC-NEWS alone for this month."""
        self._first = crawl.removeprefix(NEWS).lstrip("-") or this_month()
        if self._first > this_month() or _shifted(self._first, 0) != self._first:
            raise CrawlsiftError(f"{crawl} is not a month that has begun.")
        self._settings, self._pace = settings, pace
        self._taken = _Taken(since=self._first, files={})

    def seek(self, position: Position | None) -> None:
        self._taken = _Taken.model_validate(position or {"since": self._first, "files": {}})
        self._listed(self._taken.since)  # A mistyped address is not waited for.

    def take(self, store: Store) -> Batch:
        pace, began = self._pace, time.monotonic()
        pause = min(pace.batch_seconds or _SECONDS_BETWEEN_LOOKS, pace.idle_seconds or float("inf"))
        while not (found := list(islice(self._new(), pace.batch_size or _BATCH_FILES))):
            if pace.to_end or pace.has_idled(time.monotonic() - began) or pace.stop.wait(pause):
                break
        for month, source in found:
            self._taken = self._taken.with_file(month, _name(source))
        return Batch([source for _, source in found], self._taken.model_dump(), is_last=not found)

    def _new(self) -> Iterator[tuple[str, Source]]:
        month = self._taken.since
        while month <= this_month():
            taken = set(self._taken.files.get(month, ()))
            for name, source in sorted(self._listed(month).items()):
                try:
                    if name not in taken:
                        yield month, Source(address=source.address, stamp=stamp_of(source.address))
                except NotFoundError:
                    _log.warning("%s is listed, but is not there yet.", source.address)
            month = _shifted(month, 1)

    def _listed(self, month: str) -> dict[str, Source]:
        listing = listing_of(f"{NEWS}-{month}", self._settings)
        try:
            stamp_of(listing)
        except NotFoundError:
            if month < this_month() and not self._pace.skip_lost:
                raise CrawlsiftError(
                    f"There is no listing at {listing}. Check discover.base, and start from "
                    f"{NEWS}-2016-08 or later. --skip-lost goes on without this month."
                ) from None
            _log.warning("There is no listing at %s so far.", listing)
            return {}
        return {_name(source): source for source in listed(listing, self._settings.base)}


def this_month() -> str:
    return f"{datetime.now(UTC):%Y-%m}"


def _shifted(month: str, by: int) -> str:
    year, number = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + by, 12)
    return f"{year:04}-{number + 1:02}"


def _name(source: Source) -> str:
    return source.address.rpartition("/")[2]
