"""Rejections on their way to the ledger."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from crawlsift.documents import LEDGER


def ledger_rows(
    documents: pa.RecordBatch, stage: str, counts: Counter[str], **verdicts: Any
) -> pa.RecordBatch:
    """Rows for rejected documents, given a `reason` and other columns for each; counts them."""
    columns = dict(zip(documents.schema.names, documents.columns, strict=True))
    columns |= verdicts | {"stage": [stage] * len(documents)}
    # A measure that does not apply is NaN in NumPy, and null in the ledger.
    arrays = [
        pa.array(columns.get(field.name, [None] * len(documents)), field.type, from_pandas=True)
        for field in LEDGER
    ]
    rows = pa.record_batch(arrays, schema=LEDGER)
    counts.update(rows["reason"].to_pylist())
    return rows


def verdict_columns(verdicts: pa.RecordBatch, threshold: float | None) -> dict[str, Any]:
    """For `ledger_rows`. Only a near duplicate has a value, and so a limit."""
    columns = {name: verdicts[name] for name in ("reason", "value", "duplicate_of")}
    return columns | {"limit": np.where(verdicts["value"].is_valid(), threshold or np.nan, np.nan)}


def kept_and_rejected(
    rows: Sequence[dict[str, Any]], schema: pa.Schema, counts: Counter[str]
) -> tuple[pa.RecordBatch, pa.RecordBatch]:
    """Documents, and ledger rows for those that have a `reason`; counts them."""
    rejected = [row for row in rows if "reason" in row]
    kept = [row for row in rows if "reason" not in row]
    counts.update(row["reason"] for row in rejected)
    return pa.RecordBatch.from_pylist(kept, schema), pa.RecordBatch.from_pylist(rejected, LEDGER)
