"""From any amount of text to examples in which only the words tell good text from the crawl."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from crawlsift.algorithms.bare_words import PASSAGE_WORDS, passages

HELD_OUT = 0.2
FEWEST_PASSAGES = 50
"""To train on, from each side, for a language to be learnt."""

# Good text comes in books, and is scarce. A long page of the crawl is just one page.
_MOST_OF_A_GOOD_DOCUMENT = 1_000
_MOST_OF_A_PAGE = 10


class Passage(NamedTuple):
    """Sorting them shuffles each language's, in the same way wherever they stood in the input."""

    language: str
    lot: int
    """A seeded hash of the text, as `document` and `domain` are of theirs."""
    document: int
    domain: int
    text: bytes


class Split(NamedTuple):
    training: list[Passage]
    held_out: list[Passage]


class Examples(NamedTuple):
    """Of one language, with as many passages on one side as on the other."""

    good: Split
    crawl: Split


Sample = dict[str, list[Passage]]
"""By language."""


def draw(batches: Iterable[pa.RecordBatch], most: int, seed: int, *, good: bool) -> Sample:
    """Distinct passages of one length. A language gives up any only to those that have fewer."""
    drawn: list[Passage] = []
    for batch in batches:
        for passage in _cut(batch, _MOST_OF_A_GOOD_DOCUMENT if good else _MOST_OF_A_PAGE, seed):
            drawn.append(passage)
            if len(drawn) > 1.5 * most:
                drawn = _thinned(drawn, most)
    return _by_language(_thinned(drawn, most))


def balance(good: Sample, crawl: Sample) -> dict[str, Examples]:
    """The languages that have enough on both sides."""
    examples = {}
    for language in sorted(good.keys() & crawl.keys()):
        # A crawl holds copies of Wikipedia too.
        known = {passage.lot for passage in good[language]}
        others = [passage for passage in crawl[language] if passage.lot not in known]
        sides = _split(good[language]), _split(others)
        training, held_out = (min(map(len, parts)) for parts in zip(*sides, strict=True))
        if training >= FEWEST_PASSAGES and held_out:
            even = (Split(side.training[:training], side.held_out[:held_out]) for side in sides)
            examples[language] = Examples(*even)
    return examples


def _cut(batch: pa.RecordBatch, most: int, seed: int) -> Iterator[Passage]:
    def lot(text: str) -> int:
        return xxh3_64_intdigest(text.encode(), seed)

    rows = batch.select(["language", "url", "domain"]).to_pylist()
    for row, texts in zip(rows, passages(batch["text"], most), strict=True):
        if texts and texts[0].count(" ") + 1 == PASSAGE_WORDS:
            # Not by id: one that was made up depends on where the file is.
            document = lot(row["url"] or texts[0])
            domain = lot(row["domain"]) if row["domain"] else document
            for text in texts:
                yield Passage(row["language"], lot(text), document, domain, text.encode())


def _by_language(drawn: list[Passage]) -> Sample:
    sample: Sample = defaultdict(list)
    for _, copies in groupby(sorted(drawn), lambda passage: (passage.language, passage.lot)):
        first = next(copies)
        sample[first.language].append(first)
    return dict(sample)


def _thinned(drawn: list[Passage], most: int) -> list[Passage]:
    ranked = sorted(pair for own in _by_language(drawn).values() for pair in enumerate(own))
    return [passage for _, passage in ranked[:most]]


def _split(drawn: list[Passage]) -> Split:
    """Holds out whole domains; or whole documents, of a domain too large for that (Wikipedia)."""
    wanted = HELD_OUT * len(drawn)
    domains = Counter(passage.domain for passage in drawn)
    sources = [p.document if domains[p.domain] > wanted else p.domain for p in drawn]
    held, count = set(), 0
    for source, size in sorted(Counter(sources).items()):
        if count < wanted and count + size <= len(drawn) / 2:
            held.add(source)
            count += size
    split = Split([], [])
    for passage, source in zip(drawn, sources, strict=True):
        (split.held_out if source in held else split.training).append(passage)
    return split
