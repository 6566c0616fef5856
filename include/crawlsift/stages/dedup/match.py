"""Match: the verified pairs of duplicates in one partition of the buckets."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.bands import Numbers, similar_pairs
from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.index import Index
from crawlsift.stages.dedup.tables import DIGESTS, INDEX_ORDER, PAIRS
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
        index, partitions = run.manifest(Index.name), tables.count_partitions(run)
        for partition in range(partitions):
            yield cls(
                digests=index.slices("digests", partition),
                bands=index.slices("bands", partition),
                minhash=run.recipe.dedup and run.recipe.dedup.minhash,
                partitions=partitions,
            )

    def work(self, space: Workspace) -> None:
        pairs = [_exact_pairs(gather(space.store, self.digests, DIGESTS))]
        if self.minhash:
            bands = gather(space.store, self.bands, tables.bands_schema(self.minhash))
            pairs.append(_near_pairs(bands, self.minhash))
        starts = tables.hash_starts(self.partitions)
        partitions = tables.partitioned(pa.concat_batches(pairs), ["rank"], starts)
        space.save_shuffle("pairs", "pairs", PAIRS, partitions)


def _exact_pairs(digests: pa.RecordBatch) -> pa.RecordBatch:
    order = tables.sort_order(digests, INDEX_ORDER)
    first = tables.starts_of_runs(digests, ["key", "rank"], order)
    originals = order[first][np.cumsum(first) - 1]
    return _pairs(digests, order[~first], originals[~first], np.ones((~first).sum()), exact=True)


def _near_pairs(bands: pa.RecordBatch, minhash: MinHash) -> pa.RecordBatch:
    order = tables.sort_order(bands, INDEX_ORDER)
    order = order[tables.starts_of_runs(bands, ["key", "rank"], order)]
    sketches = bands["sketch"].flatten().to_numpy().reshape(-1, bands["sketch"].type.list_size)
    found = similar_pairs(bands["key"].to_numpy(), sketches, order, minhash.threshold)
    return _pairs(bands, *found, exact=False)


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
