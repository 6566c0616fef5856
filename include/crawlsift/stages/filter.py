"""Filter: the recipe's steps, over one segment."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.documents import DOCUMENTS, LEDGER, made_id, with_columns
from crawlsift.recipe.sections import FilterSettings
from crawlsift.stages.excerpts import Excerpts
from crawlsift.stages.extract import Extract
from crawlsift.stages.ledger import ledger_rows
from crawlsift.stages.rulings import rulings
from crawlsift.stages.run import Output, Run
from crawlsift.stages.segments import Segment, segments
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.pii import Pii
from crawlsift.steps.step import Step
from crawlsift.storage.tables import TableWriter, read_batches, read_whole

QUALITY_SCORE = "quality_score"


class Filter(Stage):
    name = "filter"

    segment: Segment
    settings: FilterSettings

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        if run.recipe.filter.steps():
            for segment in segments(run.manifest(Extract.name)):
                yield cls(segment=segment, settings=run.recipe.filter)

    def work(self, space: Workspace) -> None:
        finish = partial(with_safe_names, pii=self.settings.pii)
        documents = apply_steps(self.settings.steps(), self.segment, space, finish)
        if self.settings.quality:
            scores = read_whole(space.store, documents, ["language", QUALITY_SCORE])
            space.save_table("scores", "scores", TableWriter.of(scores))


def with_safe_names(rows: pa.RecordBatch, pii: Pii | None) -> pa.RecordBatch:
    """Documents or ledger rows, with no personal details in their ids and URLs."""
    if not pii or not len(rows):
        return rows
    # A URL often serves as an id. Masked, it might no longer be unique.
    is_unsafe = pc.not_equal(pii.mask_urls(rows["id"]), rows["id"])
    made = pa.array(map(made_id, rows["id"].filter(is_unsafe).to_pylist()), pa.string())
    ids = pc.replace_with_mask(rows["id"], is_unsafe, made)
    return with_columns(rows, id=ids, url=pii.mask_urls(rows["url"]))


def apply_steps(
    steps: Sequence[Step],
    segment: Segment,
    space: Workspace,
    finish: Callable[[pa.RecordBatch], pa.RecordBatch] = lambda rows: rows,
) -> Output:
    """Save the segment that the steps leave, passing all its rows through `finish`."""
    ledger, documents = TableWriter(LEDGER), None
    excerpts = Excerpts(steps)
    for batch in read_batches(space.store, [segment.ledger]):
        ledger.write(finish(batch))
    for batch in read_batches(space.store, [segment.documents]):
        for ruling in rulings(steps, batch):
            for name, counts in ruling.outcome.tallies.items():
                space.tallies[name] += int(np.asarray(counts)[ruling.kept].sum())
            lost = ruling.given.filter(~ruling.kept)
            rejected = ledger_rows(lost, Filter.name, space.rejected, **ruling.verdicts)
            ledger.write(finish(rejected))
            if ruling.step.purpose == "quality" and len(rejected):
                # As it came: a step may have cut all the lines that it objects to.
                uncut = with_columns(ruling.judged.filter(~ruling.kept), text=lost["text"])
                excerpts.offer(uncut, rejected)
            batch = ruling.survivors
        documents = documents or TableWriter(batch.schema)
        documents.write(finish(batch))
    excerpts.save(space, finish)
    space.save_table("ledger", "ledger", ledger)
    return space.save_table("documents", "documents", documents or TableWriter(DOCUMENTS))
