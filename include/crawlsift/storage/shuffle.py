"""How rows cross from many tasks to many others in few objects.

A writer makes one Arrow IPC stream with a record batch for each partition. A reader fetches its
own partition's batch from every writer's file, by byte range.
"""

import zlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pyarrow as pa

from crawlsift.storage.files import DamagedFileError
from crawlsift.storage.store import Store

_CONCURRENT_READS = 8


class Span(NamedTuple):
    """Where one partition lies in a file."""

    start: int
    stop: int
    crc32: int


class Slice(NamedTuple):
    key: str
    span: Span


def pack(
    schema: pa.Schema, partitions: Iterable[pa.RecordBatch]
) -> tuple[bytearray, dict[int, Span]]:
    """A file's content, and the span of each partition that has rows."""
    data = bytearray(schema.serialize())
    spans = {}
    for partition, batch in enumerate(partitions):
        if len(batch):
            message = memoryview(batch.serialize())
            spans[partition] = Span(len(data), len(data) + len(message), zlib.crc32(message))
            data += message
    return data, spans


def gather(store: Store, slices: Sequence[Slice], schema: pa.Schema) -> pa.RecordBatch:
    """The rows of the slices, in their order."""

    def read(piece: Slice) -> pa.RecordBatch:
        data = store.get(piece.key, range(piece.span.start, piece.span.stop))
        if data is None or zlib.crc32(data) != piece.span.crc32:
            raise DamagedFileError(store, piece.key, data)
        return pa.ipc.read_record_batch(pa.py_buffer(data), schema)

    with ThreadPoolExecutor(_CONCURRENT_READS) as pool:
        return pa.concat_batches([pa.RecordBatch.from_pylist([], schema), *pool.map(read, slices)])
