"""Score documents with a fastText model, for quality or for toxicity."""

from collections.abc import Iterator
from math import prod
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field, field_validator

from crawlsift.algorithms.bare_words import passages
from crawlsift.documents import UNDETERMINED
from crawlsift.errors import CrawlsiftError
from crawlsift.settings import Share, library_version
from crawlsift.steps.fasttext_model import LABEL_PREFIX, FastTextModel, load_fasttext
from crawlsift.steps.language import Language
from crawlsift.steps.language_codes import iso_code, read_codes
from crawlsift.steps.model_labels import GOOD, trained_languages
from crawlsift.steps.step import Outcome, Rejection, Step
from crawlsift.storage import web
from crawlsift.storage.sources import model_file

_MOST_PASSAGES = 10
_ALL = "all"


class _Classifier(Step):
    subject: ClassVar[str]

    model: str = Field(min_length=1)
    """A fastText classifier: a path, or an s3:// or https:// address."""
    label: str
    """The label whose probability is the score."""
    languages: tuple[str, ...] = ()
    """The languages to score, or `all`. Documents in any other get no score, and are kept.
    By default those that `train-classifier` fitted the model to, and English for other models."""

    @field_validator("label", mode="before")
    @classmethod
    def _read_label(cls, typed: object) -> str:
        return str(typed).removeprefix(LABEL_PREFIX)

    @field_validator("languages", mode="before")
    @classmethod
    def _read_languages(cls, typed: object) -> list[str]:
        return [_ALL] if typed in (_ALL, [_ALL], (_ALL,)) else read_codes(typed)

    def models(self) -> dict[str, str]:
        digest = {self.subject: model_file(self.model).sha256}
        is_ours = trained_languages(self._load().labels)
        return digest | ({"opencc": library_version("opencc")} if is_ours else {})

    def _load(self) -> FastTextModel:
        model = load_fasttext(self.model)
        if self.label not in model.labels:
            raise CrawlsiftError(
                f"{web.public(self.model)} has no label '{self.label}'. "
                f"Set filter.{self.subject}.label to one of: {', '.join(sorted(model.labels))}."
            )
        return model

    def _scores(self, documents: pa.RecordBatch) -> NDArray[np.float64]:
        """NaN, which is on neither side of any limit, where the model cannot judge."""
        model = self._load()
        trained = trained_languages(model.labels)
        languages = self.languages or trained or ("en",)
        judged = np.isin(_languages_of(documents), [*languages, UNDETERMINED]) | (_ALL in languages)
        texts = documents["text"].filter(judged).fill_null("")
        scores = np.full(len(documents), np.nan)
        score = self._by_passage if trained else self._as_published
        scores[judged] = list(score(model, texts))
        return scores

    def _as_published(self, model: FastTextModel, texts: pa.StringArray) -> Iterator[float]:
        for text in texts.to_pylist():
            # As DCLM does. fastText alone would not take U+2028, say, for the end of a word.
            yield model.predict(" ".join(text.strip().splitlines())).get(self.label, 0)

    def _by_passage(self, model: FastTextModel, texts: pa.StringArray) -> Iterator[float]:
        for own in passages(texts, _MOST_PASSAGES):
            guesses = [model.predict(passage) for passage in own]
            # Odds are averaged in logarithms. A plain mean would follow the best passage, and so
            # favour long texts, which have more chances.
            means = {
                name: prod(g[name] ** (1 / len(own)) for g in guesses) for name in model.labels
            }
            yield means[self.label] / sum(means.values()) if own else 0

    def _outcome(self, scores: NDArray[np.float64], rejections: list[Rejection]) -> Outcome:
        unscored = np.isnan(scores)
        column = {f"{self.subject}_score": pa.array(scores, mask=unscored)}
        return Outcome(column, rejections, {f"{self.subject}_unscored": unscored})


class Quality(_Classifier):
    """Sets `quality_score`."""

    purpose = "quality"

    subject = "quality"

    label: str = GOOD
    """The model's label for good text, whose probability is the score."""
    min_score: Share | None = None
    """The lowest score kept."""
    top_share: Share | None = Field(None, gt=0)
    """Keep only this share of each language's scored documents, the best, over the whole run."""

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        scores, limit = self._scores(documents), self.min_score or 0
        return self._outcome(
            scores, [Rejection("quality_low_score", scores < limit, scores, limit)]
        )


class Toxicity(_Classifier):
    """Sets `toxicity_score`."""

    subject = "toxicity"

    label: str = "toxic"
    """The model's label for toxic text, whose probability is the score."""
    max_score: Share = 0.5
    """The highest score kept. 1 keeps everything, and only writes the column."""

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        scores, limit = self._scores(documents), self.max_score
        return self._outcome(scores, [Rejection("toxic", scores > limit, scores, limit)])


def _languages_of(documents: pa.RecordBatch) -> NDArray[np.str_]:
    """An input row may spell its language in any way. One without a code is identified now."""
    codes = [iso_code(tag) for tag in documents["language"].fill_null("").to_pylist()]
    languages, missing = np.array(codes, object), np.array([not code for code in codes], bool)
    languages[missing] = Language()(documents.filter(missing)).columns["language"].to_pylist()
    return languages.astype(str)
