"""Pick: the documents of a block that may be rewritten, each with its lot for the sample."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.draws import seeds_of
from crawlsift.documents import language_codes
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.synthesis import Selection
from crawlsift.stages.filter import QUALITY_SCORE
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.synthesize.order import Order
from crawlsift.steps.language import Language
from crawlsift.storage.tables import TableWriter, read_batches, read_whole

_LOTS = pa.schema([("row", pa.int64()), ("lot", pa.uint64()), ("language", pa.string())])
_DOCUMENTS, _BYTES = "documents", "bytes"
_LAST_LOT = (1 << 64) - 1


class Pick(Stage):
    name = "pick"

    documents: list[Output]
    selection: Selection
    detector: Language | None

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        order = Order.of(run)
        selection = order.settings.selection.model_copy(update={"sample": None})
        for documents in order.blocks:
            yield cls(documents=documents, selection=selection, detector=order.detector)

    def work(self, space: Workspace) -> None:
        table, first, wanted = TableWriter(_LOTS), 0, self.selection
        for batch in read_batches(space.store, self.documents):
            known = self.detector(batch).columns if self.detector else batch
            languages, is_in = language_codes(known["language"]), np.ones(len(batch), bool)
            if wanted.languages:
                is_in &= np.isin(languages, wanted.languages)
            if wanted.min_score is not None:
                is_in &= np.array(batch[QUALITY_SCORE], float) >= wanted.min_score
            lots = seeds_of((f"rewrite {each}" for each in batch["id"].to_pylist()), wanted.seed)
            columns = [first + np.arange(len(batch)), lots, languages]
            table.write(pa.record_batch(columns, schema=_LOTS).filter(is_in))
            space.tallies[_BYTES] += int(np.array(pc.binary_length(batch["text"]))[is_in].sum())
            first += len(batch)
        space.tallies[_DOCUMENTS] = table.rows
        space.save_table("lots", "lots", table)


def sample_of(run: Run) -> tuple[int, int]:
    """The last lot that is in the sample, and about how many bytes of text that takes in."""
    manifest, sample = run.manifest(Pick.name), Order.of(run).settings.selection.sample
    if not manifest.tallies()[_DOCUMENTS]:
        raise CrawlsiftError("No document of the source has those languages and that score.")
    last = int(sample * _LAST_LOT) if isinstance(sample, float) else _LAST_LOT
    if isinstance(sample, int) and sample < manifest.tallies()[_DOCUMENTS]:
        lowest = np.empty(0, np.uint64)
        for file in manifest.files("lots"):
            lots = read_whole(run.store, file, ["lot"])["lot"].to_numpy()
            if len(lowest := np.r_[lowest, lots[lots <= last]]) >= sample:
                lowest = np.partition(lowest, sample - 1)[:sample]
                last = int(lowest[-1])
    return last, manifest.tallies()[_BYTES] * last // _LAST_LOT
