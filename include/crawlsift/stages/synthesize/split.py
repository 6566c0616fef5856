"""Split: a block's sample becomes pieces, which are dealt out by the digests of their requests.

In that order, equal pieces meet, stored answers are found by range, and any start is a fair sample.
"""

from collections.abc import Iterator
from typing import Any, Self

import pyarrow as pa

from crawlsift.algorithms.pieces import pieces_of
from crawlsift.documents import DOCUMENTS, rewrite_id
from crawlsift.errors import BadPageError
from crawlsift.releases.takedowns import TAKEDOWN, Takedowns
from crawlsift.stages.filter import with_safe_names
from crawlsift.stages.partitions import (
    hash_starts,
    in_portions,
    partitioned,
    partitions_for,
    sort_order,
)
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.synthesize.order import Order
from crawlsift.stages.synthesize.pick import Pick, sample_of
from crawlsift.steps.pii import Pii
from crawlsift.storage.files import File, Stored
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_batches, read_whole
from crawlsift.synthesis.answers import overlapping
from crawlsift.synthesis.prompts import Prompt

Row = dict[str, Any]

SOURCES, PIECES = "source_documents", "pieces"

_INHERITED = ("text", "id", "dump", "url", "date", "file_path", "language", "domain", "offset")
_PIECES = pa.schema(
    [
        *map(DOCUMENTS.field, _INHERITED),
        ("source_id", pa.string()),
        ("key", pa.string()),
        ("place", pa.uint64()),
    ]
)
_GROWTH = 12
"""A partition is held as Python objects, beside its answers."""


class Split(Stage):
    name = "split"

    documents: list[Output]
    lots: Output
    last_lot: int
    prompt: Prompt
    language: str | None
    piece_bytes: int
    pii: Pii | None
    partitions: int

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        order, (last_lot, size) = Order.of(run), sample_of(run)
        for documents, lots in zip(order.blocks, run.manifest(Pick.name).files(), strict=True):
            yield cls(
                documents=documents,
                lots=lots,
                last_lot=last_lot,
                prompt=order.prompt,
                language=order.settings.synthesis.language,
                piece_bytes=order.settings.synthesis.piece_bytes,
                pii=order.settings.filter.pii,
                partitions=partitions_for(size * _GROWTH),
            )

    def work(self, space: Workspace) -> None:
        for rows in in_portions(self._pieces(space)):
            space.save_shuffle("pieces", partitioned(rows, "place", hash_starts(self.partitions)))

    def _pieces(self, space: Workspace) -> Iterator[pa.RecordBatch]:
        lots = read_whole(space.store, self.lots)
        lots, first = lots.filter(lots["lot"].to_numpy() <= self.last_lot), 0
        for batch in read_batches(space.store, self.documents if len(lots) else []):
            places, first = lots["row"].to_numpy() - first, first + len(batch)
            is_here = (places >= 0) & (places < len(batch))
            rows = with_safe_names(batch.select(_INHERITED).take(places[is_here]), self.pii)
            languages = lots["language"].filter(is_here).to_pylist()
            documents = map(self._split, rows.to_pylist(), languages)
            pieces = [piece for document in documents for piece in document]
            space.tallies.update({SOURCES: len(rows), PIECES: len(pieces)})
            yield pa.RecordBatch.from_pylist(pieces, _PIECES)

    def _split(self, document: Row, language: str) -> Iterator[Row]:
        language, digest = self.language or language, self.prompt.digest
        for number, text in enumerate(pieces_of(document["text"], self.piece_bytes), 1):
            key = self.prompt.key(self.prompt.message(text, language))
            yield document | {
                "text": text,
                "id": rewrite_id(document["id"], digest, number),
                "language": language,
                "source_id": document["id"],
                "key": key,
                "place": int(key[:16], 16),
            }


class Partition(Stored):
    """The pieces whose keys are in one range, and the files that may hold their answers."""

    slices: list[Slice]
    answers: list[File]
    min_piece_bytes: int

    @classmethod
    def each(cls, run: Run, answers: list[File]) -> Iterator[Self]:
        pieces = run.manifest(Split.name).shuffle("pieces")
        least = Order.of(run).settings.synthesis.min_piece_bytes
        bounds = [*(f"{start:016x}" for start in hash_starts(pieces.partitions)), "g"]
        for number in range(pieces.partitions):
            if slices := pieces.slices(number):
                own = overlapping(answers, *bounds[number : number + 2])
                yield cls(slices=slices, answers=own, min_piece_bytes=least)

    def pieces(self, store: Store) -> pa.RecordBatch:
        rows = gather(store, self.slices, _PIECES)
        return rows.take(sort_order(rows, ["place", "id"]))

    def objection(self, piece: Row, takedowns: Takedowns) -> BadPageError | None:
        """Why it is not to be sent, if it is not."""
        if takedowns and takedowns.covers(piece["url"], piece["domain"]):
            return BadPageError(TAKEDOWN)
        if (size := len(piece["text"].encode())) < self.min_piece_bytes:
            return BadPageError("piece_too_short", size, self.min_piece_bytes)
        return None
