"""Carrying out dedup's verdicts, and then its cuts, on one block."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.cutting import union, without
from crawlsift.documents import with_columns
from crawlsift.settings import Settings
from crawlsift.stages.dedup.tables import CUTS, POSITION_BITS, REMOVALS, VERDICTS
from crawlsift.stages.ledger import ledger_rows, verdict_columns
from crawlsift.stages.segments import Block
from crawlsift.stages.stage import Workspace
from crawlsift.steps.pii import Pii
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_batches

_STAGE = "dedup"
_CUT_ROUNDS = 8


class Sifted(NamedTuple):
    numbers: Numbers
    """Of the documents, within the run."""
    documents: pa.RecordBatch
    ledger: pa.RecordBatch


class Duplicates(Settings):
    verdicts: list[Slice]
    """Of this block's removed documents."""
    removals: list[Slice]
    """Of the documents removed in favour of this block's."""
    threshold: float | None

    def remove(self, block: Block, space: Workspace) -> Iterator[Sifted]:
        survivors = gather(space.store, self.removals, REMOVALS)["survivor"].to_numpy()
        counts = np.bincount(survivors - block.first, minlength=block.rows)
        verdicts = gather(space.store, self.verdicts, VERDICTS)
        verdict_of = np.full(block.rows, -1)
        verdict_of[verdicts["document"].to_numpy() - block.first] = np.arange(len(verdicts))
        at = 0
        for batch in read_batches(space.store, block.documents):
            rows, at = np.arange(at, at + len(batch)), at + len(batch)
            lost = verdict_of[rows] >= 0
            columns = verdict_columns(verdicts.take(verdict_of[rows[lost]]), self.threshold)
            ledger = ledger_rows(batch.filter(lost), _STAGE, space.rejected, **columns)
            total = pc.add(batch["duplicate_count"].fill_null(0), counts[rows])
            documents = with_columns(batch, duplicate_count=total).filter(~lost)
            yield Sifted(block.first + rows[~lost], documents, ledger)


class Cuts(Settings):
    slices: list[Slice]
    min_bytes_left: int
    pii: Pii | None

    def apply(self, batches: Iterator[Sifted], space: Workspace) -> Iterator[Sifted]:
        ranges = self._gather(space.store)
        owners, ranges = ranges[:, 0] >> POSITION_BITS, ranges & (1 << POSITION_BITS) - 1
        for sifted in batches:
            firsts, stops = (np.searchsorted(owners, sifted.numbers + n) for n in (0, 1))
            rows = np.flatnonzero(stops > firsts)
            own = [ranges[firsts[row] : stops[row]].tolist() for row in rows]
            yield self._cut(sifted, rows, own, space) if own else sifted

    def _gather(self, store: Store) -> Numbers:
        """In rounds, since overlapping cuts are many times as numerous as their union."""
        ranges = np.empty((0, 2), np.int64)
        for turn in range(_CUT_ROUNDS):
            more = gather(store, self.slices[turn::_CUT_ROUNDS], CUTS)
            ranges = union(np.r_[ranges[:, 0], more["start"]], np.r_[ranges[:, 1], more["stop"]])
        return ranges

    def _cut(
        self, sifted: Sifted, rows: Numbers, ranges: list[list[list[int]]], space: Workspace
    ) -> Sifted:
        numbers, documents, ledger = sifted
        before = documents["text"].take(rows)
        left = map(without, before.view(pa.binary()).to_pylist(), ranges)
        after = pa.array(list(left), pa.string())
        sizes = pc.if_else(pc.utf8_is_space(after), 0, pc.binary_length(after)).to_numpy()
        is_enough = sizes >= self.min_bytes_left
        # One that the ledger names as a survivor must stay, and so stays whole.
        is_lost = ~is_enough & (documents["duplicate_count"].to_numpy()[rows] == 0)
        rejected = ledger_rows(
            documents.take(rows[is_lost]),
            _STAGE,
            space.rejected,
            reason=["repeated_passages"] * is_lost.sum(),
            value=sizes[is_lost],
            limit=np.full(is_lost.sum(), self.min_bytes_left),
        )

        before, after = before.filter(is_enough), after.filter(is_enough)
        removed = pc.sum(pc.subtract(pc.utf8_length(before), pc.utf8_length(after)), min_count=0)
        space.tallies.update(documents_cut=len(after), characters_cut=removed.as_py())
        # Closing a gap can bring the halves of a detail together.
        after = self.pii.mask(after) if self.pii else after
        places = np.arange(len(documents))
        texts = pc.replace_with_mask(documents["text"], np.isin(places, rows[is_enough]), after)
        kept = ~np.isin(places, rows[is_lost])
        documents = with_columns(documents, text=texts).filter(kept)
        return Sifted(numbers[kept], documents, pa.concat_batches([ledger, rejected]))
