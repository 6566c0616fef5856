"""The two tables that every page ends up in: documents, or the ledger of rejections."""

import uuid

import pyarrow as pa
import pyarrow.compute as pc

DOCUMENTS = pa.schema(
    [
        ("text", pa.string()),
        ("id", pa.string()),
        ("dump", pa.string()),
        ("url", pa.string()),
        ("date", pa.string()),
        ("file_path", pa.string()),
        ("language", pa.string()),
        ("language_score", pa.float64()),
        ("domain", pa.string()),
        ("offset", pa.int64()),
        ("duplicate_count", pa.int64()),
    ]
)

LINEAGE = pa.schema(
    [
        ("synthetic", pa.bool_()),
        ("source_id", pa.string()),
        ("model", pa.string()),
        ("prompt_digest", pa.string()),
    ]
)
"""The further columns of a release that holds text written by a model."""

SPLICED = {f"spliced_{name}": name for name in ("id", "url", "domain")}
"""These name the page, from the same source, whose text ends the row's."""

MIXED = pa.schema(
    [
        *DOCUMENTS,
        ("source", pa.string()),
        ("copy", pa.int64()),
        ("token_count", pa.int64()),
        *((name, pa.string()) for name in SPLICED),
    ]
)
"""The rows of a mix: documents, with where each came from."""

ORIGINS = (("url", "domain"), ("spliced_url", "spliced_domain"))
"""The columns that name each page whose text a row may hold."""

LEDGER = pa.schema(
    [
        ("id", pa.string()),
        ("url", pa.string()),
        ("stage", pa.string()),
        ("reason", pa.string()),
        ("value", pa.float64()),
        ("limit", pa.float64()),
        ("duplicate_of", pa.string()),
        ("file_path", pa.string()),
        ("offset", pa.int64()),
    ]
)

UNDETERMINED = "und"
"""ISO 639's code for a text whose language is not known."""


def made_id(source: str) -> str:
    return f"<{uuid.uuid5(uuid.NAMESPACE_URL, source).urn}>"


def rewrite_id(source_id: str, prompt_digest: str, piece: int) -> str:
    """It names its source, so that a row of any ledger can be traced as a document can."""
    return f"{source_id}#synthetic-{prompt_digest[:6]}-{piece}"


def source_ids(ids: pa.StringArray) -> pa.StringArray:
    """Null where an id is not a rewrite's."""
    found = pc.extract_regex(ids, r"(?s)^(?P<source>.*)#synthetic-[0-9a-f]{6}-\d+$")
    return pc.struct_field(found, "source")


def language_codes(languages: pa.StringArray) -> pa.StringArray:
    """An input row may bring any text as its language, and only a code may name a folder."""
    languages = pc.utf8_lower(languages).fill_null(UNDETERMINED)
    is_code = pc.match_substring_regex(languages, "^[a-z]{2,3}([-_][a-z]{2,4})?$")
    return pc.if_else(is_code, languages, UNDETERMINED)


def with_columns(batch: pa.RecordBatch, **columns: object) -> pa.RecordBatch:
    """The batch with new values in some columns. One that it lacks is added, and holds numbers."""
    added = [(name, pa.float64()) for name in columns if name not in batch.schema.names]
    schema = pa.schema([*batch.schema, *added])
    arrays = [columns[name] if name in columns else batch[name] for name in schema.names]
    return pa.record_batch(arrays, schema=schema)
