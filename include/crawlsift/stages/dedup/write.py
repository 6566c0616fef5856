"""Write: a block's survivors as the release's data files, and its whole ledger as one file."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.documents import DOCUMENTS, LEDGER, UNDETERMINED, with_columns
from crawlsift.stages.dedup import tables
from crawlsift.stages.dedup.cluster import Cluster
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.dedup.tables import REMOVALS, VERDICTS
from crawlsift.stages.filter import Filter
from crawlsift.stages.ledger import ledger_rows
from crawlsift.stages.run import Run
from crawlsift.stages.segments import Block, blocks
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.tables import ROW_GROUP_BYTES, TableWriter, read_batches

IDS = pa.schema([("id", pa.string())])
"""The ids of the documents written, partitioned by hash so that repeats meet."""

_MOST_WAITING_BYTES = 4 * ROW_GROUP_BYTES


class Write(Stage):
    name = "write"

    block: Block
    number: int
    blocks: int
    removals: list[Slice]
    """Of the documents removed in favour of this block's."""
    verdicts: list[Slice]
    """Of this block's removed documents."""
    threshold: float | None

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        every_block = blocks(run.manifest(Filter.name))
        minhash = run.recipe.dedup and run.recipe.dedup.minhash
        for number, block in enumerate(every_block):
            yield cls(
                block=block,
                number=number,
                blocks=len(every_block),
                removals=run.manifest(Elect.name).slices("removals", number),
                verdicts=run.manifest(Cluster.name).slices("verdicts", number),
                threshold=minhash and minhash.threshold,
            )

    def work(self, space: Workspace) -> None:
        ledger = TableWriter(LEDGER)
        for batch in read_batches(space.store, self.block.ledgers):
            ledger.write(batch)
        data: defaultdict[str, TableWriter] = defaultdict(lambda: TableWriter(DOCUMENTS))
        ids: list[str] = []
        for survivors, duplicates in self._sifted(space):
            ledger.write(duplicates)
            ids += survivors["id"].to_pylist()
            for folder, rows in _by_language(survivors):
                data[folder].write(rows)
            while sum(table.waiting_size for table in data.values()) > _MOST_WAITING_BYTES:
                max(data.values(), key=lambda table: table.waiting_size).end_row_group()
        for folder, table in sorted(data.items()):
            space.save_table("data", f"data/{folder}/part-{self.number:05}", table)
        space.save_table("ledger", f"ledger/part-{self.number:05}", ledger)
        space.save_shuffle("ids", "ids", IDS, self._by_hash(ids))

    def _sifted(self, space: Workspace) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
        """Batch by batch: the survivors with their counts, and the ledger rows of the rest."""
        size = sum(file.rows for file in self.block.documents)
        survivors = gather(space.store, self.removals, REMOVALS)["survivor"].to_numpy()
        duplicate_counts = np.bincount(survivors - self.block.first, minlength=size)
        verdicts = gather(space.store, self.verdicts, VERDICTS)
        verdict_of = np.full(size, -1)
        verdict_of[verdicts["document"].to_numpy() - self.block.first] = np.arange(len(verdicts))
        at = 0
        for batch in read_batches(space.store, self.block.documents):
            here, at = slice(at, at + len(batch)), at + len(batch)
            lost = verdict_of[here] >= 0
            counts = pc.add(batch["duplicate_count"].fill_null(0), duplicate_counts[here])
            yield (
                with_columns(batch, duplicate_count=counts).filter(~lost),
                self._ledger_rows(batch.filter(lost), verdicts.take(verdict_of[here][lost]), space),
            )

    def _ledger_rows(
        self, duplicates: pa.RecordBatch, verdicts: pa.RecordBatch, space: Workspace
    ) -> pa.RecordBatch:
        exact = np.array(verdicts["exact"], bool)
        return ledger_rows(
            duplicates,
            "dedup",
            space.rejected,
            reason=np.where(exact, "exact_duplicate", "near_duplicate").tolist(),
            value=np.where(exact, np.nan, verdicts["similarity"]),
            limit=np.where(exact, np.nan, self.threshold or np.nan),
            duplicate_of=verdicts["duplicate_of"],
        )

    def _by_hash(self, ids: list[str]) -> Iterator[pa.RecordBatch]:
        partitions = np.array([zlib.crc32(each.encode()) % self.blocks for each in ids], np.int64)
        rows = pa.record_batch({"partition": partitions, "id": pa.array(ids, pa.string())})
        for partition in tables.partitioned(rows, ["partition"], list(range(self.blocks))):
            yield partition.select(IDS.names)


def _by_language(documents: pa.RecordBatch) -> Iterator[tuple[str, pa.RecordBatch]]:
    """An input row may bring any text as its language, and only a code may name a folder."""
    languages = pc.utf8_lower(documents["language"]).fill_null(UNDETERMINED)
    is_code = pc.match_substring_regex(languages, "^[a-z]{2,3}([-_][a-z]{2,4})?$")
    folders = pc.if_else(is_code, languages, UNDETERMINED)
    for folder in folders.unique().to_pylist():
        yield folder, documents.filter(pc.equal(folders, folder))
