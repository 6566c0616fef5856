"""The sections of a recipe, one for each stage. Their defaults are the `default` recipe."""

from importlib.metadata import version
from typing import Literal

from pydantic import Field

from crawlsift.settings import Settings
from crawlsift.steps.extractors import Extractor
from crawlsift.steps.language import Language
from crawlsift.steps.minhash import MinHash
from crawlsift.steps.pii import Pii
from crawlsift.steps.rules import Rules
from crawlsift.steps.step import Step


class DiscoverSettings(Settings):
    base: str = Field("https://data.commoncrawl.org", min_length=1)
    """Where crawls are: this, `s3://commoncrawl`, or a mirror's address or folder."""
    kind: Literal["warc", "wet"] = "warc"
    """Which of a crawl's listings a crawl id stands for."""


class ExtractSettings(Settings):
    extractor: Extractor = Extractor()
    """What finds the main text of a page."""
    max_page_bytes: int = Field(10 << 20, gt=0, le=256 << 20)
    """A record that is larger than this, before or after inflating, goes to the ledger."""

    def models(self) -> dict[str, str]:
        return super().models() | {"tldextract": version("tldextract")}


class FilterSettings(Settings):
    language: Language | None = Language()
    """Identifies each document's language."""
    rules: Rules | None = Rules()
    """The Gopher, C4 and FineWeb quality rules."""
    pii: Pii | None = Pii()
    """Masks personal details."""

    def steps(self) -> list[Step]:
        return [step for _, step in self if step]


class DedupSettings(Settings):
    minhash: MinHash | None = MinHash()
    """Removes near duplicates too, and not only exact ones."""


class ValidateSettings(Settings):
    min_characters: int = Field(1, gt=0)
    """A shorter document blocks the release."""
    max_characters: int = Field(20_000_000, gt=0)
    """A longer document blocks the release."""


class Recipe(Settings):
    discover: DiscoverSettings = DiscoverSettings()
    extract: ExtractSettings = ExtractSettings()
    filter: FilterSettings = FilterSettings()
    dedup: DedupSettings | None = DedupSettings()
    validation: ValidateSettings = ValidateSettings()
