"""Inspect: read a block's written files back, every row, and measure what the checkpoint judges."""

from collections.abc import Iterator
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.documents import DOCUMENTS, LEDGER, UNDETERMINED
from crawlsift.errors import CrawlsiftError
from crawlsift.stages.dedup.write import IDS, Write
from crawlsift.stages.funnel import funnel
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.pii import Pii
from crawlsift.storage.shuffle import Slice, gather
from crawlsift.storage.tables import TableWriter, read_batches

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
"""A row for each row group of the output, and one for each partition of its ids."""


def describe_schema(schema: pa.Schema) -> str:
    """Scores that steps have added to the documents' own columns are left out."""
    fields = [f for at, f in enumerate(schema) if at < len(DOCUMENTS) or f.type != pa.float64()]
    return ", ".join(f"{field.name} {field.type}" for field in fields)


EXPECTED_SCHEMAS = [describe_schema(DOCUMENTS), describe_schema(LEDGER)]


class Inspect(Stage):
    name = "inspect"

    files: list[Output]
    ids: list[Slice]
    pii: Pii | None

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        written = run.manifest(Write.name)
        if not written.files("data"):
            raise CrawlsiftError(_why_empty(run))
        ids = written.shuffle("ids")
        for number, part in enumerate(written.parts):
            tables = [file for file in part.files if file.kind in ("data", "ledger")]
            yield cls(files=tables, ids=ids.slices(number), pii=run.recipe.filter.pii)

    def work(self, space: Workspace) -> None:
        ids = gather(space.store, self.ids, IDS)["id"]
        values, counts = ids.value_counts().flatten()
        repeated = values.filter(pc.greater(counts, 1))
        rows = [{"repeated_ids": len(ids) - len(values), "repeated_id": pc.min(repeated).as_py()}]
        rows += map(self._measure, read_batches(space.store, self.files))
        findings = TableWriter(FINDINGS)
        findings.write(pa.RecordBatch.from_pylist(rows, FINDINGS))
        space.save_table("findings", "findings", findings)

    def _measure(self, batch: pa.RecordBatch) -> dict[str, Any]:
        found = {
            "pages": len(batch),
            "schema": describe_schema(batch.schema),
            "missing_ids": batch["id"].null_count,
            "unmasked_details": self._count_unmasked(batch),
        }
        if "text" not in batch.schema.names:
            return found
        texts = batch["text"].fill_null("")
        lengths = pc.utf8_length(texts)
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


def _why_empty(run: Run) -> str:
    stages = funnel(run)
    reasons = [(pages, reason) for stage in stages for reason, pages in stage.rejected.items()]
    commonest = ", ".join(f"{reason} ({pages:,})" for pages, reason in sorted(reasons)[::-1][:5])
    cause = f"every page was rejected: {commonest}" if reasons else "the input holds no pages"
    return f"The result is empty, so nothing was published; {cause}."
