"""A release's `profile.json`: its data in figures, and small enough to read for every release."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any

from crawlsift.releases.manifest import FORMAT, StageCounts, Validation
from crawlsift.storage.files import Stored, short_digest
from crawlsift.storage.versioned import Versioned

PROFILE = "profile.json"
SAMPLES_PER_REASON = 5
_MOST_DOMAINS = 50
BYTES_PER_TOKEN = 4
"""A rule of thumb for English under common tokenizers. Exports count tokens exactly."""


class Sample(Stored):
    """A row of the ledger."""

    id: str
    url: str | None = None
    domain: str | None = None
    stage: str
    reason: str
    value: float | None = None
    limit: float | None = None
    duplicate_of: str | None = None
    excerpt: str | None = None
    """The start of the text, masked, if it is safe to show."""


class Figures(Stored):
    """What can be counted on some of a release's files, and added up."""

    languages: dict[str, int]
    """Documents by language, the commonest first."""
    text_bytes: dict[str, int]
    """By language."""
    domains: dict[str, int]
    """Documents of the commonest domains. In a release of many blocks, each is a lower bound."""
    lengths: dict[int, int]
    """Documents by characters, rounded down to a power of two."""
    clusters: dict[int, int]
    """Documents by the size of the cluster of duplicates that they survived, rounded likewise."""
    samples: list[Sample]

    @classmethod
    def sum(cls, parts: Iterable["Figures"], more: list[Sample]) -> "Figures":
        counted = cls.model_fields.keys() - {"samples"}
        totals: dict[str, Counter[Any]] = {name: Counter() for name in counted}
        samples = more
        for part in parts:
            for name, total in totals.items():
                total.update(getattr(part, name))
            samples = few_of_each(chain(samples, part.samples))
        return cls(
            languages=commonest(totals["languages"]),
            text_bytes=commonest(totals["text_bytes"]),
            domains=commonest(totals["domains"], _MOST_DOMAINS),
            lengths=dict(sorted(totals["lengths"].items())),
            clusters=dict(sorted(totals["clusters"].items())),
            samples=samples,
        )


class Profile(Versioned):
    format: int = FORMAT
    recipe: str
    """A digest of the settings that decide the text. Releases that share it are comparable."""
    stages: list[StageCounts]
    validation: Validation
    figures: Figures
    lookup_files: int

    @property
    def pages(self) -> int:
        return self.stages[0].received

    @property
    def documents(self) -> int:
        return self.stages[-1].kept

    @property
    def is_derived(self) -> bool:
        """From other releases. Only then is the manifest small, and its `made_from` filled in."""
        return self.stages[0].stage != "extract"

    @property
    def estimated_tokens(self) -> int:
        return sum(self.figures.text_bytes.values()) // BYTES_PER_TOKEN


def added_up(funnels: Sequence[Sequence[StageCounts]]) -> list[StageCounts]:
    """Only the last stage of a funnel, a takedown, may be missing from others."""
    rejected: dict[str, Counter[str]] = defaultdict(Counter)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for counts in chain.from_iterable(funnels):
        rejected[counts.stage].update(counts.rejected)
        tallies[counts.stage].update(counts.tallies)
    return funnel_of(sum(stages[0].received for stages in funnels), rejected, tallies)


def funnel_of(
    received: int, rejected: Mapping[str, Counter[str]], tallies: Mapping[str, Counter[str]]
) -> list[StageCounts]:
    """What became of the pages, from the counts of each stage in order."""
    stages = []
    for name, reasons in rejected.items():
        counts = StageCounts(
            stage=name,
            received=received,
            rejected=commonest(reasons),
            kept=received - reasons.total(),
            tallies=dict(sorted(tallies[name].items())),
        )
        stages.append(counts)
        received = counts.kept
    return stages


def recipe_digest(recipe: Mapping[str, Any]) -> str:
    """Where the files came from, and how strictly they are checked, do not change the text."""
    deciding = {key: recipe[key] for key in recipe if key not in ("discover", "validation")}
    kind = recipe.get("discover", {}).get("kind")
    return short_digest(repr((kind, deciding)).encode())


def commonest(counts: Mapping[str, int], most: int | None = None) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most])


def few_of_each(samples: Iterable[Sample]) -> list[Sample]:
    """Those with an excerpt first, and otherwise an arbitrary but repeatable choice."""
    ordered = sorted(samples, key=lambda s: (s.reason, not s.excerpt, short_digest(s.id.encode())))
    chosen: list[Sample] = []
    for _, group in groupby(ordered, lambda sample: sample.reason):
        distinct: dict[str, Sample] = {}
        for sample in group:
            distinct.setdefault(sample.id, sample)
        chosen += islice(distinct.values(), SAMPLES_PER_REASON)
    return chosen
