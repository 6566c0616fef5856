"""Match: the verified pairs of duplicates in one partition of the buckets."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.bands import similar_pairs
from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.index import Index
from crawlsift.stages.dedup.tables import DIGESTS, PAIRS
from crawlsift.stages.partitions import hash_starts, partitioned, sort_order, starts_of_runs
from crawlsift.stages.run import Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.minhash import MinHash
from crawlsift.storage.shuffle import Slice, gather


class Match(Stage):
    name = "match"

    digests: list[Slice]
    bands: list[Slice]
    minhash: MinHash | None
    partitions: int

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        return cls.shards(run, run.recipe.dedup.minhash if run.recipe.dedup else None)

    @classmethod
    def shards(cls, run: Run, minhash: MinHash | None) -> Iterator[Self]:
        index = run.manifest(Index.name)
        digests, bands = index.shuffle("digests"), index.shuffle("bands")
        for partition in range(digests.partitions):
            yield cls(
                digests=digests.slices(partition),
                bands=bands.slices(partition),
                minhash=minhash,
                partitions=digests.partitions,
            )

    def work(self, space: Workspace) -> None:
        pairs = [_exact_pairs(gather(space.store, self.digests, DIGESTS))]
        if minhash := self.minhash:
            schema = tables.bands_schema(minhash)
            pairs.append(_near_pairs(gather(space.store, self.bands, schema), minhash.threshold))
        by_rank = partitioned(pa.concat_batches(pairs), "rank", hash_starts(self.partitions))
        space.save_shuffle("pairs", by_rank)


def _exact_pairs(digests: pa.RecordBatch) -> pa.RecordBatch:
    order = sort_order(digests, DIGESTS.names)
    is_first = starts_of_runs(digests, ["key", "rank"], order)
    originals = order[is_first][np.cumsum(is_first) - 1]
    is_copy = ~is_first & np.array(digests["is_new"], bool)[order]
    return _pairs(digests, order[is_copy], originals[is_copy], np.ones(is_copy.sum()), exact=True)


def _near_pairs(bands: pa.RecordBatch, threshold: float) -> pa.RecordBatch:
    keys, ranks, is_new = (np.array(bands[name]) for name in ("key", "rank", "is_new"))
    order, sketches = sort_order(bands, DIGESTS.names), tables.as_matrix(bands["sketch"])
    return _pairs(
        bands, *similar_pairs(keys, ranks, is_new, sketches, order, threshold), exact=False
    )


def _pairs(
    rows: pa.RecordBatch,
    later: Numbers,
    earlier: Numbers,
    similarity: NDArray[np.float64],
    *,
    exact: bool,
) -> pa.RecordBatch:
    columns = {
        "rank": rows["rank"].take(later),
        "exact": np.full(len(later), exact),
        "distance": 1 - similarity,
        "original_rank": rows["rank"].take(earlier),
        "document": rows["document"].take(later),
        "original": rows["document"].take(earlier),
    }
    return pa.record_batch(columns, schema=PAIRS)
