"""What a run would make of each row, up to its dedup."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from crawlsift.algorithms.charset import to_utf8
from crawlsift.algorithms.domains import registered_domain
from crawlsift.documents import DOCUMENTS, with_columns
from crawlsift.errors import BadPageError
from crawlsift.formats import Headers, Html, Record
from crawlsift.formats.rows import SURROGATE, row_record
from crawlsift.recipe.sections import ExtractSettings, FilterSettings, Recipe
from crawlsift.stages.extract import batched, page_text
from crawlsift.stages.filter import with_safe_names
from crawlsift.stages.rulings import rulings

Row = dict[str, Any]

HTML = "html"
NAMES = ("id", "url")
"""They are masked in every row, kept or not."""
_VERDICT = {
    "reason": pa.field("reason", pa.string()),
    # Unlike the ledger's names, these are no keywords of SQL, nor a Kafka source's columns.
    "value": pa.field("reason_value", pa.float64()),
    "limit": pa.field("reason_limit", pa.float64()),
}


def findings(given: Mapping[str, Sequence[Any]], recipe: Recipe) -> pa.Table:
    """For each row: its NAMES, its text if it is kept, the steps' columns, and its verdict."""
    rows = (dict(zip(given, values, strict=True)) for values in zip(*given.values(), strict=True))
    documents = (_document(row, recipe.extract) for row in rows)
    batches = list(batched(documents, lambda row: len(row.get("text", "")))) or [[]]
    tables = [_judged(batch, recipe.filter) for batch in batches]
    return pa.concat_tables(tables, promote_options="default")


def _document(row: Row, settings: ExtractSettings) -> Row:
    """With a `text`, or a verdict."""
    record = _record(row, settings.max_page_bytes)
    document = {"id": ""} | record.columns
    if "url" in document and "domain" not in document:
        document["domain"] = registered_domain(document["url"])
    try:
        if isinstance(record.content, BadPageError):
            raise record.content
        text = page_text(record.content, record.columns, settings, settings.extractor)
    except BadPageError as fault:
        return document | vars(fault)
    return document | {"text": text}


def _record(row: Row, limit: int) -> Record:
    row = {name: _encodable(value) for name, value in row.items()}
    record, html = row_record(row, 0, limit), row.get(HTML)
    lacks_text = isinstance(record.content, BadPageError) and not record.content.limit
    if lacks_text and html and isinstance(html, str | bytes):
        body = html.encode() if isinstance(html, str) else html
        if len(body) > limit:
            return Record(record.columns, BadPageError("too_large", len(body), limit))
        return Record(record.columns, Html(to_utf8(body), Headers()))
    return record


def _encodable(value: object) -> object:
    if isinstance(value, str):
        return SURROGATE.sub("\ufffd", value)
    return bytes(value) if isinstance(value, bytearray) else value


def _judged(rows: Sequence[Row], settings: FilterSettings) -> pa.Table:
    documents = pa.RecordBatch.from_pylist(rows, DOCUMENTS)
    has_text = np.array(["text" in row for row in rows], bool)
    verdicts = {name: np.array([row.get(name) for row in rows], object) for name in _VERDICT}
    # Each row leaves with the columns that it has when it is rejected, or at the end.
    places, left = np.flatnonzero(has_text), documents.filter(has_text)
    leavers = [(np.flatnonzero(~has_text), documents.filter(~has_text))]
    written = {"text": None}
    for ruling in rulings(settings.steps(), left):
        written |= dict.fromkeys(ruling.outcome.columns)
        lost, places, left = places[~ruling.kept], places[ruling.kept], ruling.survivors
        for name, values in ruling.verdicts.items():
            verdicts[name][lost] = values
        # It has not been masked.
        no_text = pa.nulls(len(lost), pa.string())
        leavers.append((lost, with_columns(ruling.judged.filter(~ruling.kept), text=no_text)))
    leavers.append((places, left))
    tables = [pa.table(with_safe_names(batch, settings.pii)) for _, batch in leavers]
    order = np.argsort(np.concatenate([places for places, _ in leavers]))
    table = pa.concat_tables(tables, promote_options="default").take(order)
    table = table.select(list(dict.fromkeys(NAMES) | written))
    for name, field in _VERDICT.items():
        table = table.append_column(field, pa.array(verdicts[name], field.type, from_pandas=True))
    return table
