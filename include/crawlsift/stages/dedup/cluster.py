"""Cluster: a block's survivors give their ids to the duplicates removed in their favour."""

from collections.abc import Iterator
from typing import Self

import pyarrow as pa

from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.dedup.tables import REMOVALS, VERDICTS
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Run
from crawlsift.stages.segments import Block, blocks
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.tables import read_batches


class Cluster(Stage):
    name = "cluster"

    block: Block
    removals: list[Slice]
    block_starts: list[int]

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        every_block = blocks(run.manifest(Filter.name))
        starts = [block.first for block in every_block]
        for number, block in enumerate(every_block):
            if removals := run.manifest(Elect.name).slices("removals", number):
                yield cls(block=block, removals=removals, block_starts=starts)

    def work(self, space: Workspace) -> None:
        removals = gather(space.store, self.removals, REMOVALS)
        batches = read_batches(space.store, self.block.documents, ["id"])
        ids = pa.concat_arrays([batch["id"] for batch in batches])
        survivors = ids.take(removals["survivor"].to_numpy() - self.block.first)
        verdicts = removals.append_column("duplicate_of", survivors).select(VERDICTS.names)
        by_block = tables.partitioned(verdicts, ["document"], self.block_starts)
        space.save_shuffle("verdicts", "verdicts", VERDICTS, by_block)
