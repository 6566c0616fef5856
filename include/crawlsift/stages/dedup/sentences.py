"""Sentences: the passages of a block's survivors, by hash. Repeats: those that recur, as cuts.

A passage stays in the first document that has it, in order of precedence. So whatever is cut from
one document is still in another, or was cut from that one in favour of a third.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.arrays import Hashes, Numbers
from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.cutting import union
from crawlsift.algorithms.measures.marks import marks_with
from crawlsift.algorithms.passages import OFF, Lengths, find_passages
from crawlsift.formats.conversations import are_conversations
from crawlsift.stages.dedup.cluster import Cluster
from crawlsift.stages.dedup.index import Index
from crawlsift.stages.dedup.tables import CUTS, PASSAGES, POSITION_BITS, VERDICTS
from crawlsift.stages.partitions import (
    hash_starts,
    in_portions,
    partitioned,
    partitions_for,
    sort_order,
    starts_of_runs,
)
from crawlsift.stages.run import Output, Run
from crawlsift.stages.segments import Block, blocks
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.tables import read_batches, read_whole

# Generous estimates of the bytes of rows that a byte of text gives.
_GROWTH_BY_SENTENCE = 0.4
_GROWTH_BY_TOKEN = 8


class Sentences(Stage):
    name = "sentences"

    block: Block
    fingerprints: Output
    verdicts: list[Slice]
    lengths: Lengths
    partitions: int
    block_starts: list[int]

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        if not run.recipe.dedup or not (lengths := run.recipe.dedup.passage_lengths()):
            return
        every_block = blocks(run)
        size = sum(file.raw_size for block in every_block for file in block.documents)
        growth = _GROWTH_BY_SENTENCE + _GROWTH_BY_TOKEN * (lengths.tokens != OFF)
        fingerprints = run.manifest(Index.name).files("fingerprints")
        verdicts = run.manifest(Cluster.name).shuffle("verdicts")
        for number, block in enumerate(every_block):
            yield cls(
                block=block,
                fingerprints=fingerprints[number],
                verdicts=verdicts.slices(number),
                lengths=lengths,
                partitions=partitions_for(int(size * growth)),
                block_starts=[each.first for each in every_block],
            )

    def work(self, space: Workspace) -> None:
        for passages in in_portions(self._passages(space)):
            # Repeats among these rows are settled here, so a notice on every page floods no task.
            undecided = save_cuts(passages, self.block_starts, space)
            space.save_shuffle(
                "passages", partitioned(undecided, "key", hash_starts(self.partitions))
            )

    def _passages(self, space: Workspace) -> Iterator[pa.RecordBatch]:
        ranks = read_whole(space.store, self.fingerprints, ["rank"])["rank"].to_numpy()
        survives = np.ones(len(ranks), bool)
        removed = gather(space.store, self.verdicts, VERDICTS)["document"].to_numpy()
        survives[removed - self.block.first] = False
        at = 0
        for batch in read_batches(space.store, self.block.documents, ["text", "dump"]):
            rows = np.flatnonzero(survives[at : at + len(batch)])
            found, counts = passages_of(batch.take(rows), self.lengths)
            owners = np.repeat(at + rows, counts)
            positions = found[:, 1:].T.astype(np.int64) + (
                self.block.first + owners << POSITION_BITS
            )
            yield pa.record_batch([found[:, 0], ranks[owners], *positions], schema=PASSAGES)
            at += len(batch)


class Repeats(Stage):
    name = "repeats"

    passages: list[Slice]
    block_starts: list[int]

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        passages = run.manifest(Sentences.name).shuffle("passages")
        starts = [block.first for block in blocks(run)]
        # What one file holds has been settled already.
        for partition in range(passages.partitions):
            if len(slices := passages.slices(partition)) > 1:
                yield cls(passages=slices, block_starts=starts)

    def work(self, space: Workspace) -> None:
        save_cuts(gather(space.store, self.passages, PASSAGES), self.block_starts, space)


def passages_of(documents: pa.RecordBatch, lengths: Lengths) -> tuple[Hashes, Numbers]:
    """As `find_passages`. A conversation has none: less its question, an answer makes no sense."""
    texts = documents["text"]
    if (are_spared := are_conversations(documents)).any():
        texts = pc.if_else(are_spared, "", texts)
    return find_passages(Texts.of(texts), lengths, marks_with(()))


def save_cuts(
    passages: pa.RecordBatch, block_starts: list[int], space: Workspace
) -> pa.RecordBatch:
    """Cut each passage from all documents but its first, and return the passages that stay."""
    order = sort_order(passages, PASSAGES.names)
    is_first = starts_of_runs(passages, ["key"], order)
    ranks = passages["rank"].to_numpy()[order]
    is_cut = ranks != ranks[is_first][np.cumsum(is_first) - 1]
    ranges = union(*(passages[name].to_numpy()[order[is_cut]] for name in CUTS.names))
    cuts = pa.record_batch(list(ranges.T), schema=CUTS)
    starts = [first << POSITION_BITS for first in block_starts]
    space.save_shuffle("cuts", partitioned(cuts, "start", starts))
    return passages.take(order[~is_cut])
