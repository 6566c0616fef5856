"""Common Crawl's `collinfo.json`: which crawls there are, and when each one ended."""

from dataclasses import dataclass
from datetime import MAXYEAR, UTC, datetime, timedelta
from typing import Self

from pydantic import BaseModel, TypeAdapter, ValidationError

from crawlsift.algorithms.charset import to_utf8
from crawlsift.errors import CrawlsiftError
from crawlsift.storage import web
from crawlsift.storage.failures import attempt
from crawlsift.storage.sources import local_copy

_LEAST_SPACING = timedelta(days=21)
"""From one crawl's end to the next one's. The least since 2008 is 24 days."""


class _Crawl(BaseModel):
    id: str
    to: datetime | None = None


@dataclass(frozen=True)
class Catalogue:
    address: str
    crawls: list[_Crawl]

    @classmethod
    def read(cls, address: str) -> Self:
        name = web.public(address)
        with local_copy(address) as path, attempt(f"read {name}"):
            try:
                listed = TypeAdapter(list[_Crawl]).validate_json(to_utf8(path.read_bytes()))
            except ValidationError:
                raise CrawlsiftError(f"{name} is not a collinfo.json.") from None
        return cls(name, listed[::-1])

    def ids(self) -> list[str]:
        """From the oldest."""
        return [crawl.id for crawl in self.crawls]

    def ended(self, start: datetime, end: datetime) -> list[str]:
        """A crawl belongs to the one period that it ended in. Its id is no guide to that."""
        return [crawl for crawl, ended in self._ends().items() if start <= ended < end]

    def known_until(self) -> datetime:
        """Crawls are listed in order, so one that is not listed yet ended no earlier than this."""
        return max(self._ends().values()) + timedelta(seconds=1)

    def may_lack(self, end: datetime) -> bool:
        """Whether there is room, before a period's end, for a crawl that is not listed yet."""
        return self.known_until() + _LEAST_SPACING < end

    def _ends(self) -> dict[str, datetime]:
        ends = {c.id: c.to.replace(tzinfo=c.to.tzinfo or UTC) for c in self.crawls if c.to}
        if not ends or not all(crawl.to and crawl.to.year < MAXYEAR for crawl in self.crawls):
            raise CrawlsiftError(
                f"{self.address} does not give each crawl's dates: get a new copy."
            )
        return ends
