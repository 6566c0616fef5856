"""Fit: the validation split is set aside, and the targets become a quota for each stratum."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from crawlsift.algorithms.quotas import fit
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.mix import Mix
from crawlsift.stages.mix.cells import Choice, Histogram
from crawlsift.stages.mix.order import Order
from crawlsift.stages.mix.shortfalls import quotas, within_cap
from crawlsift.stages.mix.strata import Targets
from crawlsift.stages.mix.survey import Survey
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.files import Stored
from crawlsift.storage.store import Store

NOTHING_TO_DRAW = "No document of the sources is in the mix's languages, tlds and quality."
_LOWEST_RATE = 1e-12


class Fitted(Stored):
    """Before any site is capped."""

    budget: int
    validation: Choice
    validation_size: int
    strata: list[int]
    supply: list[float]
    """Each stratum's tokens outside the validation split."""
    quotas: list[float]
    rates: list[float]
    """About the key at which each stratum's quota is filled."""

    @classmethod
    def read(cls, file: Output, store: Store) -> Self:
        return cls.model_validate_json(file.read(store))


class Fit(Stage):
    name = "fit"

    mix: Mix
    cells: list[Output]
    real_cells: list[Output]
    """If there are synthetic ones too."""

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        order, cells = Order.of(run), run.manifest(Survey.name).files("cells")
        synthetic, blocks = order.rewritten(), zip(order.blocks, cells, strict=True)
        real = [file for block, file in blocks if file.rows and block.release not in synthetic]
        yield cls(mix=order.mix, cells=cells, real_cells=real if synthetic else [])

    def work(self, space: Workspace) -> None:
        if not any(file.rows for file in self.cells):
            raise CrawlsiftError(NOTHING_TO_DRAW)
        histogram = Histogram(space.store, self.cells)
        real = Histogram(space.store, self.real_cells) if self.real_cells else histogram
        validation = self._validation(real, self.mix.tokens or int(histogram["tokens"].sum()))
        is_set_aside = validation.has(histogram.cells)
        is_left = ~is_set_aside & ~validation.bars(histogram.cells)
        supply, weighted = (histogram.by_stratum(name, is_left) for name in ("tokens", "weighted"))
        budget = self.mix.tokens or int(supply.sum())
        capacity = supply * self.mix.max_copies
        targets = within_cap(Targets(self.mix, histogram.strata, budget), weighted, capacity)
        amounts = quotas(targets, weighted, supply, capacity)
        fitted = Fitted(
            budget=budget,
            validation=validation,
            validation_size=int(histogram["size"][is_set_aside].sum()),
            strata=histogram.strata.tolist(),
            supply=supply.tolist(),
            quotas=amounts.tolist(),
            rates=(amounts / weighted.clip(_LOWEST_RATE)).clip(_LOWEST_RATE).tolist(),
        )
        space.save("fitted", "fitted.json", fitted.model_dump_json().encode())

    def _validation(self, histogram: Histogram, budget: int) -> Choice:
        """In the shares of the training split, as far as half of each stratum allows."""
        if not (size := self.mix.validation):
            return Choice()
        supply = histogram.by_stratum("tokens")
        tokens = size if size > 1 else size * budget
        if tokens > supply.sum() / 2 or len(histogram.cells) < 2:
            raise CrawlsiftError(
                f"The sources hold {supply.sum():,.0f} tokens in {histogram['rows'].sum():,} "
                f"documents, too few to set {tokens:,.0f} aside. Lower validation, or set it off."
            )
        targets = Targets(self.mix, histogram.strata, tokens)
        for present in map(np.unique, targets.members):  # Synthetic sources leave their shares.
            targets.tokens[present] /= targets.shares[present].sum()
        amounts = fit(supply, supply / 2, targets.members, targets.tokens)
        choice = Choice.nearest(histogram, amounts, targets)
        if choice.has(histogram.cells).any():
            return choice
        # However small, a split that was asked for has a document.
        return Choice(
            flipped=[int(histogram.cells[np.argmax(histogram.places == supply.argmax())])]
        )
