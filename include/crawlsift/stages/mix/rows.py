"""The rows of a mix."""

import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.documents import SPLICED


def row_names(rows: pa.RecordBatch) -> pa.StringArray:
    """Distinct throughout a mix, as ids are not."""
    copies = rows["copy"].cast(pa.string())
    return pc.binary_join_element_wise(rows["source"], rows["id"], copies, " ")


def spliced_pages(rows: pa.RecordBatch) -> pa.RecordBatch:
    return rows.select(list(SPLICED)).rename_columns(SPLICED)


def conformed(rows: pa.RecordBatch, schema: pa.Schema, **columns: object) -> pa.RecordBatch:
    """The schema's columns: those given, else the rows' own, else nulls."""
    known = dict(zip(rows.schema.names, rows.columns, strict=True)) | columns
    arrays = [known[f.name] if f.name in known else pa.nulls(len(rows), f.type) for f in schema]
    return pa.record_batch(arrays, schema=schema)
