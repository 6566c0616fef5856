"""What a step makes of some texts."""

import pyarrow as pa


def reasons(step, texts):
    """Each text's reason in the ledger, or None if it is kept."""
    found = step(pa.record_batch({"text": pa.array(texts, pa.string())})).rejections
    return [next((r.reason for r in found if r.rows[row]), None) for row in range(len(texts))]
