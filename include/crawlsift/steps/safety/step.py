"""Reject a document for the density and variety of a topic's terms, never for one word."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field

from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.vocabulary import Term, Vocabulary
from crawlsift.errors import CrawlsiftError
from crawlsift.settings import Names, Share, several
from crawlsift.steps.lists import digests, reading, text_of
from crawlsift.steps.step import Outcome, Rejection, Step
from crawlsift.storage.files import sha256
from crawlsift.storage.user_files import UserFile, files_at

Topic = Literal["adult", "gambling", "scam"]
TOPICS: tuple[Topic, ...] = ("adult", "gambling", "scam")

_TERMS = Path(__file__).with_name("terms.toml")
_RELATED_WEIGHT = 0.25
_SOBER_WEIGHT = -3.0


class Safety(Step):
    topics: Annotated[tuple[Topic, ...], BeforeValidator(several)] = TOPICS
    """The built-in topics to reject, in English and Chinese."""
    word_lists: Names = ()
    """Files of your own, with a word or phrase on each line. Each is a topic."""
    max_density: Share = 0.015
    """The share of a document's tokens that may be in one topic's terms."""
    min_terms: int = Field(3, ge=1)
    """A document with fewer different terms of a topic stays, however often it uses them."""

    def models(self) -> dict[str, str]:
        return {"safety": _built_in_digest()} | digests("words", self._word_lists())

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        texts, rejections = Texts.of(documents["text"]), []
        for reasons, vocabulary in self._vocabularies:
            for reason, density, variety, size in zip(
                reasons, *vocabulary.measure(texts), vocabulary.sizes, strict=True
            ):
                rows = (density > self.max_density) & (variety >= min(self.min_terms, size))
                rejections.append(Rejection(reason, rows, density, self.max_density))
        return Outcome(rejections=rejections)

    @cached_property
    def _vocabularies(self) -> list[tuple[Sequence[str], Vocabulary]]:
        """One for each list, so that no list's phrase hides a word of another."""
        own = [([f"words:{name}"], _read(file)) for name, file in self._word_lists()]
        reasons = [f"unsafe:{topic}" for topic in self.topics]
        return [(reasons, _built_in(self.topics)), *own] if self.topics else [*own]

    def _word_lists(self) -> list[tuple[str, UserFile]]:
        return [(file.name, file) for address in self.word_lists for file in files_at(address)]


@cache
def _built_in_digest() -> str:
    return sha256(_TERMS.read_bytes())


@cache
def _built_in(topics: tuple[Topic, ...]) -> Vocabulary:
    lists = tomllib.loads(_TERMS.read_text("utf-8"))

    def terms(listed: str, weights: ArrayLike) -> list[Term]:
        return [Term(term.split("|"), weights) for term in re.split(r"[,\n]+", listed.strip())]

    everywhere = np.ones(len(topics))
    found = terms(lists["innocent"], 0 * everywhere) + terms(
        lists["sober"], _SOBER_WEIGHT * everywhere
    )
    for topic, only_here in zip(topics, np.eye(len(topics)), strict=True):
        found += terms(lists[topic]["telling"], only_here)
        found += terms(lists[topic]["related"], _RELATED_WEIGHT * only_here)
    return Vocabulary(found)


@cache
def _read(file: UserFile) -> Vocabulary:
    with reading(file):
        lines = (line for line in text_of(file) if not line.lstrip().startswith("#"))
        phrases = [phrase for line in lines for phrase in re.split("[,;\t，、]", line)]
        vocabulary = Vocabulary([Term([phrase], [1]) for phrase in phrases or [""]])
        if not vocabulary.sizes[0]:
            raise CrawlsiftError("it has no words")
    return vocabulary
