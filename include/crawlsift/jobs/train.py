"""Train: from good text and a crawl to a quality classifier.

Each side is a run of its own, which its runner ends. `finish` takes the results of both.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from crawlsift import pipeline
from crawlsift.algorithms.bare_words import PASSAGE_WORDS
from crawlsift.classifiers.fitting import fit
from crawlsift.classifiers.report import Classifier, Report
from crawlsift.classifiers.sampling import FEWEST_PASSAGES, Sample, balance, draw
from crawlsift.documents import UNDETERMINED, with_columns
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest
from crawlsift.recipe.sections import FilterSettings, Recipe
from crawlsift.releases.release import Release, list_releases, open_release
from crawlsift.stages.discover import spread
from crawlsift.stages.extract import Extract
from crawlsift.steps.language import Language
from crawlsift.storage import web
from crawlsift.storage.files import sha256, short_digest
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_batches

Side = Literal["good", "crawl"]
SIDES: tuple[Side, ...] = get_args(Side)

MODELS = "models"
MOST_PASSAGES = 100_000
"""From each side. This bounds the memory and the time that fitting takes."""

_RELEASE_FILES = 8
_MOST_LANGUAGES_NAMED = 5


@dataclass(frozen=True)
class Training:
    """What was asked for."""

    good: Sequence[str]
    crawl: Sequence[str]
    name: str | None
    recipe: Recipe
    max_files: int | None
    seed: int

    def __post_init__(self) -> None:
        if self.crawl and self.name:
            raise CrawlsiftError("Give either the crawl's inputs or a release's name, not both.")
        if not 0 <= self.seed < 1 << 31:
            raise CrawlsiftError(f"The seed must be from 0 to {(1 << 31) - 1}, not {self.seed}.")


def start(store: Store, training: Training, side: Side) -> list[str]:
    """What `plan` takes: nothing, if a release stands for the crawl."""
    if side == "crawl" and not training.crawl:
        _release(store, training.name)
        return []
    # The filters are left out, since they may name the very model that is yet to be trained.
    recipe = Recipe(discover=training.recipe.discover, extract=training.recipe.extract)
    inputs = getattr(training, side)
    return [ingest.start(store, inputs, recipe, f"train-{side}", training.max_files)]


def plan(store: Store, started: Sequence[str]) -> list[pipeline.Task]:
    """The tasks that extract one side's text."""
    return pipeline.plan(store, Extract, started) if started else []


def finish(
    store: Store, training: Training, good_done: Sequence[str], crawl_done: Sequence[str]
) -> Classifier:
    """Sample both sides, fit the model and store it."""
    filters, seed = training.recipe.filter, training.seed
    good_names, batches = _extracted(store, good_done)
    good = draw(_readied(batches, filters), MOST_PASSAGES, seed, good=True)
    if training.crawl:
        crawl_names, batches = _extracted(store, crawl_done)
    else:
        crawl_names, batches = _released(store, training, good)
    crawl = draw(_readied(batches, filters, only=good), MOST_PASSAGES, seed, good=False)
    if not (examples := balance(good, crawl)):
        raise CrawlsiftError(
            f"There is too little text. A language needs {FEWEST_PASSAGES} distinct passages of "
            f"{PASSAGE_WORDS} words to train on, and other documents to hold out, on each side. "
            f"The good text has {_amounts(good)}. "
            f"In its languages, the crawl has {_amounts(crawl)}."
        )
    fitted = fit(examples, seed)
    report = Report(
        sha256=sha256(fitted.model),
        size=len(fitted.model),
        good=good_names,
        crawl=crawl_names,
        fasttext=fitted.settings,
        overall=fitted.overall,
        languages=fitted.languages,
        left_out=sorted(good.keys() - examples.keys()),
    )
    stem = f"{MODELS}/{short_digest(fitted.model)}"
    store.put(f"{stem}.bin", fitted.model)
    store.put(f"{stem}.json", report.model_dump_json(indent=2).encode())
    return Classifier(store.locate(f"{stem}.bin"), store.locate(f"{stem}.json"), report)


def _release(store: Store, name: str | None) -> Release:
    if not list_releases(store.address):
        raise CrawlsiftError(
            f"There is no release in {store.address} to set against the good text. "
            "Make one with `crawlsift run`, or give the crawl's inputs."
        )
    return open_release(store.address, name)


def _extracted(store: Store, done: Sequence[str]) -> tuple[list[str], Iterator[pa.RecordBatch]]:
    run = pipeline.collect(store, done)
    batches = read_batches(store, run.manifest(Extract.name).files("documents"))
    return [web.public(source.address) for source in run.sources], batches


def _released(
    store: Store, training: Training, languages: Iterable[str]
) -> tuple[list[str], Iterator[pa.RecordBatch]]:
    release = _release(store, training.name)
    files = []
    for language in (*languages, UNDETERMINED):
        files += spread(release.files(f"data/{language}"), training.max_files or _RELEASE_FILES)
    return [str(release)], read_batches(store, files)


def _readied(
    batches: Iterable[pa.RecordBatch], filters: FilterSettings, only: Sample | None = None
) -> Iterator[pa.RecordBatch]:
    """Both sides as a run will show them to the model: in a language that it keeps, and masked."""
    for batch in batches:
        for step in filter(None, (filters.language or Language(), filters.pii)):
            outcome = step(batch)
            batch = with_columns(batch, **outcome.columns)
            lost = [rejection.rows for rejection in outcome.rejections]
            if only is not None:
                lost.append(np.isin(batch["language"].to_pylist(), list(only), invert=True))
            batch = batch.filter(~np.any([np.zeros(len(batch), bool), *lost], axis=0))
        yield batch


def _amounts(sample: Sample) -> str:
    largest = sorted(sample, key=lambda language: -len(sample[language]))[:_MOST_LANGUAGES_NAMED]
    amounts = [
        f"{len(sample[language]):,} in {language} "
        f"(documents: {len({passage.document for passage in sample[language]}):,})"
        for language in largest
    ]
    return ", ".join(amounts) or "none"
