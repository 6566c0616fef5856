"""The drift gate's measurements: a draft's yield and languages, over an earlier release's."""

from collections.abc import Sequence
from typing import Self

import pyarrow as pa

from crawlsift.releases.manifest import StageCounts
from crawlsift.releases.profile import Figures
from crawlsift.releases.reasons import survivor_release
from crawlsift.releases.release import Release, current_releases
from crawlsift.stages.discover import crawl_id
from crawlsift.storage.files import Stored
from crawlsift.storage.store import Store

FEWEST_DOCUMENTS = 10_000
"""In a release no larger than this, shares are mostly chance."""
_MAJOR_SHARE = 0.02


class Baseline(Stored):
    name: str
    version: int
    kept_share: float
    language_shares: dict[str, float]

    @classmethod
    def find(cls, store: Store, name: str, recipe: str, stages: list[StageCounts]) -> Self | None:
        """The previous crawl's release with this recipe; for any other name, its own."""
        candidates = (each for each in current_releases(store.address) if precedes(each, name))
        for release in sorted(candidates, key=lambda each: each.name.upper(), reverse=True):
            profile = release.profile
            if profile.recipe == recipe and profile.documents > FEWEST_DOCUMENTS:
                kept_share = _kept_share(profile.stages)
                # A collapse must not slip through by making the release small.
                if max(stages[-1].kept, kept_share * stages[0].received) <= FEWEST_DOCUMENTS:
                    return None
                shares = _shares(profile.figures)
                return cls(
                    name=release.name,
                    version=release.version.number,
                    kept_share=kept_share,
                    language_shares={k: v for k, v in shares.items() if v >= _MAJOR_SHARE},
                )
        return None

    def ratios(self, stages: Sequence[StageCounts], figures: Figures) -> pa.Table:
        """One row: `yield`, and a column for each of the baseline's major languages."""
        shares = _shares(figures)
        ratios = {"yield": _kept_share(stages) / self.kept_share}
        ratios |= {f"share_{k}": shares.get(k, 0) / v for k, v in self.language_shares.items()}
        return pa.Table.from_pylist([{name: round(ratio, 3) for name, ratio in ratios.items()}])


def precedes(release: Release, name: str) -> bool:
    """Whether it is an earlier crawl of the same series or, outside a series, of the same name."""
    ours, theirs = crawl_id(name), crawl_id(release.name)
    if not ours or not theirs:
        return release.name == name
    return ours.split("-")[:2] == theirs.split("-")[:2] and theirs < ours


def _kept_share(stages: Sequence[StageCounts]) -> float:
    """Duplicates of earlier releases count as kept: they grow with every crawl, as they should."""
    rejected = (each for stage in stages for each in stage.rejected.items())
    seen_before = sum(pages for reason, pages in rejected if survivor_release(reason))
    return (stages[-1].kept + seen_before) / stages[0].received


def _shares(figures: Figures) -> dict[str, float]:
    total = sum(figures.languages.values())
    return {language: count / total for language, count in figures.languages.items()}
