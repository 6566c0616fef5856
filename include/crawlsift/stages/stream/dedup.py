"""Dedup's own stages, given the few earlier documents and passages that a batch could repeat."""

import logging
from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa

from crawlsift.algorithms.passages import OFF, Lengths
from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.index import Index, indexed_starts
from crawlsift.stages.dedup.sentences import Repeats, Sentences, passages_of, save_cuts
from crawlsift.stages.dedup.tables import PASSAGE_KEYS, PASSAGES
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.draft import Advance, Draft, joined
from crawlsift.stages.run import Manifest, Output, Run
from crawlsift.stages.segments import blocks
from crawlsift.stages.stage import Workspace
from crawlsift.stages.stream.memory import Memory
from crawlsift.stages.stream.messages import SCHEME
from crawlsift.storage.shuffle import gather
from crawlsift.storage.tables import TableWriter, read_whole

_NO_PASSAGES = Lengths(OFF, OFF, OFF)
_MOST_BYTES_PER_CHARACTER = 4

_log = logging.getLogger(__name__)


class IndexBatch(Index):
    lengths: Lengths = _NO_PASSAGES

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        lengths = (run.recipe.dedup and run.recipe.dedup.passage_lengths()) or _NO_PASSAGES
        # Long repeats have a hash for every token, which would outweigh the text.
        kept = lengths._replace(tokens=OFF)
        return (shard.model_copy(update={"lengths": kept}) for shard in super().plan(run))

    def _schema(self) -> pa.Schema:
        return super()._schema().append(PASSAGE_KEYS)

    def _columns(self, batch: pa.RecordBatch) -> list[object]:
        found, counts = passages_of(batch, self.lengths)
        passages = pa.ListArray.from_arrays(np.append(0, counts.cumsum()), found[:, 0])
        return [*super()._columns(batch), passages]


class Recall(Index):
    """One more block for the index: earlier documents that share a digest or a bucket."""

    name = "recall"

    own: list[Output]
    memory: Memory

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        if run.recipe.dedup and (index := run.manifest(Index.name)).parts:
            yield cls(
                own=index.files("fingerprints")[: len(blocks(run))],
                memory=Memory.of(run),
                is_new=False,
                first=indexed_starts(run)[-1],
                minhash=run.recipe.dedup.minhash,
                partitions=index.shuffle("digests").partitions,
            )

    @classmethod
    def conclude(cls, run: Run) -> Run:
        parts = run.manifest(Index.name).parts + run.manifest(cls.name).parts
        return run.having(Index.name, Manifest(parts=parts))

    def _fingerprints(self, space: Workspace) -> pa.RecordBatch:
        schema = self._schema()
        own = (read_whole(space.store, file, schema.names) for file in self.own)
        keys = np.concatenate([keys for rows in own for keys, _ in tables.hashes_of(rows)])
        found = self.memory.candidates(space.store, keys)
        rows = pa.concat_batches([pa.RecordBatch.from_pylist([], schema), *found])
        # The ledger's reason has the file's name, which is a release's if that is another one.
        file = space.save_table("recalled", "fingerprints", TableWriter.of(rows))
        space.adopt(file.model_copy(update={"kind": "fingerprints", "name": ""}))
        return rows


class RepeatsSoFar(Repeats):
    memory: Memory

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        passages = run.manifest(Sentences.name).shuffle("passages")
        starts = [block.first for block in blocks(run)]
        for slices in map(passages.slices, range(passages.partitions)):
            yield cls(passages=slices, block_starts=starts, memory=Memory.of(run))

    def work(self, space: Workspace) -> None:
        passages = gather(space.store, self.passages, PASSAGES)
        known = self.memory.knows(space.store, passages["key"].to_numpy())
        # Of rank 0, they come before every document of the batch.
        earlier = pa.record_batch([known, *np.zeros((3, len(known)), int)], schema=PASSAGES)
        save_cuts(pa.concat_batches([earlier, passages]), self.block_starts, space)


class WriteBatch(Write):
    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        # No cut may leave what validation would refuse.
        least = run.recipe.validation.min_characters * _MOST_BYTES_PER_CHARACTER
        for shard in super().plan(run):
            left = {"min_bytes_left": max(shard.cuts.min_bytes_left, least)}
            yield shard.model_copy(update={"cuts": shard.cuts.model_copy(update=left)})

    @classmethod
    def conclude(cls, run: Run) -> Run:
        draft, advance = Draft.of(super().conclude(run)), run.load("advance", Advance)
        inputs, extracted = draft.inputs, draft.stages[0]
        if advance.source.startswith(SCHEME):
            inputs = joined(each.model_copy(update={"address": advance.source}) for each in inputs)
            if extracted.rejected.get("no_text") == extracted.received:
                _log.warning("No message of this batch has a 'text' field: all go to the ledger.")
        return draft.model_copy(update={"advance": advance, "inputs": inputs}).in_place(run)
