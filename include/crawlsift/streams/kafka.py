"""A Kafka topic as a feed.

Every partition is assigned by hand, at the offset that the release holds. No consumer group is
joined, and nothing is committed to the broker.
"""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.releases.manifest import Position
from crawlsift.stages.run import Source
from crawlsift.stages.stream.messages import SCHEME, Message, save_messages
from crawlsift.storage.store import Store
from crawlsift.streams.feed import Batch, Feed, Pace
from crawlsift.streams.kafka_settings import without_secrets

_ADDRESS = re.compile(rf"{SCHEME}([\w.:,\[\]-]*)/([\w.-]{{1,249}})/?", re.ASCII)
_BATCH_MESSAGES, _BATCH_SECONDS, _BATCH_BYTES = 10_000, 60, 256 << 20
_SHARD_MESSAGES, _SHARD_BYTES = 2_500, 32 << 20
_POLL_MESSAGES, _POLL_SECONDS = 200, 0.05
_SECONDS_BETWEEN_CHECKS = 10
_NO_ID = "A" * 22
"""What a broker older than Kafka 2.8 gives as a topic's id."""

_DEFAULTS = {"group.id": "crawlsift", "socket.timeout.ms": "10000"}
_FIXED = {
    "isolation.level": "read_committed",
    "auto.offset.reset": "error",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "allow.auto.create.topics": False,
    "enable.metrics.push": False,
    # The client's own log quotes its settings.
    "logger": logging.Logger("librdkafka", logging.CRITICAL + 1),
}
_MOVED = (
    KafkaError._AUTO_OFFSET_RESET,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.UNKNOWN_TOPIC_ID,
)
_LASTING = (
    KafkaError._AUTHENTICATION,
    KafkaError._INVALID_ARG,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
)

_log = logging.getLogger(__name__)


