"""Messages on their way from a topic to extract."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from crawlsift.documents import made_id
from crawlsift.errors import BadPageError
from crawlsift.formats import Record
from crawlsift.formats.json_lines import parse_row
from crawlsift.formats.rows import row_record
from crawlsift.stages.run import Source
from crawlsift.storage.files import File, sha256
from crawlsift.storage.store import WORK, Store

SCHEME = "kafka://"


class Message(NamedTuple):
    partition: int
    offset: int
    timestamp: int
    value: bytes | None


def save_messages(store: Store, topic: str, messages: Sequence[Message]) -> Source:
    data = msgspec.msgpack.encode(messages)
    digest = sha256(data)
    store.put(_key(digest), data)
    return Source(address=f"{SCHEME}{topic}/{digest}", stamp=digest)


def read_messages(store: Store, source: Source, max_page_bytes: int) -> Iterator[Record]:
    topic, _, digest = source.address.rpartition("/")
    data = File(key=_key(digest), size=0, sha256=digest).read(store)
    for partition, offset, timestamp, value in msgspec.msgpack.decode(data, type=list[Message]):
        row = BadPageError("tombstone") if value is None else parse_row(value, is_last=False)
        if isinstance(row, BadPageError):
            record = Record({}, row)
        else:
            record = row_record(row, offset, max_page_bytes)
        record.columns |= {"file_path": f"{topic}/{partition}", "offset": offset}
        if "id" not in record.columns:
            # A topic that is made again has the same offsets again.
            record.columns["id"] = made_id(f"{topic}/{partition}#{offset}@{timestamp}")
        yield record


def _key(digest: str) -> str:
    return f"{WORK}/messages/{digest}/messages"
