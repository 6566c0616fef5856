"""Pages as training examples, and altered copies that show the model what the sources lack."""

import ctypes
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import selectolax.lexbor

from crawlsift.algorithms.main_text.features import Features, describe
from crawlsift.algorithms.main_text.layout import Layout, lay_out
from crawlsift.algorithms.main_text.parser import Document
from crawlsift.steps.extractors import Extractor
from training.corpus import Page, tokens_of
from training.labels import Floats, align, find_snippets

_TEACHERS = Extractor(name="trafilatura", comments=False), Extractor(name="resiliparse")
_REMOVE_NODE = ctypes.CDLL(selectolax.lexbor.__file__).lxb_dom_node_remove


@dataclass(frozen=True)
class Example:
    """The arrays have one entry for each line."""

    page: Page
    kind: str
    """The page's source, or how it was altered."""
    features: Features
    sizes: Floats
    """In the tokens that F1 counts."""
    labels: Floats
    trust: Floats
    snippets: Floats
    """1 where a person has judged the line."""


def examples_of(page: Page) -> Iterator[Example]:
    """Where a page's text is not known, two other extractors label it."""
    with Extractor().parse(page.html) as document:
        layout = lay_out(document)
        lines = _lines_of(layout)
        if not lines:
            return
        trust, snippets = np.ones(len(lines)), np.zeros(len(lines))
        if page.text is None:
            better, worse = (align(lines, teacher(page.html)) for teacher in _TEACHERS)
            labels, trust = 0.7 * better + 0.3 * worse, 1 - 0.8 * abs(better - worse)
            for places in find_snippets(lines, page.unwanted):
                labels[places], snippets[places] = 0, 1
            for places in find_snippets(lines, page.wanted):
                likeliest = places[np.argmax(labels[places])]
                labels[likeliest] = snippets[likeliest] = 1
        else:
            labels = align(lines, page.text)
        features, sizes = describe(document, layout), _sizes_of(lines)
        yield Example(page, page.source, features, sizes, labels, trust, snippets)
        if page.text and labels @ sizes > 0.9 * len(tokens_of(page.text)):
            random = np.random.default_rng(zlib.crc32(page.html))
            yield from _alter(page, document, layout, labels > 0.5, random)


def _alter(
    page: Page, document: Document, layout: Layout, is_main: np.ndarray, random: np.random.Generator
) -> Iterator[Example]:
    """The sources have few short texts, bare pages or pages with no text, so cut some to be."""
    kind = str(random.choice(["short", "bare", "empty"], p=[0.45, 0.4, 0.15]))
    main_before = np.append(0, np.cumsum(is_main))
    first, end = layout.elements["first_line"], layout.elements["end_line"]
    main = main_before[end] - main_before[first]
    spared = 0 if kind == "empty" else random.integers(3, 15)
    is_cut = (main > 0) & (main == end - first) & (main_before[first] >= spared)
    if kind == "bare":
        is_cut &= random.random() < 0.5
        is_cut |= (
            (main == 0) & (end > first) & (random.random(len(main)) < random.uniform(0.3, 1.5))
        )
    for node in layout.elements["node"][1:][is_cut[1:]].tolist():
        _REMOVE_NODE(ctypes.c_void_p(node))

    main_lines = {line for line, kept in zip(_lines_of(layout), is_main, strict=True) if kept}
    layout = lay_out(document)
    if lines := _lines_of(layout):
        labels = align(lines, "\n".join(dict.fromkeys(x for x in lines if x in main_lines)))
        labels *= kind != "empty"
        ones = np.ones(len(lines))
        yield Example(
            page, kind, describe(document, layout), _sizes_of(lines), labels, ones, 0 * ones
        )


def _lines_of(layout: Layout) -> list[str]:
    text, starts = layout.text.tobytes(), layout.lines["start"].tolist()
    return [text[start:end].decode() for start, end in pairwise(starts)]


def _sizes_of(lines: Sequence[str]) -> Floats:
    return np.array([len(tokens_of(line)) for line in lines], np.float64)
