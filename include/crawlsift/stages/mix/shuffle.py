"""Shuffle: one file of each split, in the order of its rows' random places."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.draws import seeds_of
from crawlsift.documents import LEDGER, SPLICED
from crawlsift.exports.tokenizer import Tokenizer
from crawlsift.releases.release import TRAIN, VALIDATION
from crawlsift.stages.mix.drafting import draft_of
from crawlsift.stages.mix.draw import Draw, Layout
from crawlsift.stages.mix.order import Counting, Order, token_counts
from crawlsift.stages.mix.rows import conformed, row_names
from crawlsift.stages.partitions import sort_order
from crawlsift.stages.run import Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.augment import Augment, next_alike
from crawlsift.steps.pii import Pii
from crawlsift.storage.files import Stored
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.tables import TableWriter

_BATCH_BYTES = 4 << 20


class Noise(Stored):
    augment: Augment
    seed: int
    pii: Pii | None
    counting: Counting | None

    def add(self, rows: pa.RecordBatch, tokenizer: Tokenizer | None) -> pa.RecordBatch:
        seeds = seeds_of((f"noise {name}" for name in row_names(rows).to_pylist()), self.seed)
        # Splices stay within a stratum, so that they move no share.
        strata, languages = rows["mix stratum"].cast(pa.string()), rows["language"].fill_null("")
        partners = next_alike(pc.binary_join_element_wise(strata, rows["source"], languages, " "))
        texts = self.augment(rows["text"], seeds, partners)
        # Closing a gap can bring the halves of a detail together.
        texts = self.pii.mask(texts) if self.pii else texts
        donors = pa.array(partners, mask=~self.augment.spliced(seeds, partners))
        lineage = {column: rows[name].take(donors) for column, name in SPLICED.items()}
        counts, is_changed = np.array(rows["token_count"]), pc.not_equal(texts, rows["text"])
        counts[np.array(is_changed)] = token_counts(texts.filter(is_changed), tokenizer)
        return conformed(rows, rows.schema, text=texts, token_count=counts, **lineage)


class Shuffle(Stage):
    name = "shuffle"

    number: int
    splits: dict[str, list[Slice]]
    layout: Layout
    noise: Noise | None
    has_ledger: bool
    """Whether `draw` has made the ledger file of this number. Every block needs one."""

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        order, layout, rows = Order.of(run), Layout.of(run), run.manifest(Draw.name).shuffle("rows")
        mix = order.mix
        noise = Noise(augment=mix.augment, seed=mix.seed, pii=order.pii, counting=order.counting)
        for number in range(max(layout.train, layout.validation)):
            train = rows.slices(number) if number < layout.train else []
            yield cls(
                number=number,
                splits={TRAIN: train, VALIDATION: rows.slices(layout.train + number)},
                layout=layout,
                noise=noise if mix.augment.enabled else None,
                has_ledger=number < len(order.blocks),
            )

    @classmethod
    def conclude(cls, run: Run) -> Run:
        return draft_of(run, run.manifest(cls.name)).in_place(run)

    def work(self, space: Workspace) -> None:
        part = f"part-{self.number:05}"
        for split, slices in self.splits.items():
            if slices:
                space.save_table("data", f"data/{split}/{part}", self._table(split, space))
        if not self.has_ledger:
            space.save_table("ledger", f"ledger/{part}", TableWriter(LEDGER, lasting=True))

    def _table(self, split: str, space: Workspace) -> TableWriter:
        rows = gather(space.store, self.splits[split], self.layout.scattered())
        noise = self.noise if split == TRAIN else None
        tokenizer = noise.counting.open(space.store) if noise and noise.counting else None
        order = sort_order(rows, ["mix place"])
        sizes = np.cumsum(pc.binary_length(rows["text"]).to_numpy()[order]) // _BATCH_BYTES
        table = TableWriter(schema := self.layout.published(), lasting=True)
        for places in np.split(order, 1 + np.flatnonzero(np.diff(sizes))):
            batch = noise.add(rows.take(places), tokenizer) if noise else rows.take(places)
            table.write(batch.select(schema.names))
            space.tallies[split] += pc.sum(batch["token_count"]).as_py()
        return table
