"""Inspect: read a block's files back, every row, for the checkpoint, the profile and the lookup."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.documents import DOCUMENTS, LEDGER, LINEAGE, MIXED, UNDETERMINED
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.lookup import KEYS, keys_of
from crawlsift.releases.manifest import StageCounts
from crawlsift.stages.dedup.tables import hashes_of
from crawlsift.stages.draft import Draft
from crawlsift.stages.mix.rows import row_names, spliced_pages
from crawlsift.stages.partitions import hash_starts, partitioned, partitions_for
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.validate.figures import Census
from crawlsift.stages.validate.standards import Standards
from crawlsift.steps.pii import Pii
from crawlsift.storage.tables import TableWriter, read_batches

KEYS_AND_IDS = KEYS.append(pa.field("id", pa.string()))
"""A document's id goes along with its key, so that repeats meet."""
_NO_IDS = pa.nulls(0, pa.string())  # `pa.array` would import pandas into every command.
_KEY_BYTES_PER_PAGE = 120
_KEY_BYTES_PER_INDEX_BYTE = 8
"""Generous, since a stream also loads its lookup's files whole."""

FINDINGS = pa.schema(
    [
        ("pages", pa.int64()),
        ("schema", pa.string()),
        ("repeated_ids", pa.int64()),
        ("repeated_id", pa.string()),
        ("missing_ids", pa.int64()),
        ("empty_texts", pa.int64()),
        ("shortest_text", pa.int64()),
        ("longest_text", pa.int64()),
        ("language", pa.string()),
        ("lowest_language_score", pa.float64()),
        ("unmasked_details", pa.int64()),
    ]
)
"""A row for each row group of the output, and one for each partition of its keys."""


def describe_schema(schema: pa.Schema) -> str:
    """Scores that steps have added to the documents' own columns are left out."""
    fields = [f for at, f in enumerate(schema) if at < len(DOCUMENTS) or f.type != pa.float64()]
    return ", ".join(f"{field.name} {field.type}" for field in fields)


def expected_schemas(standards: Standards) -> list[str]:
    documents = MIXED if standards.is_mix else DOCUMENTS
    return list(map(describe_schema, [documents, pa.schema([*documents, *LINEAGE]), LEDGER]))


class Inspect(Stage):
    name = "inspect"

    files: list[Output]
    first: int
    """The number of its first file in the lookup."""
    partitions: int
    pii: Pii | None

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        draft = Draft.of(run)
        # A takedown must go through even if it leaves nothing, and a stream must go on.
        if not draft.stages[-1].kept and not (draft.amends or draft.is_piece):
            raise CrawlsiftError(_why_empty(draft.stages))
        first, pii = 0, Standards.for_draft(draft).pii
        indexed = sum(f.size for files in draft.tables() for f in files if f.kind == "index")
        partitions = partitions_for(
            draft.stages[0].received * _KEY_BYTES_PER_PAGE + indexed * _KEY_BYTES_PER_INDEX_BYTE
        )
        for files in draft.tables():
            yield cls(files=files, first=first, partitions=partitions, pii=pii)
            first += len(files)

    def work(self, space: Workspace) -> None:
        findings, census = [], Census()
        keys = [pa.RecordBatch.from_pylist([], KEYS_AND_IDS)]
        for number, file in enumerate(self.files, self.first):
            at = 0
            for batch in read_batches(space.store, [file]):
                if file.kind == "index":
                    keys += (_rows(found, number, at + rows) for found, rows in hashes_of(batch))
                else:
                    findings.append(self._measure(batch, census))
                    keys += _keys(batch, number, at)
                at += len(batch)
        table = TableWriter.of(pa.RecordBatch.from_pylist(findings, FINDINGS))
        space.save_table("findings", "findings", table)
        space.save("figures", "figures.json", census.figures().model_dump_json().encode())
        starts = hash_starts(self.partitions)
        space.save_shuffle("keys", partitioned(pa.concat_batches(keys), "key", starts))

    def _measure(self, batch: pa.RecordBatch, census: Census) -> dict[str, Any]:
        found = {
            "pages": len(batch),
            "schema": describe_schema(batch.schema),
            "missing_ids": batch["id"].null_count,
            "unmasked_details": self._count_unmasked(batch),
        }
        if "text" not in batch.schema.names:
            census.add_ledger(batch)
            return found
        texts = batch["text"].fill_null("")
        lengths = pc.utf8_length(texts)
        census.add_documents(batch, lengths)
        languages = batch["language"].fill_null(UNDETERMINED).unique().sort().to_pylist()
        return found | {
            "empty_texts": pc.or_(pc.equal(lengths, 0), pc.utf8_is_space(texts)).true_count,
            "shortest_text": pc.min(lengths).as_py(),
            "longest_text": pc.max(lengths).as_py(),
            # A file holds one language. Any other text is the user's, and stays out of reports.
            "language": languages[0][:8] if len(languages) == 1 else "several",
            "lowest_language_score": pc.min(batch["language_score"].fill_null(0)).as_py(),
        }

    def _count_unmasked(self, batch: pa.RecordBatch) -> int | None:
        if not self.pii:
            return None
        names = pa.concat_arrays([batch["id"], batch["url"]])
        in_urls = pc.not_equal(self.pii.mask_urls(names), names).true_count
        in_texts = self.pii.count(batch["text"]).sum() if "text" in batch.schema.names else 0
        return int(in_urls + in_texts)


def _keys(batch: pa.RecordBatch, file: int, first: int) -> Iterator[pa.RecordBatch]:
    places = first + np.arange(len(batch), dtype=np.uint32)
    if {*MIXED.names} <= {*batch.schema.names}:
        yield _keys_at(batch, row_names(batch), file, places)
        # So that a takedown finds a page whose text ends another's.
        pages = spliced_pages(batch)
        is_spliced = np.array(pages["id"].is_valid())
        yield _keys_at(pages.filter(is_spliced), _NO_IDS, file, places[is_spliced])
    else:
        ids = batch["id"] if "text" in batch.schema.names else _NO_IDS
        yield _keys_at(batch, ids, file, places)


def _keys_at(
    batch: pa.RecordBatch, ids: pa.StringArray, file: int, places: NDArray[np.uint32]
) -> pa.RecordBatch:
    keys, rows = keys_of(batch)
    return _rows(np.array(keys, np.uint64), file, places[rows], ids)


def _rows(
    keys: NDArray[np.uint64], file: int, places: NDArray[Any], ids: pa.StringArray = _NO_IDS
) -> pa.RecordBatch:
    columns = [
        keys,
        np.full(len(keys), file, np.uint32),
        places.astype(np.uint32),
        pa.concat_arrays([ids, pa.nulls(len(keys) - len(ids), pa.string())]),
    ]
    return pa.record_batch(columns, schema=KEYS_AND_IDS)


def _why_empty(stages: list[StageCounts]) -> str:
    reasons = [(pages, reason) for stage in stages for reason, pages in stage.rejected.items()]
    commonest = ", ".join(f"{reason} ({pages:,})" for pages, reason in sorted(reasons)[::-1][:5])
    cause = f"every page was rejected: {commonest}" if reasons else "the input holds no pages"
    return f"The result is empty, so nothing was published; {cause}."
