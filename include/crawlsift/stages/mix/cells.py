"""How a sample of exact size is agreed on without any task seeing every document.

Each copy that a document may have is a ticket with a seeded random key, and a stratum gives its
tickets in order of key. A cell is the tickets of one stratum whose keys agree to one part in 256.
Blocks add up their cells' tokens, one task chooses cells, and blocks take the tickets in those.
"""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.quotas import Amounts, mending_flips
from crawlsift.stages.mix.strata import Targets, are_synthetic
from crawlsift.stages.partitions import sort_order, starts_of_runs
from crawlsift.stages.run import Output
from crawlsift.storage.files import Stored
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_whole

_DROPPED_BITS = 44
_BIN_BITS = 64 - _DROPPED_BITS
_BORDERLINE_CELLS = 1024


def bins_of(keys: Amounts) -> Numbers:
    """Positive floats sort as their bits do, so bins are as fine for a small sample as a large."""
    return keys.view(np.int64) >> _DROPPED_BITS


def cells_of(strata: Numbers, keys: Amounts) -> Numbers:
    return strata << _BIN_BITS | bins_of(keys)


def summed(batches: Iterable[pa.RecordBatch], keys: Sequence[str]) -> pa.RecordBatch:
    """One row for each key, in order, with the sums of the other columns."""
    rows = pa.concat_batches(list(batches))
    order = sort_order(rows, keys)
    starts = np.flatnonzero(starts_of_runs(rows, keys, order))
    columns = {name: rows[name].to_numpy()[order] for name in rows.schema.names}
    return pa.record_batch(
        {
            name: values[starts] if name in keys else np.add.reduceat(values, starts)
            for name, values in columns.items()
        }
    )


class Histogram:
    """Sums by `cell`, over every block."""

    def __init__(self, store: Store, files: Iterable[Output]) -> None:
        waiting: list[pa.RecordBatch] = []
        for file in files:
            waiting.append(read_whole(store, file))
            if sum(map(len, waiting)) > 2 * len(waiting[0]):
                waiting = [summed(waiting, ["cell"])]
        self._rows = summed(waiting, ["cell"])
        self.cells = self["cell"]
        self.keys = (self.cells << _DROPPED_BITS).view(np.float64)
        """The lowest of each cell."""
        self.strata, self.places = np.unique(self.cells >> _BIN_BITS, return_inverse=True)

    def __getitem__(self, column: str) -> Numbers:
        return np.asarray(self._rows[column])

    def by_stratum(self, column: str, where: NDArray[np.bool_] | bool = True) -> Amounts:
        return np.bincount(self.places, self[column] * where, len(self.strata)).astype(float)


class Choice(Stored):
    """Some cells: each stratum's up to its `last`, but for those `flipped` in or out."""

    last: list[int] = []  # noqa: RUF012 (pydantic copies defaults)
    flipped: list[int] = []  # noqa: RUF012

    @classmethod
    def nearest(cls, histogram: Histogram, quotas: Amounts, targets: Targets) -> Self:
        """The first cells of each stratum that fill its quota, then mended to fit the targets."""
        is_full = histogram["tokens"] > 0
        cells, tokens = histogram.cells[is_full], histogram["tokens"][is_full]
        places, rounds = histogram.places[is_full], np.floor(histogram.keys[is_full])
        sizes = np.bincount(places, minlength=len(quotas))
        firsts = np.cumsum(sizes) - sizes
        before = np.cumsum(tokens) - tokens
        before -= before[firsts[places]]
        is_taken = before + tokens / 2 <= quotas[places]
        is_last = is_taken & ~np.r_[is_taken[1:] & (places[1:] == places[:-1]), False]

        # The cell in which each quota ends. Flips stay in its round of copies, so that no document
        # is repeated while its stratum has others to give.
        filled = np.bincount(places, before + 0.5 < quotas[places], len(quotas)).astype(int)
        ends = (firsts + (filled - 1).clip(0))[places]
        reach = max(_BORDERLINE_CELLS // (2 * len(quotas)), 1)
        near = (abs(np.arange(len(cells)) - ends) <= reach) & (rounds == rounds[ends])
        errors = (
            targets.totals(np.bincount(places, tokens * is_taken, len(quotas))) - targets.tokens
        )
        changes = np.where(is_taken, -1.0, 1.0)[near] * tokens[near]
        flips = mending_flips(changes, targets.members[:, places[near]], errors, targets.tokens)
        return cls(last=cells[is_last].tolist(), flipped=cells[near][flips].tolist())

    def bars(self, cells: Numbers) -> NDArray[np.bool_]:
        """Cells of rewrites whose source, in whichever stratum it is, may be among the chosen."""
        bins, last, flipped = (
            np.array(each, np.int64) % (1 << _BIN_BITS) for each in (cells, self.last, self.flipped)
        )
        is_near = (bins <= last.max(initial=-1)) | np.isin(bins, flipped)
        return np.asarray(is_near & are_synthetic(cells >> _BIN_BITS) & ~self.has(cells))

    def has(self, cells: Numbers) -> NDArray[np.bool_]:
        last = np.array([*self.last, np.iinfo(np.int64).max])
        is_early = last[np.searchsorted(last, cells)] >> _BIN_BITS == cells >> _BIN_BITS
        found: NDArray[np.bool_] = is_early ^ np.isin(cells, self.flipped)
        return found
