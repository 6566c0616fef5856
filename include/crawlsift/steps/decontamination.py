"""Reject documents that quote a benchmark."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from pydantic import Field

from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.phrases import Phrases, Spans
from crawlsift.algorithms.quotations import comparable, quotable_spans
from crawlsift.errors import CrawlsiftError
from crawlsift.settings import Names
from crawlsift.steps.benchmarks import benchmark_files, benchmark_texts
from crawlsift.steps.lists import digests, reading
from crawlsift.steps.step import Outcome, Rejection, Step
from crawlsift.storage.cache import cached_arrays
from crawlsift.storage.user_files import UserFile

_VERSION = 2
"""Raise it when benchmarks are read or hashed differently."""


class Decontamination(Step):
    benchmarks: Names = Field(min_length=1)
    """JSON Lines, JSON, Parquet, CSV or plain text files, or folders of them."""
    fields: Names = ()
    """The fields to take text from, such as `question` or `choices.text`. By default, all."""
    words: int = Field(13, ge=2, le=100)
    """A document that shares a run of this many words with a benchmark is rejected."""
    min_words: int = Field(8, ge=1)
    """A text shorter than `words` counts if it appears whole, unless it is shorter than this."""

    def models(self) -> dict[str, str]:
        return digests("benchmark", benchmark_files(self.benchmarks))

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        names, phrases = self._compiled
        matches, _ = phrases.find(Texts.of(comparable(documents["text"])))
        shared = np.bincount(matches.rows, matches.lengths, len(documents))
        rejections = []
        for owner in np.unique(matches.owners):
            rows = np.isin(np.arange(len(documents)), matches.rows[matches.owners == owner])
            rejections.append(Rejection(f"benchmark:{names[owner]}", rows, shared, 0))
        return Outcome(rejections=rejections)

    @cached_property
    def _compiled(self) -> tuple[tuple[str, ...], Phrases]:
        names, files = zip(*benchmark_files(self.benchmarks), strict=True)
        contents = [(file.sha256, file.key.suffixes) for file in files]
        key = f"{_VERSION} {contents} {self.fields} {self.words} {self.min_words}"
        arrays = cached_arrays("benchmarks", key, lambda: Phrases.of([*map(self._spans, files)]))
        return names, Phrases(*arrays)

    def _spans(self, file: UserFile) -> Spans:
        with reading(file):
            spans = quotable_spans(benchmark_texts(file, self.fields), self.words, self.min_words)
            if not len(spans.starts):
                raise CrawlsiftError(f"it has no text of {self.min_words} words or more")
        return spans
