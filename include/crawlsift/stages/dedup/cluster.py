"""Cluster: survivors give their ids to the duplicates removed in their favour."""

from collections.abc import Iterator
from itertools import islice
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.releases.reasons import duplicate_reason
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.dedup.index import Index, indexed_starts
from crawlsift.stages.dedup.tables import REMOVALS, VERDICTS
from crawlsift.stages.partitions import in_portions, partitioned
from crawlsift.stages.run import Output, Run
from crawlsift.stages.segments import blocks
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.files import Stored
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_whole

# Every block reads from every shard's file, so there are few shards. Only ids are loaded.
_BLOCKS_PER_SHARD = 16


class Survivors(Stored):
    """Those of one block."""

    fingerprints: Output
    first: int
    release: str | None
    """The earlier release that the block belongs to, if it does."""
    removals: list[Slice]

    def verdicts(self, store: Store) -> pa.RecordBatch:
        removals = gather(store, self.removals, REMOVALS)
        ids = read_whole(store, self.fingerprints, ["id"])["id"]
        reasons = (duplicate_reason(kind, self.release) for kind in ("exact", "near"))
        columns = [
            removals["document"],
            pc.if_else(removals["exact"], *reasons),
            pc.if_else(removals["exact"], None, removals["similarity"]),
            ids.take(removals["survivor"].to_numpy() - self.first),
        ]
        return pa.record_batch(columns, schema=VERDICTS)


class Cluster(Stage):
    name = "cluster"

    survivors: list[Survivors]
    block_starts: list[int]

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        own = len(blocks(run))
        return cls.shards(run, own=own, new=own)

    @classmethod
    def shards(cls, run: Run, *, own: int, new: int) -> Iterator[Self]:
        """The first `own` blocks are in no release yet, and the first `new` can lose documents."""
        starts = indexed_starts(run)
        removals = run.manifest(Elect.name).shuffle("removals")
        named = (
            Survivors(
                fingerprints=file,
                first=starts[number],
                release=file.name if number >= own else None,
                removals=slices,
            )
            for number, file in enumerate(run.manifest(Index.name).files("fingerprints"))
            if (slices := removals.slices(number))
        )
        while group := list(islice(named, _BLOCKS_PER_SHARD)):
            yield cls(survivors=group, block_starts=starts[:new])

    def work(self, space: Workspace) -> None:
        for verdicts in in_portions(block.verdicts(space.store) for block in self.survivors):
            space.save_shuffle("verdicts", partitioned(verdicts, "document", self.block_starts))
