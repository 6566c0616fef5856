"""Strata: the documents that fall in the same category on every axis that has weights.

Real and synthetic documents are never in one stratum.
"""

from collections.abc import Callable, Mapping
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.addresses import page_name
from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.quotas import Amounts, category_totals
from crawlsift.documents import language_codes
from crawlsift.recipe.mix import OTHER, Mix

LEFT_OUT = -1

Weights = Mapping[str, float | None]


def category_of(weights: Weights, name: str | None) -> int:
    """Its place among the names that are in the mix. An axis with no names takes everything."""
    kept = [each for each, weight in weights.items() if weight != 0]
    name = name if name in weights else OTHER
    return kept.index(name) if name in kept else LEFT_OUT if weights else 0


def categories(mix: Mix, release: str, rows: pa.RecordBatch) -> dict[str, Numbers]:
    """Each document's, on each axis."""
    scores = np.array(rows["quality_score"], float)
    bands = np.full(len(rows), category_of(mix.quality, OTHER))
    for band in sorted(mix.quality.keys() - {OTHER}, key=float):
        bands[scores >= float(band)] = category_of(mix.quality, band)
    ends = np.full(len(rows), category_of(mix.tlds, OTHER))
    domains = pc.utf8_lower(rows["domain"].fill_null(""))
    for end in sorted(mix.tlds.keys() - {OTHER}, key=lambda end: end.count(".")):
        for spelling in {end, page_name(end)[0]}:
            ends[np.array(pc.ends_with(domains, f".{spelling}"))] = category_of(mix.tlds, end)
    codes = language_codes(rows["language"])
    return {
        "sources": np.full(len(rows), category_of(mix.sources, mix.source_of(release))),
        "languages": by_value(codes, lambda code: category_of(mix.languages, code), np.int64),
        "tlds": ends,
        "quality": bands,
    }


def by_value(values: pa.StringArray, function: Callable[[str], int], kind: type) -> Numbers:
    """Calls the function once for each distinct value."""
    encoded = values.dictionary_encode()
    results: Numbers = np.array(list(map(function, encoded.dictionary.to_pylist())), kind)
    return results.take(np.array(encoded.indices))


def stratum_of(mix: Mix, places: Mapping[str, Numbers], *, synthetic: bool) -> Numbers:
    strata = np.zeros_like(places["sources"])
    for axis, shares in mix.shares().items():
        strata = strata * len(shares) + places[axis]
    return 2 * strata + synthetic


def are_synthetic(strata: Numbers) -> NDArray[np.bool_]:
    return np.asarray(strata % 2 == 1)


def synthetic_aim(mix: Mix) -> float:
    """So far under the cap that whatever the tolerance allows is under it too."""
    return mix.synthetic_cap / (1 + mix.tolerance) if mix.synthetic_cap else 1


class Targets:
    """The tokens wanted of each category, of which the first is the whole, and their strata."""

    def __init__(self, mix: Mix, strata: Numbers, budget: float, at_cap: bool = False) -> None:
        """`at_cap` makes a target of the cap on synthetic text."""
        axes = {"tokens": {"": 1.0}} | mix.shares()
        if at_cap:
            axes["origin"] = {"real": 1 - synthetic_aim(mix), "synthetic": synthetic_aim(mix)}
        sizes = [len(shares) for shares in axes.values()]
        firsts = np.array([0, *accumulate(sizes[:-1])])
        self.mix, self.strata, self.budget, self.at_cap = mix, strata, budget, at_cap
        self.names = [(axis, name) for axis, shares in axes.items() for name in shares]
        self.shares = np.array([share for shares in axes.values() for share in shares.values()])
        self.tokens = budget * self.shares
        places = np.unravel_index(strata if at_cap else strata // 2, sizes)
        self.members = np.array(places) + firsts[:, None]

    def capped(self) -> "Targets":
        return Targets(self.mix, self.strata, self.budget, at_cap=True)

    def synthetic_share(self, amounts: Amounts) -> float:
        return float(amounts[are_synthetic(self.strata)].sum() / max(amounts.sum(), 1))

    def totals(self, amounts: NDArray[np.number]) -> Amounts:
        return category_totals(amounts, self.members, len(self.names))

    def results(self, amounts: NDArray[np.number]) -> Amounts:
        """The part of the budget that the strata's amounts reach, then each category's share."""
        totals = self.totals(amounts)
        return np.append(totals[0] / self.budget, totals[1:] / max(totals[0], 1))

    def errors(self, amounts: NDArray[np.number]) -> Amounts:
        errors: Amounts = abs(self.results(amounts) / self.shares - 1)
        return errors
