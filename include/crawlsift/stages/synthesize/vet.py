"""Vet: a partition's answers become a segment, as the pages of an input file do in `extract`."""

from collections.abc import Iterator
from typing import Self

import pyarrow as pa

from crawlsift.algorithms.chatter import bare
from crawlsift.documents import DOCUMENTS, LEDGER, LINEAGE
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.extract import Extract
from crawlsift.stages.ledger import kept_and_rejected
from crawlsift.stages.run import Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.synthesize.order import Order
from crawlsift.stages.synthesize.split import Partition, Row
from crawlsift.steps.language import Language
from crawlsift.steps.vetting import Vetting
from crawlsift.storage.files import DamagedFileError, Stored
from crawlsift.storage.tables import TableWriter
from crawlsift.synthesis.answers import (
    ANSWERED,
    Answer,
    answer_files,
    folder_for,
    read_answers,
    settled,
)
from crawlsift.synthesis.prompts import Prompt

_SYNTHETIC = pa.schema([*DOCUMENTS, *LINEAGE])
_BATCH_ROWS = 1_000
_LOST = "Some stored answers were removed or damaged during the run. Start it again."


class Asked(Stored):
    is_partial: bool
    """The budget ran out, and what it covered is to be published."""


class Vet(Stage):
    name = "vet"

    partition: Partition
    vetting: Vetting
    detector: Language
    prompt: Prompt
    max_tokens: int
    is_partial: bool
    takedowns: Takedowns

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        order, takedowns = Order.of(run), Takedowns.read(run.store)
        answers = settled(answer_files(run.store, folder_for(order.prompt)))
        for partition in Partition.each(run, answers):
            yield cls(
                partition=partition,
                vetting=order.settings.vetting,
                detector=order.settings.filter.language or Language(),
                prompt=order.prompt,
                max_tokens=order.settings.synthesis.max_tokens,
                is_partial=run.load("asked", Asked).is_partial,
                takedowns=takedowns,
            )

    @classmethod
    def conclude(cls, run: Run) -> Run:
        return run.having(Extract.name, run.manifest(cls.name))

    def work(self, space: Workspace) -> None:
        pieces = self.partition.pieces(space.store)
        try:
            answers = read_answers(space.store, self.partition.answers, pieces["key"])
        except DamagedFileError:
            raise CrawlsiftError(_LOST) from None
        space.tallies.update(
            prompt_tokens=sum(each.prompt_tokens for each in answers.values()),
            answer_tokens=sum(each.completion_tokens for each in answers.values()),
        )
        documents, ledger = TableWriter(_SYNTHETIC), TableWriter(LEDGER)
        for first in range(0, len(pieces), _BATCH_ROWS):
            rows = list(self._rows(pieces.slice(first, _BATCH_ROWS).to_pylist(), answers))
            kept, rejected = kept_and_rejected(rows, _SYNTHETIC, space.rejected)
            documents.write(kept)
            ledger.write(rejected)
        space.save_table("documents", "documents", documents)
        space.save_table("ledger", "ledger", ledger)

    def _rows(self, pieces: list[Row], answers: dict[str, Answer]) -> Iterator[Row]:
        own = [answers.get(piece["key"]) for piece in pieces]
        texts = [bare(a.text, p["text"]) if a else "" for p, a in zip(pieces, own, strict=True)]
        found = self.detector(pa.record_batch({"text": texts})).columns["language"].to_pylist()
        prompt = self.prompt
        lineage = {"synthetic": True, "model": prompt.model, "prompt_digest": prompt.digest}
        for piece, answer, text, language in zip(pieces, own, texts, found, strict=True):
            try:
                if objection := self.partition.objection(piece, self.takedowns):
                    raise objection
                self._require_whole(answer)
                self.vetting.check(
                    text, piece["text"], prompt.template, language, piece["language"]
                )
            except BadPageError as fault:
                yield piece | {"stage": self.name, **vars(fault)}
            else:
                yield piece | lineage | {"text": text, "language": language}

    def _require_whole(self, answer: Answer | None) -> None:
        if not answer:
            raise BadPageError("over_budget") if self.is_partial else CrawlsiftError(_LOST)
        if answer.status != ANSWERED:
            raise BadPageError(answer.finish, answer.status)
        if answer.finish in ("content_filter", "refusal"):
            raise BadPageError(answer.finish)
        # Some servers say "stop" at the limit too.
        if answer.finish == "length" or answer.completion_tokens >= self.max_tokens:
            raise BadPageError("answer_cut_off", answer.completion_tokens or None, self.max_tokens)
