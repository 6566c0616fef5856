"""Draw: a block's chosen rows are scattered over the mix's files, and the rest go to the ledger."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.draws import seeds_of
from crawlsift.documents import LEDGER, LINEAGE, MIXED
from crawlsift.stages.ledger import ledger_rows, verdict_columns
from crawlsift.stages.mix.balance import Balanced
from crawlsift.stages.mix.cap import capped_pools
from crawlsift.stages.mix.cells import Choice
from crawlsift.stages.mix.order import Order, SourceBlock
from crawlsift.stages.mix.pool import Pool, Tickets
from crawlsift.stages.mix.rows import conformed, row_names
from crawlsift.stages.mix.strata import are_synthetic
from crawlsift.stages.partitions import in_portions, partitioned, partitions_for
from crawlsift.stages.run import Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.files import Stored
from crawlsift.storage.tables import TableWriter, read_batches

REPEATS, TOKENS = "repeats", "tokens:"

# Small mixes get smaller files, so that several workers have something to do.
_FILES_WANTED = 8
_FEWEST_FILE_BYTES = 32 << 20


class Layout(Stored):
    """The mix's files, the training split's first, and the rows on their way to them."""

    train: int
    validation: int
    scores: list[str]
    has_lineage: bool

    @classmethod
    def of(cls, run: Run) -> Self:
        balanced, order = Balanced.of(run), Order.of(run)
        train, validation = (
            max(partitions_for(size), min(size // _FEWEST_FILE_BYTES, _FILES_WANTED))
            for size in (balanced.train_size, balanced.validation_size)
        )
        return cls(
            train=train,
            validation=validation,
            scores=order.scores,
            has_lineage=bool(order.rewritten()),
        )

    def published(self) -> pa.Schema:
        lineage = LINEAGE if self.has_lineage else ()
        return pa.schema([*MIXED, *lineage, *((name, pa.float64()) for name in self.scores)])

    def scattered(self) -> pa.Schema:
        # A step's column may have any name, but hardly one with a space.
        extra = [("mix file", pa.int64()), ("mix place", pa.uint64()), ("mix stratum", pa.int64())]
        return pa.schema([*self.published(), *extra])


class Draw(Stage):
    name = "draw"

    block: SourceBlock
    number: int
    pool: Pool
    train: Choice
    layout: Layout
    seed: int
    threshold: float | None

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        order, train, layout = Order.of(run), Balanced.of(run).train, Layout.of(run)
        for number, pool in enumerate(capped_pools(run)):
            yield cls(
                block=order.blocks[number],
                number=number,
                pool=pool,
                train=train,
                layout=layout,
                seed=order.mix.seed,
                threshold=order.minhash and order.minhash.threshold,
            )

    def label(self) -> str:
        return f"{self.block.release} {self.number}"

    def work(self, space: Workspace) -> None:
        lots, ledger = self._fates(space), TableWriter(LEDGER, lasting=True)
        files = range(self.layout.train + self.layout.validation)
        for rows in in_portions(self._sift(lots, ledger, space)):
            space.save_shuffle("rows", partitioned(rows, "mix file", files))
            del rows  # Or it would stay while the next portion is gathered.
        space.save_table("ledger", f"ledger/part-{self.number:05}", ledger)

    def _fates(self, space: Workspace) -> pa.RecordBatch:
        """The block's lots, with each document's number of copies, and the reason if it is 0."""
        tickets = Tickets(self.pool, space.store)
        copies = tickets.is_validation.astype(np.int64)
        is_capped = np.zeros(len(copies), bool)
        for each in tickets.rounds():
            is_chosen = self.train.has(each.cells)
            copies[tickets.is_candidate] += is_chosen & ~each.is_capped
            is_capped[tickets.is_candidate] |= is_chosen & each.is_capped
        space.tallies[REPEATS] = int((copies - 1).clip(0).sum())
        tokens = copies[tickets.is_candidate] @ tickets["tokens"]
        space.tallies[TOKENS + self.block.release] = int(tokens)
        reasons = pc.coalesce(
            tickets.lots["reason"],
            pc.if_else(tickets.is_barred, "source_held_out", None),
            pc.if_else(is_capped, "site_cap", "not_drawn"),
        )
        columns = {"reason": reasons, "copies": copies, "is_validation": tickets.is_validation}
        lots = tickets.lots
        return pa.record_batch(dict(zip(lots.schema.names, lots.columns, strict=True)) | columns)

    def _sift(
        self, lots: pa.RecordBatch, ledger: TableWriter, space: Workspace
    ) -> Iterator[pa.RecordBatch]:
        for batch in read_batches(space.store, self.block.documents):
            own, lots = lots[: len(batch)], lots[len(batch) :]
            copies, is_duplicate = np.array(own["copies"]), np.array(own["duplicate_of"].is_valid())
            for stage, is_lost in (
                ("dedup", is_duplicate),
                (self.name, ~is_duplicate & ~(copies > 0)),
            ):
                columns = verdict_columns(own.filter(is_lost), self.threshold)
                names = batch.drop_columns("text").filter(is_lost)
                ledger.write(ledger_rows(names, stage, space.rejected, **columns))
            for copy in range(copies.max(initial=0)):
                yield self._addressed(batch.filter(copies > copy), own.filter(copies > copy), copy)

    def _addressed(self, rows: pa.RecordBatch, lots: pa.RecordBatch, copy: int) -> pa.RecordBatch:
        rows = conformed(
            rows,
            self.layout.published(),
            duplicate_count=lots["duplicate_count"],
            source=pa.repeat(self.block.release, len(rows)),
            copy=pa.repeat(copy, len(rows)),
            token_count=lots["tokens"],
            synthetic=are_synthetic(np.array(lots["stratum"])),
        )
        places = seeds_of(row_names(rows).to_pylist(), self.seed)
        train, validation = self.layout.train, self.layout.validation
        files: Numbers = np.where(
            lots["is_validation"], train + places % validation, places % train
        ).astype(np.int64)
        columns = [*rows.columns, files, places, lots["stratum"]]
        return pa.record_batch(columns, schema=self.layout.scattered())
