"""Tally and Balance: the tickets that the caps leave, and which cells of them the mix takes."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa

from crawlsift.recipe.mix import Mix
from crawlsift.releases.manifest import MixShare
from crawlsift.stages.mix.cap import capped_pools
from crawlsift.stages.mix.cells import Choice, Histogram, summed
from crawlsift.stages.mix.fit import Fit, Fitted
from crawlsift.stages.mix.order import Order
from crawlsift.stages.mix.pool import Pool, Tickets
from crawlsift.stages.mix.shortfalls import quotas, require_landing, within_cap
from crawlsift.stages.mix.strata import Targets
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.files import Stored
from crawlsift.storage.tables import TableWriter


class Tally(Stage):
    name = "tally"

    pool: Pool

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        return (cls(pool=pool) for pool in capped_pools(run))

    def work(self, space: Workspace) -> None:
        tickets, sums = Tickets(self.pool, space.store), []
        tokens, sizes = tickets["tokens"], tickets["size"]
        for each in tickets.rounds():
            is_open = (~each.is_capped).astype(np.int64)
            columns = {"cell": each.cells, "rows": is_open, "size": sizes * is_open}
            columns |= {"tokens": tokens * is_open, "uncapped": tokens}
            sums.append(summed([pa.record_batch(columns)], ["cell"]))
        space.save_table("cells", "cells", TableWriter.of(summed(sums, ["cell"])))


class Balanced(Stored):
    budget: int
    train: Choice
    train_size: int
    validation_size: int
    shares: list[MixShare]

    @classmethod
    def of(cls, run: Run) -> Self:
        (file,) = run.manifest(Balance.name).files("balanced")
        return cls.model_validate_json(file.read(run.store))


class Balance(Stage):
    name = "balance"

    mix: Mix
    fitted: Output
    cells: list[Output]

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        (fitted,) = run.manifest(Fit.name).files("fitted")
        cells = run.manifest(Tally.name).files("cells")
        yield cls(mix=Order.of(run).mix, fitted=fitted, cells=cells)

    def work(self, space: Workspace) -> None:
        histogram = Histogram(space.store, self.cells)
        fitted = Fitted.read(self.fitted, space.store)
        places = np.searchsorted(fitted.strata, histogram.strata)
        supply, before, rates = np.array([fitted.supply, fitted.quotas, fitted.rates])[:, places]

        # What the caps take from a stratum is made up by all strata, not by its other sites alone.
        is_due = histogram.keys <= rates[histogram.places]
        left, due = (histogram.by_stratum(name, is_due) + 1 for name in ("tokens", "uncapped"))
        prior, capacity = before * left / due, histogram.by_stratum("tokens")
        first = within_cap(Targets(self.mix, histogram.strata, fitted.budget), prior, capacity)

        # Whole documents can take a share that was just under the cap over it.
        for targets in (first, first.capped()):
            train = Choice.nearest(histogram, quotas(targets, prior, supply, capacity), targets)
            is_drawn = train.has(histogram.cells)
            drawn = histogram.by_stratum("tokens", is_drawn)
            if targets.synthetic_share(drawn) <= (self.mix.synthetic_cap or 1):
                break
        require_landing(targets, drawn, int(histogram["rows"][is_drawn].sum()))
        figures = targets.shares, targets.results(drawn), *map(targets.totals, (drawn, supply))
        shares = [
            MixShare(axis=axis, name=name, target=target, result=result, tokens=own, available=held)
            for (axis, name), target, result, own, held in zip(targets.names, *figures, strict=True)
        ]
        balanced = Balanced(
            budget=fitted.budget,
            train=train,
            train_size=int(histogram["size"][is_drawn].sum()),
            validation_size=fitted.validation_size,
            shares=shares[1:],
        )
        space.save("balanced", "balanced.json", balanced.model_dump_json().encode())
