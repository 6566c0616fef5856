"""Carrying out dedup's verdicts and cuts on one block."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.cutting import union, without
from crawlsift.documents import with_columns
from crawlsift.settings import Settings
from crawlsift.stages.dedup.tables import CUTS, POSITION_BITS, REMOVALS, VERDICTS
from crawlsift.stages.ledger import ledger_rows
from crawlsift.stages.segments import Block
from crawlsift.stages.stage import Workspace
from crawlsift.steps.pii import Pii
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_batches

_CUT_ROUNDS = 8


class Sifted(NamedTuple):
    kept: NDArray[np.bool_]
    documents: pa.RecordBatch
    ledger: pa.RecordBatch


class Sieve(Settings):
    removals: list[Slice]
    """Of the documents removed in favour of this block's."""
    verdicts: list[Slice]
    """Of this block's removed documents."""
    cuts: list[Slice]
    threshold: float | None
    min_bytes_left: int
    pii: Pii | None

    def sift(self, block: Block, space: Workspace) -> Iterator[Sifted]:
        survivors = gather(space.store, self.removals, REMOVALS)["survivor"].to_numpy()
        duplicates = np.bincount(survivors - block.first, minlength=block.rows)
        verdicts = gather(space.store, self.verdicts, VERDICTS)
        verdict_of = np.full(block.rows, -1)
        verdict_of[verdicts["document"].to_numpy() - block.first] = np.arange(len(verdicts))
        cuts = self._gather_cuts(space.store) - (block.first << POSITION_BITS)
        at = 0
        for batch in read_batches(space.store, block.documents):
            here = slice(at, at + len(batch))
            own_cuts = slice(
                *np.searchsorted(cuts[:, 0], np.array([at, here.stop]) << POSITION_BITS)
            )
            texts, bytes_left = self._cut(
                batch["text"], cuts[own_cuts] - (at << POSITION_BITS), duplicates[here] > 0, space
            )
            too_short = bytes_left < self.min_bytes_left
            found = verdicts.take(pa.array(verdict_of[here], mask=verdict_of[here] < 0))
            is_near = np.array(found["value"].is_valid())
            lost = too_short | (verdict_of[here] >= 0)
            ledger = ledger_rows(
                batch.filter(lost),
                "dedup",
                space.rejected,
                reason=found["reason"].filter(lost).fill_null("repeated_passages"),
                value=np.where(too_short, bytes_left, found["value"])[lost],
                limit=np.select(
                    [too_short, is_near], [self.min_bytes_left, self.threshold or 0], np.nan
                )[lost],
                duplicate_of=found["duplicate_of"].filter(lost),
            )
            counts = pc.add(batch["duplicate_count"].fill_null(0), duplicates[here])
            documents = with_columns(batch, text=texts, duplicate_count=counts).filter(~lost)
            yield Sifted(~lost, documents, ledger)
            at = here.stop

    def _gather_cuts(self, store: Store) -> NDArray[np.int64]:
        """In rounds, since overlapping cuts are many times as numerous as their union."""
        ranges = np.empty((0, 2), np.int64)
        for turn in range(_CUT_ROUNDS):
            more = gather(store, self.cuts[turn::_CUT_ROUNDS], CUTS)
            ranges = union(np.r_[ranges[:, 0], more["start"]], np.r_[ranges[:, 1], more["stop"]])
        return ranges

    def _cut(
        self,
        texts: pa.StringArray,
        cuts: NDArray[np.int64],
        is_named: NDArray[np.bool_],
        space: Workspace,
    ) -> tuple[pa.StringArray, NDArray[np.float64]]:
        """The texts after their cuts, and the bytes left of each that was cut."""
        bytes_left = np.full(len(texts), np.nan)
        if not len(cuts):
            return texts, bytes_left
        rows, firsts = np.unique(cuts[:, 0] >> POSITION_BITS, return_index=True)
        ranges = np.split(cuts & (1 << POSITION_BITS) - 1, firsts[1:])
        before = texts.take(rows)
        pieces = zip(before.view(pa.binary()).to_pylist(), ranges, strict=True)
        after = pa.array([without(text, own.tolist()) for text, own in pieces], pa.string())
        bytes_left[rows] = pc.binary_length(after)
        is_enough = bytes_left >= self.min_bytes_left
        # The ledger names such a document as a survivor, so it stays, whole.
        bytes_left[is_named & ~is_enough] = np.nan
        before, after = before.filter(is_enough[rows]), after.filter(is_enough[rows])
        removed = pc.sum(pc.subtract(pc.utf8_length(before), pc.utf8_length(after)), min_count=0)
        space.tallies.update(documents_cut=len(after), characters_cut=removed.as_py())
        # Closing a gap can bring the halves of a detail together.
        after = self.pii.mask(after) if self.pii else after
        return pc.replace_with_mask(texts, pa.array(is_enough), after), bytes_left
