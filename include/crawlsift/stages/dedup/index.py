"""Index: a block's text digests and MinHash bands, as immutable files sorted by bucket.

Each index file of an earlier release is one more block, numbered after the run's own.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import Self

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_digest, xxh32_intdigest

from crawlsift.algorithms.bands import band_keys, sketches
from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.minhash import permutations, signatures
from crawlsift.documents import with_columns
from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.earlier import earlier_indexes
from crawlsift.stages.dedup.tables import DIGESTS
from crawlsift.stages.partitions import (
    hash_starts,
    partitioned,
    partitions_for,
    sort_order,
    split,
    starts_of_runs,
)
from crawlsift.stages.run import Output, Run
from crawlsift.stages.segments import Block, blocks
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.minhash import MinHash
from crawlsift.storage.tables import TableWriter, read_batches, read_whole

_ROW_BYTES = 28
# In the worst case every digest makes a pair, and both are sorted.
_LEAST_DOCUMENT_BYTES = 128


class Index(Stage):
    name = "index"

    documents: list[Output] = []  # noqa: RUF012 (pydantic copies defaults)
    earlier: Output | None = None
    is_new: bool = True
    """Whether its documents can be removed."""
    first: int
    minhash: MinHash | None
    partitions: int

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        if not run.recipe.dedup:
            return
        minhash = run.recipe.dedup.minhash
        earlier = [
            Output(kind="fingerprints", name=name, **file.model_dump())
            for name, files in earlier_indexes(run.store, run.request).items()
            for file in files
        ]
        yield from cls.shards(blocks(run), earlier, minhash, is_new=False)

    @classmethod
    def shards(
        cls, own: list[Block], earlier: list[Output], minhash: MinHash | None, *, is_new: bool
    ) -> Iterator[Self]:
        """`is_new` is that of the documents in the earlier index files."""
        *firsts, total = accumulate([b.rows for b in own] + [f.rows for f in earlier], initial=0)
        band_bytes = minhash.band_count * (_ROW_BYTES + minhash.permutations // 2) if minhash else 0
        partitions = partitions_for(total * (_LEAST_DOCUMENT_BYTES + band_bytes))
        for block in own:
            yield cls(
                documents=block.documents, first=block.first, minhash=minhash, partitions=partitions
            )
        for file, first in zip(earlier, firsts[len(own) :], strict=True):
            yield cls(
                earlier=file, is_new=is_new, first=first, minhash=minhash, partitions=partitions
            )

    def work(self, space: Workspace) -> None:
        rows = self._fingerprints(space)
        rows = rows.append_column("is_new", pa.array(np.full(len(rows), self.is_new)))
        rows = rows.append_column("document", pa.array(self.first + np.arange(len(rows))))
        starts = hash_starts(self.partitions)
        space.save_shuffle("digests", partitioned(rows.select(DIGESTS.names), "key", starts))
        if self.minhash:
            space.save_shuffle("bands", _band_rows(rows.filter(rows["is_signed"]), starts))

    def _fingerprints(self, space: Workspace) -> pa.RecordBatch:
        if self.earlier:
            space.adopt(self.earlier)
            names = tables.fingerprints_schema(self.minhash).names
            return read_whole(space.store, self.earlier, names)
        schema = self._schema()
        batches = read_batches(space.store, self.documents, ["text", "id", "dump"])
        found = [pa.record_batch(self._columns(batch), schema=schema) for batch in batches]
        rows = pa.concat_batches([pa.RecordBatch.from_pylist([], schema), *found])
        space.save_table("fingerprints", "fingerprints", TableWriter.of(rows))
        return rows

    def _schema(self) -> pa.Schema:
        return tables.fingerprints_schema(self.minhash)

    def _columns(self, batch: pa.RecordBatch) -> list[object]:
        texts, ids = (batch[name].view(pa.binary()).to_pylist() for name in ("text", "id"))
        halves = np.frombuffer(b"".join(map(xxh3_128_digest, texts)), "<u8")
        columns = [batch["id"], halves[0::2], halves[1::2], list(map(xxh32_intdigest, ids))]
        if minhash := self.minhash:
            mixers = permutations(minhash.permutations)
            found, is_signed = signatures(
                Texts.of(batch["text"]), minhash.token_kinds, minhash.shingle, mixers
            )
            matrices = sketches(found), band_keys(found, minhash.band_count)
            columns += [is_signed, *map(tables.as_column, matrices)]
        return columns


def indexed_starts(run: Run) -> list[int]:
    """The first number of each indexed block, and one past the last."""
    files = run.manifest(Index.name).files("fingerprints")
    return list(accumulate((file.rows for file in files), initial=0))


def _band_rows(rows: pa.RecordBatch, starts: list[int]) -> Iterator[pa.RecordBatch]:
    """Each partition's rows, made only when asked for: together they are most of the memory."""
    # Exact copies are matched by their digests, so one of each is enough here.
    order = sort_order(rows, DIGESTS.names)
    rows = rows.take(order[starts_of_runs(rows, ["key", "rank"], order)])
    buckets = tables.as_matrix(rows["bands"])
    keys = pa.record_batch({"key": buckets.ravel()})
    rows = rows.select([*DIGESTS.names, "sketch"])
    for places in split(keys, "key", starts):
        yield with_columns(rows.take(places // buckets.shape[1]), key=keys["key"].take(places))
