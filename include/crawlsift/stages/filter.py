"""Filter: the recipe's steps, over one segment."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa

from crawlsift.documents import DOCUMENTS, LEDGER, with_columns
from crawlsift.recipe.sections import FilterSettings
from crawlsift.stages.extract import Extract
from crawlsift.stages.ledger import ledger_rows
from crawlsift.stages.run import Run
from crawlsift.stages.segments import Segment, segments
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.step import Outcome
from crawlsift.storage.tables import TableWriter, read_batches


class Filter(Stage):
    name = "filter"

    segment: Segment
    settings: FilterSettings

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        for segment in segments(run.manifest(Extract.name)):
            yield cls(segment=segment, settings=run.recipe.filter)

    def work(self, space: Workspace) -> None:
        documents, ledger = TableWriter(DOCUMENTS), TableWriter(LEDGER)
        for batch in read_batches(space.store, [self.segment.ledger]):
            ledger.write(self._with_safe_urls(batch))
        for batch in read_batches(space.store, [self.segment.documents]):
            for step in self.settings.steps():
                batch, rejected = self._apply(step(batch), batch, space)
                ledger.write(self._with_safe_urls(rejected))
            documents.write(self._with_safe_urls(batch))
        space.save_table("documents", "documents", documents)
        space.save_table("ledger", "ledger", ledger)

    def _apply(
        self, outcome: Outcome, batch: pa.RecordBatch, space: Workspace
    ) -> tuple[pa.RecordBatch, pa.RecordBatch]:
        """The documents that a step keeps, and ledger rows for the others."""
        kept = np.ones(len(batch), bool)
        reason = np.empty(len(batch), object)
        value, limit = np.full((2, len(batch)), np.nan)
        for rejection in outcome.rejections:
            fails = kept & rejection.rows
            kept &= ~fails
            reason[fails] = rejection.reason
            for column, measured in ((value, rejection.value), (limit, rejection.limit)):
                if measured is not None:
                    np.copyto(column, measured, where=fails)
        space.tallies.update({name: int(n[kept].sum()) for name, n in outcome.tallies.items()})
        lost = ~kept
        verdicts = {"reason": reason[lost], "value": value[lost], "limit": limit[lost]}
        rejected = ledger_rows(batch.filter(lost), self.name, space.rejected, **verdicts)
        return with_columns(batch, **outcome.columns).filter(kept), rejected

    def _with_safe_urls(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        pii = self.settings.pii
        return with_columns(rows, url=pii.mask_urls(rows["url"])) if pii else rows
