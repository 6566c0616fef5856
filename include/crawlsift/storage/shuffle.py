"""How rows cross from many tasks to many others in few objects.

A writer makes one file with a frame for each partition: a length, a checksum and an Arrow record
batch. A reader fetches its own partitions' frames from every writer's file, by byte range.
"""

import struct
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from crawlsift.storage.files import DamagedFileError
from crawlsift.storage.store import Store

_HEADER = struct.Struct("<QQ")
_OFFSET = np.dtype("<u4")
_CONCURRENT_READS = 10


class Slice(NamedTuple):
    key: str
    start: int
    stop: int


class Shuffle:
    """The files that a stage's writers made: by key, the offsets that `pack` gave for each."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self._keys = list(files)
        rows = [np.frombuffer(b64decode(offsets), _OFFSET) for offsets in files.values()]
        self._offsets = np.column_stack(rows) if rows else np.empty((1, 0), _OFFSET)
        self.partitions = len(self._offsets) - 1

    def slices(self, first: int, stop: int | None = None) -> list[Slice]:
        """Of one partition, or of a range of them."""
        if first >= self.partitions:
            return []
        starts, stops = self._offsets[[first, stop or first + 1]].tolist()
        every = map(Slice, self._keys, starts, stops)
        return [piece for piece in every if piece.stop > piece.start]

    def joined(self, size: int) -> Iterator[list[Slice]]:
        """Every partition in order, neighbours together until they have this many bytes."""
        totals, first = self._offsets.sum(axis=1), 0
        for stop in range(1, len(totals)):
            if totals[stop] - totals[first] >= size or stop == self.partitions:
                yield self.slices(first, stop)
                first = stop


def pack(partitions: Iterable[pa.RecordBatch]) -> tuple[bytearray, str]:
    """A file's content, and its partitions' offsets: packed, since a crawl has millions."""
    data, offsets = bytearray(), [0]
    for batch in partitions:
        if len(batch):
            message = memoryview(batch.serialize())
            data += _HEADER.pack(len(message), xxh3_64_intdigest(message))
            data += message
        offsets.append(len(data))
    return data, b64encode(np.array(offsets, _OFFSET).tobytes()).decode()


def gather(store: Store, slices: Sequence[Slice], schema: pa.Schema) -> pa.RecordBatch:
    """The rows of the slices, in their order."""
    with ThreadPoolExecutor(_CONCURRENT_READS) as pool:
        frames = pool.map(lambda piece: list(_frames(store, piece)), slices)
        batches = [pa.ipc.read_record_batch(frame, schema) for each in frames for frame in each]
    return pa.concat_batches([pa.RecordBatch.from_pylist([], schema), *batches])


def _frames(store: Store, piece: Slice) -> Iterator[pa.Buffer]:
    data = store.get(piece.key, range(piece.start, piece.stop))
    if data is None or len(data) != piece.stop - piece.start:
        raise DamagedFileError(store, piece.key, data)
    rest = memoryview(data)
    while rest:
        size, checksum = _HEADER.unpack_from(rest)
        message, rest = rest[_HEADER.size :][:size], rest[_HEADER.size + size :]
        if xxh3_64_intdigest(message) != checksum:
            raise DamagedFileError(store, piece.key, data)
        yield pa.py_buffer(message)
