"""A block's tickets: one for each copy that a document may have in the training split."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.stages.mix.cells import bins_of, cells_of
from crawlsift.stages.mix.fit import Fit, Fitted
from crawlsift.stages.mix.order import Order
from crawlsift.stages.mix.strata import LEFT_OUT
from crawlsift.stages.mix.survey import NO_SITE, Survey, validation_cells
from crawlsift.stages.run import Output, Run
from crawlsift.storage.files import Stored
from crawlsift.storage.shuffle import Shuffle, Slice, gather
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_whole

CUTOFFS = pa.schema([("block", pa.int64()), ("site", pa.uint64()), ("turn", pa.int64())])
"""A site's tickets from this turn on are over its cap."""

_MOST_SHORT = 0.01


class Pool(Stored):
    lots: Output
    fitted: Output
    max_copies: int
    site_cap: float | None
    cutoffs: list[Slice]

    @classmethod
    def each(cls, run: Run, cutoffs: Shuffle | None = None) -> Iterator[Self]:
        mix, (fitted,) = Order.of(run).mix, run.manifest(Fit.name).files("fitted")
        for number, lots in enumerate(run.manifest(Survey.name).files("lots")):
            yield cls(
                lots=lots,
                fitted=fitted,
                max_copies=mix.max_copies,
                site_cap=mix.site_cap,
                cutoffs=cutoffs.slices(number) if cutoffs else [],
            )


def site_tokens(site_cap: float, fitted: Fitted) -> int:
    """The cap must hold even if the mix lands a little short of its budget."""
    return int(site_cap * fitted.budget * (1 - _MOST_SHORT))


class Round(NamedTuple):
    """The tickets for one copy of every candidate."""

    cells: Numbers
    turns: Numbers
    """Keys relative to their stratum's rate, so that a site's can be compared across strata."""
    is_capped: NDArray[np.bool_]


class Tickets:
    def __init__(self, pool: Pool, store: Store) -> None:
        self._pool, self._store = pool, store
        self._fitted = Fitted.read(pool.fitted, store)
        self.lots = read_whole(store, pool.lots)
        is_in = np.array(self.lots["stratum"]) != LEFT_OUT
        validation, cells = self._fitted.validation, validation_cells(self.lots)
        self.is_validation = is_in & validation.has(cells)
        self.is_barred = is_in & validation.bars(cells)
        self.is_candidate = is_in & ~self.is_validation & ~self.is_barred

    def __getitem__(self, column: str) -> Numbers:
        """Of the candidates."""
        return np.array(self.lots[column].filter(self.is_candidate))

    def rounds(self) -> Iterator[Round]:
        strata, lots, weights = self["stratum"], self["lot"], self["weight"]
        rates = np.array(self._fitted.rates)[np.searchsorted(self._fitted.strata, strata)]
        for copy in range(self._pool.max_copies):
            keys = (copy + lots) / weights
            turns = bins_of(keys / rates)
            yield Round(cells_of(strata, keys), turns, turns >= self._cutoffs)

    @cached_property
    def _cutoffs(self) -> Numbers:
        known = gather(self._store, self._pool.cutoffs, CUTOFFS)
        turns = known["turn"].take(pc.index_in(pa.array(self["site"]), known["site"]))
        cutoffs = np.array(turns.fill_null(np.iinfo(np.int64).max))
        if cap := self._pool.site_cap:
            # A document that is over the cap by itself would otherwise shut its whole site out.
            is_large = self["tokens"] > site_tokens(cap, self._fitted)
            cutoffs[is_large & (self["site"] != NO_SITE)] = 0
        return cutoffs
