"""Index: a block's text digests and MinHash bands, as immutable files sorted by bucket."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_digest, xxh32_intdigest

from crawlsift.algorithms.bands import band_keys, sketches
from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.minhash import permutations, signatures
from crawlsift.documents import with_columns
from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.tables import DIGESTS, INDEX_ORDER
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Run
from crawlsift.stages.segments import Block, blocks
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.minhash import MinHash
from crawlsift.storage.tables import read_batches


class Index(Stage):
    name = "index"

    block: Block
    minhash: MinHash | None
    partitions: int

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        if dedup := run.recipe.dedup:
            partitions = tables.count_partitions(run)
            for block in blocks(run.manifest(Filter.name)):
                if any(file.rows for file in block.documents):
                    yield cls(block=block, minhash=dedup.minhash, partitions=partitions)

    def work(self, space: Workspace) -> None:
        digests, signed = [], []
        first = self.block.first
        for batch in read_batches(space.store, self.block.documents, ["text", "id"]):
            digests.append(_digests(batch, first))
            first += len(batch)
            if self.minhash:
                signed.append(_signed(batch["text"], digests[-1], self.minhash))
        starts = tables.hash_starts(self.partitions)
        partitions = tables.partitioned(pa.concat_batches(digests), INDEX_ORDER, starts)
        space.save_shuffle("digests", "digests", DIGESTS, partitions)
        if self.minhash:
            partitions = _band_rows(pa.concat_batches(signed), self.minhash, starts)
            space.save_shuffle("bands", "bands", tables.bands_schema(self.minhash), partitions)


def _digests(batch: pa.RecordBatch, first: int) -> pa.RecordBatch:
    texts, ids = (batch[name].view(pa.binary()).to_pylist() for name in ("text", "id"))
    halves = np.frombuffer(b"".join(map(xxh3_128_digest, texts)), "<u8")
    tiebreaks = list(map(xxh32_intdigest, ids))
    numbers = np.arange(first, first + len(batch))
    return pa.record_batch([halves[0::2], halves[1::2], tiebreaks, numbers], schema=DIGESTS)


def _signed(texts: pa.StringArray, digests: pa.RecordBatch, minhash: MinHash) -> pa.RecordBatch:
    """The digests of the texts that have a signature, each with its sketch and its bands' keys."""
    found, signed = signatures(
        Texts.of(texts), minhash.token_kinds, minhash.shingle, permutations(minhash.permutations)
    )
    matrices = {"sketch": sketches(found), "keys": band_keys(found, minhash.band_count)}
    for name, matrix in matrices.items():
        column = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
        digests = digests.append_column(name, column)
    return digests.filter(signed)


def _band_rows(
    signed: pa.RecordBatch, minhash: MinHash, starts: list[int]
) -> Iterator[pa.RecordBatch]:
    """Each partition's rows, made only when asked for: together they are most of the memory."""
    # Exact copies are matched by their digests, so one of each is enough here.
    order = tables.sort_order(signed, INDEX_ORDER[1:])
    signed = signed.take(order[tables.starts_of_runs(signed, ["rank"], order)])
    keys = pa.record_batch({"key": signed["keys"].flatten()})
    signed = signed.drop_columns("keys")
    for places in tables.split(keys, ["key"], starts):
        yield with_columns(signed.take(places // minhash.band_count), key=keys["key"].take(places))
