"""All that the page says of one release, from its profile and that of the release before it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from crawlsift.releases.lineage import Lineage, synthetic_share
from crawlsift.releases.manifest import Mixture, StageCounts
from crawlsift.releases.profile import SAMPLES_PER_REASON, Profile, Sample, commonest
from crawlsift.releases.reasons import folded
from crawlsift.releases.release import Release
from crawlsift.releases.staleness import Staleness
from crawlsift.report.catalogue import Catalogue
from crawlsift.report.totals import Listed, listed, totals
from crawlsift.stages.extract import PAGES

_MOST_VERSIONS = 50
_MOST_SHIFTS = 6
_LEAST_SHIFT = 0.0005
"""A smaller one would be shown as 0.0 points."""


class Reason(NamedTuple):
    stage: str
    name: str
    pages: int
    samples: list[Sample]


class Shift(NamedTuple):
    """Of a share, from the previous release to this one."""

    name: str
    before: float
    after: float

    @property
    def change(self) -> float:
        return self.after - self.before


@dataclass(frozen=True)
class Sheet:
    catalogue: Catalogue
    release: Release

    @property
    def profile(self) -> Profile:
        return self.release.profile

    @cached_property
    def previous(self) -> Release | None:
        previous = self.catalogue.previous(self.release)
        return previous if previous and totals(previous) else None

    @cached_property
    def versions(self) -> list[Listed]:
        return listed(self.catalogue.versions(self.release.name)[:_MOST_VERSIONS])

    @property
    def mixture(self) -> Mixture | None:
        return self.release.manifest.mix if self.profile.is_derived else None

    @property
    def synthetic_share(self) -> float | None:
        return synthetic_share(self.release.manifest) if self.mixture else None

    @property
    def lineage(self) -> Lineage | None:
        return Lineage.of(self.release.manifest) if self.profile.is_derived else None

    @cached_property
    def stale_because(self) -> str | None:
        sources = self.release.manifest.made_from if self.profile.is_derived else ()
        return Staleness(self.catalogue.releases).of(sources)

    @cached_property
    def stages(self) -> list[StageCounts]:
        return _stages(self.profile)

    @cached_property
    def reasons(self) -> list[Reason]:
        """The commonest first."""
        samples: dict[tuple[str, str], list[Sample]] = defaultdict(list)
        for sample in self.profile.figures.samples:
            # A superseded version still quotes pages that have since been taken down.
            if not (sample.excerpt and self.catalogue.takedowns.covers(sample.url, sample.domain)):
                samples[sample.stage, folded(sample.reason)].append(sample)
        reasons = [
            Reason(stage.stage, name, pages, samples[stage.stage, name][:SAMPLES_PER_REASON])
            for stage in self.stages
            for name, pages in stage.rejected.items()
        ]
        return sorted(reasons, key=lambda reason: -reason.pages)

    @property
    def lengths(self) -> dict[int, int]:
        lengths = self.profile.figures.lengths
        return _without_gaps({256: 0, 4096: 0} | lengths) if lengths else {}

    @property
    def clusters(self) -> dict[int, int]:
        """Those of two or more."""
        sizes = _without_gaps({2: 0, 64: 0} | self.profile.figures.clusters)
        return {size: count for size, count in sizes.items() if size > 1}

    @property
    def tallies(self) -> Counter[str]:
        """Such as masks and cuts. The funnel has the pages."""
        tallies = sum((Counter(stage.tallies) for stage in self.profile.stages), Counter())
        del tallies[PAGES]
        return tallies

    def shifts(self) -> Iterator[tuple[str, list[Shift]]]:
        """The shares that moved most since the previous release, by subject."""
        if self.previous:
            for subject, shares in (("reasons", _reason_shares), ("languages", _language_shares)):
                before, after = shares(self.previous.profile), shares(self.profile)
                moved = [
                    Shift(name, before.get(name, 0), after.get(name, 0)) for name in after | before
                ]
                moved.sort(key=lambda shift: -abs(shift.change))
                yield subject, [s for s in moved[:_MOST_SHIFTS] if abs(s.change) >= _LEAST_SHIFT]


def _stages(profile: Profile) -> list[StageCounts]:
    stages = []
    for stage in profile.stages:
        rejected: Counter[str] = Counter()
        for reason, pages in stage.rejected.items():
            rejected[folded(reason)] += pages
        stages.append(stage.model_copy(update={"rejected": commonest(rejected)}))
    return stages


def _reason_shares(profile: Profile) -> dict[str, float]:
    pages = sum((Counter(stage.rejected) for stage in _stages(profile)), Counter())
    return {reason: count / profile.pages for reason, count in pages.items()}


def _language_shares(profile: Profile) -> dict[str, float]:
    return {code: count / profile.documents for code, count in profile.figures.languages.items()}


def _without_gaps(counts: Mapping[int, int]) -> dict[int, int]:
    """A histogram by powers of two, with its empty bins. Empty ones at the ends widen it."""
    powers = range(min(counts).bit_length() - 1, max(counts).bit_length())
    return {1 << power: counts.get(1 << power, 0) for power in powers}
