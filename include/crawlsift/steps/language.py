"""Name each document's language, and reject the doubtful and the unwanted."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Annotated

import numpy as np
import pyarrow as pa
import pycld2
from pydantic import Field

from crawlsift.documents import UNDETERMINED
from crawlsift.errors import CrawlsiftError
from crawlsift.settings import Share
from crawlsift.steps.fasttext_model import FastTextModel, load_fasttext
from crawlsift.steps.language_codes import Codes, code_of_label
from crawlsift.steps.step import Outcome, Rejection, Step
from crawlsift.storage import web
from crawlsift.storage.sources import model_file

Guess = tuple[str, float]
"""A language and its score."""

_PIECES = 4
_SURE_SCORE = 0.7
_SECOND_LOOK = 8
_ASCII = bytes(range(0x80))
# In UTF-8, Han, kana and Hangul take three bytes, and the first is one of these.
_ALL_BUT_CJK_LEADS = bytes(byte for byte in range(0x100) if not 0xE3 <= byte <= 0xED)
_MIN_CJK_SHARE = 0.15
# Controls and noncharacters. One range covers the rare planes: listing theirs is five times slower.
_REFUSED_BY_CLD2 = re.compile(
    "[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U0001fffe\U0001ffff\U0002fffe-\U0010ffff]"
)


class Language(Step):
    """Sets `language` and `language_score`."""

    purpose = "quality"

    model: str | None = None
    """Path or URL of a fastText model, such as lid.176 or GlotLID. Without one, CLD2."""
    min_score: Share = 0.5
    """The lowest score kept: fastText's probability, or CLD2's share of text in the language."""
    keep: Codes = ()
    """The languages to keep, as ISO 639 codes. Empty keeps all."""
    sample_bytes: Annotated[int, Field(ge=100)] | None = 800
    """How much of a text to judge, in pieces spread over it; eight times as much when in doubt.
    Off gives the model the whole text as it is, as published recipes do."""

    def models(self) -> dict[str, str]:
        if self.keep and (unknown := set(self.keep) - self.codes()):
            raise CrawlsiftError(
                f"The language model never says '{min(unknown)}'. Take it out of "
                "filter.language.keep, or set filter.language.model to one that knows it."
            )
        if self.model is None:
            return {"cld2": f"{pycld2.VERSION}, pycld2 {pycld2.__version__}"}
        return {"language": model_file(self.model).sha256}

    def codes(self) -> set[str]:
        """Of the languages that it can name."""
        return set(_codes_by_label(_load(self.model)).values()) if self.model else _cld2_codes()

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        identify = _cld2 if self.model is None else partial(_fasttext, _load(self.model))
        texts = documents["text"].cast(pa.binary()).fill_null(b"").to_pylist()
        guesses = [self._guess(identify, text) for text in texts]
        languages = np.array([language for language, _ in guesses], str)
        scores = np.array([score for _, score in guesses], float)
        unwanted = np.isin(languages, self.keep, invert=True) & bool(self.keep)
        return Outcome(
            columns={
                "language": pa.array(languages, pa.string()),
                "language_score": pa.array(scores),
            },
            rejections=[
                Rejection("language_undetermined", languages == UNDETERMINED),
                Rejection("language_low_score", scores < self.min_score, scores, self.min_score),
                Rejection("language_not_kept", unwanted),
            ],
        )

    def _guess(self, identify: Callable[[str], Guess], text: bytes) -> Guess:
        if self.sample_bytes is None:
            return identify(text.decode())
        language, score = identify(_sample(text, self.sample_bytes))
        # The pieces may have fallen on tables or code.
        if score < _SURE_SCORE and len(text) > self.sample_bytes:
            return identify(_sample(text, _SECOND_LOOK * self.sample_bytes))
        return language, score


def _sample(text: bytes, size: int) -> str:
    """The middles of equal parts of the text, since boilerplate lingers at its two ends."""
    # Chinese pages quote code and English at length, while English pages quote little Chinese.
    if 3 * len(text.translate(None, _ALL_BUT_CJK_LEADS)) > _MIN_CJK_SHARE * len(text):
        text = text.translate(None, _ASCII)
    if len(text) > size:
        part, piece = len(text) // _PIECES, size // _PIECES
        starts = range((part - piece) // 2, part * _PIECES, part)
        text = b" ".join(text[start : start + piece] for start in starts)
    return text.decode(errors="ignore")


@cache
def _cld2_codes() -> set[str]:
    labels = (label for name, label in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES)
    return set(filter(None, map(code_of_label, labels)))


def _cld2(text: str) -> Guess:
    _, _, found = pycld2.detect(_REFUSED_BY_CLD2.sub(" ", text), isPlainText=True)
    percents: Counter[str] = Counter()
    for _, label, percent, _ in found:
        percents[code_of_label(label) or UNDETERMINED] += percent
    percents[UNDETERMINED] = 0
    language, percent = percents.most_common(1)[0]
    return (language, percent / 100) if percent else (UNDETERMINED, 0.0)


@cache
def _codes_by_label(model: FastTextModel) -> dict[str, str]:
    # A few of a large model's labels may be newer than the table of codes.
    return {label: code for label in model.labels if (code := code_of_label(label))}


def _load(address: str) -> FastTextModel:
    model = load_fasttext(address)
    if 2 * len(_codes_by_label(model)) <= len(model.labels):
        name = web.public(address)
        raise CrawlsiftError(f"The labels of {name} are not languages: {model.labels[:5]}")
    return model


def _fasttext(model: FastTextModel, text: str) -> Guess:
    # fastText names a language even for a text without letters.
    if any(map(str.isalpha, text)):
        for label, probability in model.predict(text, top=1).items():
            return _codes_by_label(model).get(label, UNDETERMINED), probability
    return UNDETERMINED, 0.0