class Topic(Feed):
    def __init__(self, address: str, settings: dict[str, str], pace: Pace) -> None:
        if not (parts := _ADDRESS.fullmatch(address)):
            raise CrawlsiftError(
                f"A topic's address is {SCHEME}HOST:PORT/TOPIC. A password goes in --kafka-config."
            )
        brokers, self.name = parts.groups()
        self.source, self._pace = f"{SCHEME}{self.name}", pace
        self._settings = _DEFAULTS | settings | ({"bootstrap.servers": brokers} if brokers else {})
        if "bootstrap.servers" not in self._settings:
            raise CrawlsiftError(f"Name a broker: {SCHEME}HOST:PORT/{self.name}")
        self._faults: list[KafkaError] = []
        with self._asking():
            own: dict[str, Any] = self._settings | _FIXED | {"error_cb": self._note}
            self._admin, self._consumer = AdminClient(own), Consumer(own)
            self._timeout = int(self._settings["socket.timeout.ms"]) / 1000
        self._id = _NO_ID
        self._offsets: dict[int, int] = {}
        """The next to read, by partition."""
        self._ends: dict[int, int] = {}
        """Of the partitions that have not yet been read as far as they went at first."""
        self._unread: set[int] = set()
        """The partitions that may have more."""
        self._has_moved = False
        """Whether the topic's partitions, or their ends, have to be looked at again."""
        self._heard = time.monotonic()

    def seek(self, position: Position | None) -> None:
        position = position or {"topic_id": _NO_ID, "offsets": {}}
        self._id = position["topic_id"]
        self._offsets = {int(key): offset for key, offset in position["offsets"].items()}
        with self._asking():
            self._ends = self._assign(self._partitions())

    def take(self, store: Store) -> Batch:
        with self._asking():
            if self._has_moved:
                self._assign(self._partitions())
            sources = list(self._shards(store))
            # Only after a batch has been read can it be known to come from one topic.
            known, partitions = self._id, self._partitions()
            if known not in (self._id, _NO_ID):
                self._ends, sources = self._assign(partitions), []
            self._has_moved |= len(partitions) > len(self._offsets)
        offsets = {str(key): offset for key, offset in sorted(self._offsets.items())}
        return Batch(sources, {"topic_id": self._id, "offsets": offsets}, self._is_over())

    def close(self) -> None:
        self._consumer.close()

    def _shards(self, store: Store) -> Iterator[Source]:
        shard, size = [], 0
        for message in self._messages():
            shard.append(message)
            size += len(message.value or b"")
            if len(shard) == _SHARD_MESSAGES or size >= _SHARD_BYTES:
                yield save_messages(store, self.name, shard)
                shard, size = [], 0
        if shard:
            yield save_messages(store, self.name, shard)

    def _messages(self) -> Iterator[Message]:
        """One batch's. Its age counts from the first."""
        most, age = self._pace.batch_size or _BATCH_MESSAGES, self._pace.batch_seconds
        count = size = 0
        closing = time.monotonic() + min(age or _BATCH_SECONDS, _SECONDS_BETWEEN_CHECKS)
        while count < most and size < _BATCH_BYTES and time.monotonic() < closing:
            for event in self._consumer.consume(min(most - count, _POLL_MESSAGES), _POLL_SECONDS):
                if message := self._received(event):
                    self._heard = time.monotonic()
                    closing = closing if count else self._heard + (age or _BATCH_SECONDS)
                    count, size = count + 1, size + len(message.value or b"")
                    yield message
            if self._has_moved or self._is_over():
                return

    def _received(self, event: Any) -> Message | None:
        partition, offset, error = event.partition(), event.offset(), event.error()
        if not error:
            self._unread.add(partition)
            self._reach(partition, offset + 1)
            return Message(partition, offset, event.timestamp()[1], event.value())
        if error.code() == KafkaError._PARTITION_EOF:
            # This also passes the markers of transactions, and what they aborted.
            self._reach(partition, offset)
            self._unread.discard(partition)
            self._ends.pop(partition, None)
        elif error.code() in _MOVED:
            self._has_moved = True
        # The client asks after its group, of which it needs nothing.
        elif error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
            raise KafkaException(error)
        return None

    def _reach(self, partition: int, offset: int) -> None:
        self._offsets[partition] = offset
        if offset >= self._ends.get(partition, offset + 1):
            del self._ends[partition]

    def _is_over(self) -> bool:
        pace = self._pace
        is_quiet = not (self._unread or self._has_moved)
        is_idle = is_quiet and pace.has_idled(time.monotonic() - self._heard)
        return pace.stop.is_set() or is_idle or (pace.to_end and not self._ends)

    def _partitions(self) -> list[int]:
        """As they are now. Offsets in an earlier topic of the same name are forgotten."""
        asked = self._admin.describe_topics(
            TopicCollection([self.name]), request_timeout=self._timeout
        )
        found = asked[self.name].result()
        self._admin.poll(0)
        self._faults.clear()
        if self._id not in (str(found.topic_id), _NO_ID):
            self._lose(f"The topic {self.name} has been deleted and made again")
            self._offsets = {}
        self._id = str(found.topic_id)
        # A broker may not yet know of one that another has named.
        return sorted({*self._offsets, *(partition.id for partition in found.partitions)})

    def _assign(self, partitions: list[int]) -> dict[int, int]:
        """Read on from the offsets in hand. Returns the ends of the partitions that have more."""
        ends: dict[int, int] = {}
        for number in partitions:
            partition = TopicPartition(self.name, number)
            first, end = self._consumer.get_watermark_offsets(partition, timeout=self._timeout)
            if not first <= (offset := self._offsets.setdefault(number, first)) <= end:
                fault = f"has lost offsets {offset:,} to {first - 1:,}, which were never read"
                if offset > end:
                    fault = f"ends at offset {end:,}, though it was read up to {offset:,}"
                self._lose(f"Partition {number} of {self.name} {fault}")
                self._offsets[number] = first
            ends |= {number: end} if self._offsets[number] < end else {}
        self._consumer.assign([TopicPartition(self.name, n, self._offsets[n]) for n in partitions])
        self._unread, self._has_moved = set(partitions), False
        return ends

    def _lose(self, fault: str) -> None:
        if not self._pace.skip_lost:
            raise CrawlsiftError(f"{fault}. To go on from its earliest message, add --skip-lost.")
        _log.warning("%s. Going on from its earliest message.", fault)

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._faults[:] = [error]

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as failure:
            error = failure.args[0]
            if error.code() == KafkaError._TIMED_OUT:
                self._admin.poll(0)  # The cause, such as a refused password, is told apart.
                error = next(iter(self._faults), error)
            kind = CrawlsiftError if error.code() in _LASTING else TransientError
            cause = without_secrets(error.str(), self._settings)
            raise kind(f"Cannot read the topic {self.name}: {cause}") from None
