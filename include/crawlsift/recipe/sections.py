"""The sections of a recipe, one for each stage. Their defaults are the `default` recipe."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from crawlsift.algorithms.passages import OFF, Lengths
from crawlsift.settings import Names, Settings, Share, library_version, several
from crawlsift.steps.blocklist import Blocklist
from crawlsift.steps.classifier import Quality, Toxicity
from crawlsift.steps.custom import Custom
from crawlsift.steps.decontamination import Decontamination
from crawlsift.steps.extractors import Extractor
from crawlsift.steps.language import Language
from crawlsift.steps.minhash import INDEX_FORMAT, MinHash
from crawlsift.steps.opt_outs import OptOuts
from crawlsift.steps.pii import Pii
from crawlsift.steps.rules import Rules
from crawlsift.steps.safety import Safety
from crawlsift.steps.step import Step


class DiscoverSettings(Settings):
    base: str = Field("https://data.commoncrawl.org", min_length=1)
    """Where crawls are: this, `s3://commoncrawl`, or a mirror's address or folder."""
    kind: Literal["warc", "wet"] = "warc"
    """Which of a crawl's listings a crawl id stands for."""
    catalogue: str = Field("https://index.commoncrawl.org/collinfo.json", min_length=1)
    """The list of all crawls, which `dedup.since` reads."""


class ExtractSettings(Settings):
    blocklist: Blocklist | None = None
    """Rejects pages by their domain or URL."""
    opt_outs: OptOuts | None = OptOuts()
    """Rejects pages whose publishers have opted out of AI training or text mining."""
    extractor: Extractor = Extractor()
    """What finds the main text of a page."""
    max_page_bytes: int = Field(10 << 20, gt=0, le=256 << 20)
    """A record that is larger than this, before or after inflating, goes to the ledger."""
    new_ids: bool = False
    """Give every page a new id, for inputs whose own ids repeat."""

    def models(self) -> dict[str, str]:
        return super().models() | {"tldextract": library_version("tldextract")}


class FilterSettings(Settings):
    language: Language | None = Language()
    """Identifies each document's language."""
    rules: Rules | None = Rules()
    """The Gopher, C4 and FineWeb quality rules."""
    safety: Safety | None = Safety()
    """Rejects adult, gambling and scam pages."""
    decontamination: Decontamination | None = None
    """Rejects documents that quote your benchmarks."""
    toxicity: Toxicity | None = None
    """Scores documents with your fastText toxicity model."""
    quality: Quality | None = None
    """Scores documents with a fastText quality model."""
    custom: Annotated[tuple[Custom, ...], BeforeValidator(several)] = ()
    """Your own functions."""
    pii: Pii | None = Pii()
    """Masks personal details. It comes last, so that no other step can put any back."""

    def steps(self) -> list[Step]:
        groups = (value if isinstance(value, tuple) else [value] for _, value in self)
        return [step for group in groups for step in group if step]

    def models(self) -> dict[str, str]:
        return {name: mark for step in self.steps() for name, mark in step.models().items()}


class SentenceSettings(Settings):
    run: int | None = Field(3, gt=0, le=100)
    """Cut recurring runs of this many sentences or more."""
    line_bytes: int | None = Field(150, gt=0)
    """Cut recurring lines of this many bytes or more: 25 English words, or 50 Han characters."""


class DedupSettings(Settings):
    minhash: MinHash | None = MinHash()
    """Removes near duplicates too, and not only exact ones."""
    against: Names = ()
    """The names of releases in the same store. Duplicates of their documents are removed."""
    since: str | None = None
    """A crawl id: deduplicate against its release and every later crawl's, up to this run's."""
    sentences: SentenceSettings | None = SentenceSettings()
    """Cuts sentences and lines that recur across documents, keeping one occurrence."""
    long_repeats: int | None = Field(None, ge=10, le=200)
    """Also cut recurring runs of this many tokens or more, wherever sentences end. 50 is usual."""
    min_bytes_left: int = Field(250, gt=0)
    """Reject a document that cuts leave shorter than this."""

    def index(self) -> dict[str, int | str]:
        """What two indexes must agree on to be matched."""
        return {"format": INDEX_FORMAT} | (self.minhash.index() if self.minhash else {})

    def passage_lengths(self) -> Lengths | None:
        sentences = self.sentences or SentenceSettings(run=None, line_bytes=None)
        lengths = sentences.run, sentences.line_bytes, self.long_repeats
        return Lengths(*(length or OFF for length in lengths)) if any(lengths) else None


class ValidateSettings(Settings):
    min_characters: int = Field(1, gt=0)
    """A shorter document blocks the release."""
    max_characters: int = Field(20_000_000, gt=0)
    """A longer document blocks the release."""
    drift_ratio: Share | None = 0.5
    """A yield, or a major language's share, under this much of the previous crawl's blocks it."""


class Recipe(Settings):
    discover: DiscoverSettings = DiscoverSettings()
    extract: ExtractSettings = ExtractSettings()
    filter: FilterSettings = FilterSettings()
    dedup: DedupSettings | None = DedupSettings()
    validation: ValidateSettings = ValidateSettings()
