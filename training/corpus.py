"""The public pages that the model learns from, and the scores that their benchmarks use."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from tldextract import TLDExtract

from crawlsift.formats import Html, read_records

LABELLED = ("wcxb", "magic", "articles", "snippets")
UNLABELLED = ("random", "gbk")

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_TOKEN = re.compile(rf"[{_HAN}]|[^\W{_HAN}]+")
_SPLIT_HOST = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


@dataclass(frozen=True)
class Page:
    source: str
    url: str
    html: bytes
    text: str | None = None
    """The whole main text, where the source gives it."""
    wanted: tuple[str, ...] = ()
    """Snippets that the main text has."""
    unwanted: tuple[str, ...] = ()

    @property
    def site(self) -> str:
        parts = _SPLIT_HOST(self.url)
        return f"{parts.domain}.{parts.suffix}"

    def fold(self, folds: int) -> int:
        """All hosts of a site share a fold, whichever source they are in."""
        return zlib.crc32(self.site.encode()) % folds


def read_pages(data: Path) -> Iterator[Page]:
    """`data` holds pages/SOURCE-*.warc.gz, and gold/SOURCE.jsonl.gz for the labelled sources."""
    for source in LABELLED + UNLABELLED:
        gold = {}
        if source in LABELLED:
            with gzip.open(data / "gold" / f"{source}.jsonl.gz") as rows:
                gold = {row["id"]: row for row in map(json.loads, rows)}
        for path in sorted(data.glob(f"pages/{source}-*.warc.gz")):
            for record in read_records(path, max_page_bytes=1 << 24):
                row = gold.get(record.columns["id"], {})
                yield Page(
                    source,
                    record.columns["url"],
                    record.content.utf8 if isinstance(record.content, Html) else b"",
                    row.get("text"),
                    tuple(row.get("with", ())),
                    tuple(row.get("without", ())),
                )


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def collapse(text: str) -> str:
    return " ".join(text.split())


def token_f1(text: str, gold: str) -> float:
    found, wanted = Counter(tokens_of(text)), Counter(tokens_of(gold))
    total = found.total() + wanted.total()
    return 2 * (found & wanted).total() / total if total else 1.0


def snippet_f1(results: Iterable[tuple[Page, str]]) -> float:
    hits = errors = 0
    for page, text in results:
        flat = collapse(text)
        found = sum(collapse(snippet) in flat for snippet in page.wanted)
        hits += found
        errors += len(page.wanted) - found
        errors += sum(collapse(snippet) in flat for snippet in page.unwanted)
    return 2 * hits / (2 * hits + errors)


def scores(pages: Iterable[Page], texts: Iterable[str]) -> dict[str, float]:
    """F1 on each labelled source."""
    results = list(zip(pages, texts, strict=True))
    return {
        source: snippet_f1(result for result in results if result[0].source == source)
        if source == "snippets"
        else fmean(
            token_f1(text, page.text or "") for page, text in results if page.source == source
        )
        for source in LABELLED
    }
