"""The contract of a stream's source."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from threading import Event
from typing import NamedTuple

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.manifest import Position
from crawlsift.stages.run import Source
from crawlsift.storage.store import Store

MOST_MESSAGES = 200_000


@dataclass(frozen=True)
class Pace:
    """When a batch closes, and when the stream ends. None stands for the feed's own default."""

    batch_size: int | None = None
    batch_seconds: float | None = None
    to_end: bool = False
    idle_seconds: float | None = None
    skip_lost: bool = False
    stop: Event = field(default_factory=Event)

    def __post_init__(self) -> None:
        if self.batch_size is not None and not 0 < self.batch_size <= MOST_MESSAGES:
            raise CrawlsiftError(f"--batch-size must be from 1 to {MOST_MESSAGES:,}.")
        for name, seconds in (("batch", self.batch_seconds), ("idle", self.idle_seconds)):
            if seconds is not None and not seconds > 0:
                raise CrawlsiftError(f"--{name}-seconds must be more than 0.")

    def has_idled(self, seconds: float) -> bool:
        return self.idle_seconds is not None and seconds >= self.idle_seconds


class Batch(NamedTuple):
    sources: list[Source]
    """Empty if nothing came."""
    end: Position
    is_last: bool


class Feed(ABC):
    source: str
    """As releases show it."""
    name: str
    """What its release is called by default."""

    @abstractmethod
    def seek(self, position: Position | None) -> None:
        """Go to the `end` of a batch, or else to the beginning."""

    @abstractmethod
    def take(self, store: Store) -> Batch:
        """Wait for the next batch. What cannot be fetched by address is put among work files."""

    def close(self) -> None:  # noqa: B027 (not every feed keeps a connection)
        pass
