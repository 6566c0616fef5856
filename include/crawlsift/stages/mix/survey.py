"""Survey: each document's stratum, site and lot, or the reason that it has no part in the mix."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.draws import seeds_of
from crawlsift.algorithms.quotas import Amounts
from crawlsift.documents import source_ids
from crawlsift.recipe.mix import Mix
from crawlsift.stages.dedup.cluster import Cluster
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.dedup.index import indexed_starts
from crawlsift.stages.dedup.tables import REMOVALS, VERDICTS
from crawlsift.stages.filter import with_safe_names
from crawlsift.stages.mix.cells import cells_of, summed
from crawlsift.stages.mix.count import Count
from crawlsift.stages.mix.order import Order
from crawlsift.stages.mix.strata import LEFT_OUT, by_value, categories, stratum_of
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.pii import Pii
from crawlsift.storage.files import Stored
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.store import Store
from crawlsift.storage.tables import TableWriter, read_whole

NO_SITE = 0
_REASONS = {
    "languages": "language_not_in_mix",
    "tlds": "tld_not_in_mix",
    "quality": "quality_not_in_mix",
}


class Duplicates(Stored):
    """What dedup found in a block, whose documents it numbered in the order of their index."""

    index: Output
    first: int
    verdicts: list[Slice]
    removals: list[Slice]

    def of(self, ids: pa.StringArray, store: Store) -> tuple[pa.RecordBatch, Numbers]:
        """Each document's verdict, or nulls; and how many were removed in its favour."""
        indexed = read_whole(store, self.index, ["id"])["id"]
        places = np.array(pc.index_in(ids, indexed), np.int64)
        verdicts = gather(store, self.verdicts, VERDICTS)
        survivors = gather(store, self.removals, REMOVALS)["survivor"].to_numpy()
        own = verdicts.take(pc.index_in(pa.array(self.first + places), verdicts["document"]))
        return own, np.bincount(survivors - self.first, minlength=len(indexed))[places]


class Survey(Stage):
    name = "survey"

    mix: Mix
    release: str
    rewrites: str | None
    counts: Output
    duplicates: Duplicates | None

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        order, starts = Order.of(run), indexed_starts(run)
        verdicts = run.manifest(Cluster.name).shuffle("verdicts")
        removals = run.manifest(Elect.name).shuffle("removals")
        for number, counts in enumerate(run.manifest(Count.name).files("counts")):
            block, duplicates = order.blocks[number], None
            if block.index and order.is_deduplicated:
                duplicates = Duplicates(
                    index=block.index,
                    first=starts[number],
                    verdicts=verdicts.slices(number),
                    removals=removals.slices(number),
                )
            yield cls(
                mix=order.mix,
                release=block.release,
                rewrites=order.rewritten().get(block.release),
                counts=counts,
                duplicates=duplicates,
            )

    def work(self, space: Workspace) -> None:
        rows = read_whole(space.store, self.counts)
        verdicts = pa.record_batch([pa.nulls(len(rows), f.type) for f in VERDICTS], schema=VERDICTS)
        duplicates = np.array(rows["duplicate_count"].fill_null(0))
        if self.duplicates:
            verdicts, more = self.duplicates.of(rows["id"], space.store)
            duplicates += more
        places, reasons = categories(self.mix, self.release, rows), verdicts["reason"]
        for axis, reason in _REASONS.items():
            reasons = pc.coalesce(reasons, pc.if_else(places[axis] == LEFT_OUT, reason, None))
        own = self._lots(self.release, rows["id"])
        # A rewrite has its source's lot for validation, by which it is kept out of training.
        source = self._lots(self.rewrites, source_ids(rows["id"])) if self.rewrites else own
        strata = stratum_of(self.mix, places, synthetic=bool(self.rewrites))
        weights = (1.0 + duplicates.clip(0)) ** self.mix.duplicate_power
        lots = {
            "stratum": np.where(reasons.is_null(), strata, LEFT_OUT),
            "site": by_value(pc.utf8_lower(rows["domain"].fill_null("")), _site, np.uint64),
            "tokens": rows["tokens"],
            "size": rows["size"],
            "lot": own[0::2],
            "validation_lot": source[1::2],
            # Rounded, since a power's last digit depends on the processor.
            "weight": weights.astype(np.float32).astype(float),
            "duplicate_count": duplicates,
            "reason": reasons,
            "value": verdicts["value"],
            "duplicate_of": verdicts["duplicate_of"],
        }
        table = pa.record_batch(lots)
        space.save_table("lots", "lots", TableWriter.of(table))
        space.save_table("cells", "cells", TableWriter.of(_cells(table.filter(reasons.is_null()))))

    def _lots(self, release: str, ids: pa.StringArray) -> Amounts:
        """Two for each: the halves of one hash, as numbers between 0 and 1."""
        # A rewrite names its source by the masked id, even if that release was not masked.
        safe = with_safe_names(pa.record_batch({"id": ids, "url": pa.repeat("", len(ids))}), Pii())
        names = (f"{release} {each}" for each in safe["id"].to_pylist())
        return np.asarray((seeds_of(names, self.mix.seed).view("<u4") + 0.5) / 2**32)


def validation_cells(lots: pa.RecordBatch) -> Numbers:
    return cells_of(np.array(lots["stratum"]), np.array(lots["validation_lot"]))


def _cells(lots: pa.RecordBatch) -> pa.RecordBatch:
    columns = {
        "cell": validation_cells(lots),
        "rows": np.ones(len(lots), np.int64),
        "tokens": lots["tokens"],
        "size": lots["size"],
        "weighted": pc.multiply(lots["weight"], lots["tokens"]),
    }
    return summed([pa.record_batch(columns)], ["cell"])


def _site(domain: str) -> int:
    return xxh3_64_intdigest(domain.encode()) if domain else NO_SITE
