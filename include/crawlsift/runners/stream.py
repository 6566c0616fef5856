"""Following a Kafka topic or CC-NEWS, on this machine."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError, TransientError, lacking
from crawlsift.jobs import KEEP_MINUTES
from crawlsift.jobs import stream as job
from crawlsift.jobs.garbage import expire
from crawlsift.jobs.takedown import pieces_to_amend
from crawlsift.recipe import Recipe, load_recipe
from crawlsift.releases.manifest import Position
from crawlsift.releases.pointer import SupersededError
from crawlsift.releases.release import Release, current_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.runners.arguments import Address
from crawlsift.runners.workers import Workers, open_workers
from crawlsift.stages.discover import crawl_id
from crawlsift.stages.draft import Advance
from crawlsift.stages.publish.splice import position_of
from crawlsift.stages.run import Request
from crawlsift.stages.stream.memory import sole_user
from crawlsift.stages.stream.messages import SCHEME
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store
from crawlsift.streams.desk import open_desk
from crawlsift.streams.feed import Feed, Pace
from crawlsift.streams.kafka_settings import read_settings
from crawlsift.streams.news import NEWS, News

_SECONDS_BEFORE_RETRY = 10
_MOST_CLASHES = 5

_log = logging.getLogger(__name__)


def stream(
    source: str,
    store: Address,
    *,
    recipe: Address = "default",
    overrides: Mapping[str, Any] | None = None,
    name: str | None = None,
    kafka_config: Address | None = None,
    batch_size: int | None = None,
    batch_seconds: float | None = None,
    to_end: bool = False,
    idle_seconds: float | None = None,
    skip_lost: bool = False,
    keep_minutes: float = KEEP_MINUTES,
    workers: int | None = None,
    stop: Event | None = None,
    on_version: Callable[[Release], object] = lambda _: None,
) -> Release | None:
    """Append what `kafka://HOST:PORT/TOPIC` or `CC-NEWS` has to a release, from where it ends.

    It goes on until `stop` is set, unless it has `to_end` or `idle_seconds`. It returns the current
    version, if there is one by then.
    """
    if not 0 <= keep_minutes < 1e9:
        raise CrawlsiftError("--keep-minutes must be a number of minutes, from 0.")
    pace = Pace(batch_size, batch_seconds, to_end, idle_seconds, skip_lost, stop or Event())
    opened, settings = open_store(store), load_recipe(recipe, overrides)
    with (
        closing(_feed(source.strip(), settings, kafka_config, pace)) as feed,
        open_workers("local", workers, progress=False) as team,
        sole_user(opened, name := name or feed.name),
    ):
        request = job.check(opened, name, feed.source, settings)
        _Follower(opened, name, request, keep_minutes, feed, pace, team, on_version).persist()
    return current_release(opened, name)


@dataclass
class _Follower:
    store: Store
    name: str
    request: Request
    keep_minutes: float
    feed: Feed
    pace: Pace
    team: Workers
    on_version: Callable[[Release], object]
    honoured: Takedowns = field(default_factory=Takedowns)

    def persist(self) -> None:
        """After a setback, it goes on from what the release holds."""
        has_begun, clashes = False, 0
        while not self.pace.stop.is_set():
            try:
                position = position_of(current_release(self.store, self.name))
                self.feed.seek(position)
                has_begun, is_last = True, False
                while not (is_last or self.pace.stop.is_set()):
                    position, is_last = self._append(position)
                    self._tidy()
                    clashes = 0
                return
            except SupersededError:  # By a takedown.
                if (clashes := clashes + 1) == _MOST_CLASHES:
                    raise
            except TransientError as error:
                # One that is meant to end has a scheduler to try it again, or a person waiting.
                if self.pace.to_end or self.pace.idle_seconds or not has_begun:
                    raise
                _log.warning("%s Trying again in %d s.", error, _SECONDS_BEFORE_RETRY)
                self.pace.stop.wait(_SECONDS_BEFORE_RETRY)

    def _append(self, start: Position | None) -> tuple[Position | None, bool]:
        """One batch. Returns the release's position, and whether the stream has ended."""
        with open_desk(self.store, self.name) as desk:
            sources, end, is_last = self.feed.take(desk)
            advance = Advance(
                source=self.feed.source, keep_minutes=self.keep_minutes, start=start, end=end
            )
            if sources:
                started = job.start_batch(desk, self.name, self.request, sources, advance)
                self._publish(desk, job.BATCH, started)
            elif start not in (None, end):
                self._announce(job.move_on(desk, self.name, advance))
            else:
                return start, is_last
        return end, is_last

    def _tidy(self) -> None:
        # A takedown that came as the batch was being published may not have seen it.
        if (takedowns := Takedowns.read(self.store)) != self.honoured:
            self._merge(pieces_to_amend)
            self.honoured = takedowns
        if not self.pace.stop.is_set():
            self._merge(job.pieces_to_merge)
        expire(self.store, self.name)

    def _merge(self, choose: Callable[[Release], list[Release]]) -> None:
        if (current := current_release(self.store, self.name)) and (pieces := choose(current)):
            with open_desk(self.store, self.name) as desk:
                self._publish(desk, job.MERGE, job.start_merge(desk, current, pieces))

    def _publish(self, desk: Store, graph: pipeline.Graph, started: str) -> None:
        self._announce(pipeline.publish(desk, self.team.run(desk, graph, started)))

    def _announce(self, release: Release) -> None:
        self.on_version(Release(self.store, self.name, release.version))


def _feed(source: str, recipe: Recipe, kafka_config: Address | None, pace: Pace) -> Feed:
    if source.upper() == NEWS or (crawl_id(source) or "").startswith(NEWS):
        return News(source.upper(), recipe.discover, pace)
    if not source.startswith(SCHEME):
        raise CrawlsiftError(
            f"A stream's source is {SCHEME}HOST:PORT/TOPIC, {NEWS} to start from this month, or "
            f"a month such as {NEWS}-2025-01."
        )
    try:
        from crawlsift.streams.kafka import Topic
    except ModuleNotFoundError:
        raise lacking("kafka", "Reading from Kafka") from None
    return Topic(source, read_settings(kafka_config), pace)
