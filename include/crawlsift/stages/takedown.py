"""Takedown: pages that the store has taken down go from a block's documents to its ledger.

An ingest leaves out those that were listed when it started. This stage catches any listed since,
and is all that it takes to amend a published release.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.documents import LEDGER, ORIGINS
from crawlsift.releases.manifest import StageCounts
from crawlsift.releases.takedowns import TAKEDOWN, Takedowns
from crawlsift.stages.draft import Draft
from crawlsift.stages.ledger import ledger_rows
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.tables import TableWriter, read_batches, read_whole


class Takedown(Stage):
    name = "takedown"

    files: list[Output]
    takedowns: Takedowns

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        draft, takedowns = Draft.of(run), Takedowns.read(run.store)
        if takedowns != draft.honoured:
            yield from (cls(files=files, takedowns=takedowns) for files in draft.blocks)

    @classmethod
    def conclude(cls, run: Run) -> Run:
        draft, manifest = Draft.of(run), run.manifest(cls.name)
        if not manifest.parts:
            return run
        takedowns = Takedowns.read(run.store)
        changes = {
            "blocks": [part.files for part in manifest.parts],
            "stages": _counted(draft.stages, manifest.rejected()[TAKEDOWN]),
            "samples": tuple(s for s in draft.samples if not takedowns.covers(s.url, s.domain)),
        }
        return draft.model_copy(update=changes).in_place(run)

    def work(self, space: Workspace) -> None:
        data = [file for file in self.files if file.kind == "data"]
        removed = [rows for file in data for rows in self._sift(file, space)]
        for file in self.files:
            if file.kind == "data":
                continue
            if not removed:
                space.adopt(file)
            elif file.kind == "ledger":
                ledger = TableWriter(LEDGER, lasting=True)
                for rows in (*read_batches(space.store, [file]), *removed):
                    ledger.write(rows)
                _replace(file, ledger, space)
            else:
                index = read_whole(space.store, file)
                is_kept = pc.invert(pc.is_in(index["id"], pa.concat_batches(removed)["id"]))
                _replace(file, TableWriter.of(index.filter(is_kept), lasting=True), space)

    def _sift(self, file: Output, space: Workspace) -> Iterator[pa.RecordBatch]:
        """Keep what is left of a file of documents, and yield ledger rows for the rest."""
        names = read_whole(space.store, file, list(chain(*ORIGINS))).to_pydict()
        origins = [(names[url], names[domain]) for url, domain in ORIGINS if url in names]
        is_lost = np.any([list(map(self.takedowns.covers, *each)) for each in origins], axis=0)
        if not is_lost.any():
            space.adopt(file)
            return
        kept = None
        for batch in read_batches(space.store, [file]):
            lost, is_lost = np.split(is_lost, [len(batch)])
            kept = kept or TableWriter(batch.schema, lasting=True)
            kept.write(batch.filter(~lost))
            reasons = [TAKEDOWN] * lost.sum()
            yield ledger_rows(batch.filter(lost), self.name, space.rejected, reason=reasons)
        if kept and kept.rows:
            _replace(file, kept, space)


def _replace(file: Output, table: TableWriter, space: Workspace) -> None:
    space.save_table(file.kind, file.name.removesuffix(".parquet"), table)


def _counted(stages: list[StageCounts], removed: int) -> list[StageCounts]:
    """The funnel, ending in one stage for all takedowns so far."""
    if not removed:
        return stages
    earlier = [stage for stage in stages if stage.stage != Takedown.name]
    received, kept = earlier[-1].kept, stages[-1].kept - removed
    rejected = {TAKEDOWN: received - kept}
    own = StageCounts(
        stage=Takedown.name, received=received, rejected=rejected, kept=kept, tallies={}
    )
    return [*earlier, own]
