"""F1 and speed of the three extractors, in one run.

    make benchmark-extraction DATA=folder

The model that ships has seen these pages, so crawlsift's F1 comes from models trained here, each
without the sites that it is scored on.
"""

import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import process_time

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from crawlsift.algorithms.main_text.extract import main_text, weights_of
from crawlsift.errors import BadPageError
from crawlsift.steps.extractors import Extractor
from training.corpus import LABELLED, Page, read_pages, scores

# The libraries are called bare, so that they do not pay for crawlsift's limits.
EXTRACTORS: dict[str, Callable[[bytes], str | None]] = {
    "crawlsift": Extractor(),
    "resiliparse": lambda html: extract_plain_text(html.decode(), main_content=True),
    "trafilatura": lambda html: trafilatura.extract(html.decode()),
    "trafilatura, no comments": lambda html: trafilatura.extract(
        html.decode(), include_comments=False
    ),
}
TURN_PAGES = 100
"""Extractors take turns, so that a change in the machine's load falls on all of them."""


def run(pages: Sequence[Page]) -> tuple[dict[str, list[str]], dict[str, float]]:
    """Each extractor's texts and CPU seconds. It sees each page once."""
    texts = {name: [""] * len(pages) for name in EXTRACTORS}
    seconds = dict.fromkeys(EXTRACTORS, 0.0)
    for extract in EXTRACTORS.values():
        extract(b"<html><body><p>Loading code is not part of the cost.</p></body></html>")
    for first in range(0, len(pages), TURN_PAGES):
        for name, extract in EXTRACTORS.items():
            start = process_time()
            for index, page in enumerate(pages[first : first + TURN_PAGES], first):
                with suppress(BadPageError):
                    texts[name][index] = extract(page.html) or ""
            seconds[name] += process_time() - start
    return texts, seconds


def cross_validate(pages: Sequence[Page], folds: int) -> list[str]:
    from training.examples import examples_of
    from training.fit import fit

    examples = [example for page in pages for example in examples_of(page)]
    models = [
        weights_of(fit([example for example in examples if example.page.fold(folds) != fold]))
        for fold in range(folds)
    ]
    texts = []
    for page in pages:
        with Extractor().parse(page.html) as document:
            texts.append(main_text(document, models[page.fold(folds)]))
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pages/ and gold/")
    parser.add_argument("--folds", type=int, default=5, help="0 skips crawlsift's F1, and PyTorch")
    arguments = parser.parse_args()

    pages = list(read_pages(arguments.data))
    texts, seconds = run(pages)
    del texts["crawlsift"]
    if arguments.folds:
        texts["crawlsift"] = cross_validate(pages, arguments.folds)

    print(f"{len(pages)} pages of {sum(len(page.html) for page in pages) // len(pages):,} bytes\n")
    print("| Extractor |", " | ".join(LABELLED), "| ms a page | times crawlsift's |")
    print("|---" * (len(LABELLED) + 3) + "|")
    for name, spent in seconds.items():
        f1 = scores(pages, texts[name]) if name in texts else {}
        cells = [f"{f1[source]:.3f}" if f1 else "" for source in LABELLED]
        cells += [f"{1000 * spent / len(pages):.2f}", f"{spent / seconds['crawlsift']:.1f}"]
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
