"""Elect: which document of each verified pair survives.

A verdict can depend on any earlier one, so this is a single task. It streams the pairs, which are
only numbers, one partition at a time, and remembers one bit for each document.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa

from crawlsift.algorithms.election import NO_PAIR, elect, nobody_removed
from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.match import Match
from crawlsift.stages.dedup.tables import PAIRS, REMOVALS
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Run
from crawlsift.stages.segments import blocks, count_documents
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.shuffle import Slice, gather


class Elect(Stage):
    name = "elect"

    pairs: list[list[Slice]]
    documents: int
    block_starts: list[int]

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        if run.recipe.dedup:
            match, filtered = run.manifest(Match.name), run.manifest(Filter.name)
            yield cls(
                pairs=[match.slices("pairs", partition) for partition in range(len(match.parts))],
                documents=count_documents(filtered),
                block_starts=[block.first for block in blocks(filtered)],
            )

    def work(self, space: Workspace) -> None:
        removed = nobody_removed(self.documents)
        for partition, slices in enumerate(self.pairs):
            pairs = gather(space.store, slices, PAIRS)
            pairs = pairs.take(tables.sort_order(pairs, PAIRS.names))
            documents, originals, exact, distances = (
                np.array(pairs[name]) for name in ("document", "original", "exact", "distance")
            )
            deciders = elect(documents, originals, exact, removed)
            losers = documents[deciders != NO_PAIR]
            deciders = deciders[deciders != NO_PAIR]
            removals = pa.record_batch(
                [losers, originals[deciders], exact[deciders], 1 - distances[deciders]],
                schema=REMOVALS,
            )
            by_block = tables.partitioned(removals, ["survivor"], self.block_starts)
            space.save_shuffle("removals", f"removals-{partition:05}", REMOVALS, by_block)
