"""Extract, filter and admit, for a stream: what would fail a run sends a page to the ledger.

A run can be mended and started again, but a stream would meet the same page for ever.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from traceback import extract_tb
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import PrivateAttr

from crawlsift.documents import with_columns
from crawlsift.errors import BadPageError, CrawlsiftError, TransientError
from crawlsift.formats import Record
from crawlsift.recipe.sections import FilterSettings
from crawlsift.releases.lookup import id_key
from crawlsift.stages.extract import Extract, UnreadableError
from crawlsift.stages.filter import Filter, apply_steps
from crawlsift.stages.run import Run
from crawlsift.stages.segments import Segment, segments
from crawlsift.stages.select import Select
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.stream.memory import Memory
from crawlsift.stages.stream.messages import SCHEME, read_messages
from crawlsift.stages.validate.standards import Standards
from crawlsift.steps.step import Outcome, Rejection, Step
from crawlsift.storage.tables import read_whole

_HARMLESS = {
    "text": "This is a plain sentence.",
    "id": "plain",
    "dump": "CC-MAIN-2025-05",
    "url": "https://example.com/",
    "date": "2025-01-01T00:00:00Z",
    "file_path": "plain",
    "language": "en",
    "domain": "example.com",
}
_MOST_FAILURES = 100
"""Among the rows that a step is given at once. With more, it is the step that is at fault."""

_log = logging.getLogger(__name__)


class ExtractBatch(Extract):
    def _records(self, space: Workspace) -> Iterator[Record]:
        if self.source.address.startswith(SCHEME):
            yield from read_messages(space.store, self.source, self.settings.max_page_bytes)
            return
        try:
            yield from super()._records(space)
        except UnreadableError as error:
            _log.warning("%s", error)
            yield Record({}, BadPageError("unreadable_file"))


class _Forgiving(Step):
    """A step that rejects the few rows that it raises an error on."""

    step: Step

    @property
    def purpose(self) -> str:  # type: ignore[override]
        return self.step.purpose

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        if not isinstance(outcome := self._tried(documents), Exception):
            return outcome
        if not len(documents):  # Earlier steps may leave nothing of a small batch.
            return Outcome()
        is_poison = np.zeros(len(documents), bool)
        is_poison[list(islice(self._failing(documents, 0), _MOST_FAILURES))] = True
        # A step judges each row alone, so any that it can take may stand in for the others.
        plain = with_columns(documents[:1], **{key: [each] for key, each in _HARMLESS.items()})
        rows = pa.concat_batches([documents, documents.filter(~is_poison)[:1], plain])
        second = self._tried(rows.take(np.where(is_poison, len(documents), range(len(documents)))))
        # An error's message may quote the text, which has not been masked.
        place = extract_tb(outcome.__traceback__)[-1]
        fault = f"{type(outcome).__name__} in {place.filename}, line {place.lineno}"
        if isinstance(second, Exception):
            raise CrawlsiftError(f"A step of the recipe keeps failing: {fault}.") from None
        _log.warning("A step failed on %d of the pages: %s.", is_poison.sum(), fault)
        return replace(second, rejections=[Rejection("step_failed", is_poison), *second.rejections])

    def _tried(self, documents: pa.RecordBatch) -> Outcome | Exception:
        try:
            return self.step(documents)
        except (TransientError, MemoryError):
            raise
        except Exception as error:
            return error

    def _failing(self, documents: pa.RecordBatch, first: int) -> Iterator[int]:
        if isinstance(self._tried(documents), Exception):
            if half := len(documents) // 2:
                yield from self._failing(documents.slice(0, half), first)
                yield from self._failing(documents.slice(half), first + half)
            else:
                yield first


class _ForgivingSettings(FilterSettings):
    def steps(self) -> list[Step]:
        return [_Forgiving(step=step) for step in super().steps()]


class FilterBatch(Filter):
    settings: _ForgivingSettings

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        settings = _ForgivingSettings(**dict(run.recipe.filter))
        for segment in segments(run.manifest(Extract.name)):
            yield cls(segment=segment, settings=settings)


class _Admission(Step):
    """Rejects, row by row, what the checkpoint would refuse the whole batch for."""

    standards: Standards
    taken: list[int]
    """The hashes of those ids that a document has before these."""
    _seen: set[int] = PrivateAttr(default_factory=set)

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        limits, texts = self.standards, documents["text"].fill_null("")
        lengths = pc.utf8_length(texts).to_numpy()
        fails = (lengths < limits.min_characters) | (lengths > limits.max_characters)
        fails |= np.array(pc.utf8_is_space(texts), bool)
        if limits.pii:
            fails |= limits.pii.count(texts) > 0
        self._seen.update(self.taken)
        is_repeated = np.zeros(len(documents), bool)
        for row, key in enumerate(_id_keys(documents).tolist()):
            is_repeated[row] = key in self._seen
            self._seen.add(key)
        rules = Rejection("repeated_id", is_repeated), Rejection("fails_validation", fails, lengths)
        return Outcome(rejections=rules)

    def without_unmasked_urls(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        if not (pii := self.standards.pii) or not len(rows):
            return rows
        is_masked = pc.equal(pii.mask_urls(rows["url"]), rows["url"])
        return with_columns(rows, url=pc.if_else(is_masked, rows["url"], None))


class Admit(Stage):
    """In the place of select, whose top share is of a whole run."""

    name = "admit"

    segment: Segment
    step: _Admission

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        standards = Standards.of(run.recipe.model_dump(mode="json"))
        every = list(segments(run.manifest(Filter.name)))
        ids = [_id_keys(read_whole(run.store, each.documents, ["id"])) for each in every]
        taken = Memory.of(run).knows(run.store, np.concatenate([np.empty(0, np.uint64), *ids]))
        for segment, own in zip(every, ids, strict=True):
            repeated = np.intersect1d(own, taken).tolist()
            yield cls(segment=segment, step=_Admission(standards=standards, taken=repeated))
            taken = np.union1d(taken, own)

    @classmethod
    def conclude(cls, run: Run) -> Run:
        return run.having(Select.name, run.manifest(cls.name))

    def work(self, space: Workspace) -> None:
        apply_steps([self.step], self.segment, space, self.step.without_unmasked_urls)


def _id_keys(documents: pa.RecordBatch) -> NDArray[np.uint64]:
    return np.array(list(map(id_key, documents["id"].to_pylist())), np.uint64)
