"""`sift`: which columns it reads, and which it gives back."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa
from pydantic_core import to_json

from crawlsift.documents import DOCUMENTS
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import Recipe, load_recipe
from crawlsift.recipe.layers import layer_of
from crawlsift.recipe.loading import recipe_name
from crawlsift.sifting.batches import batch_of
from crawlsift.sifting.findings import HTML, NAMES, findings

_READ = (*DOCUMENTS.names, HTML)

_log = logging.getLogger(__name__)


def sift(
    rows: Any,
    recipe: str | os.PathLike[str] = "default",
    overrides: Mapping[str, Any] | None = None,
) -> Any:
    """Extract, filter and mask rows that have `text` or `html`, as a run does, but for dedup.

    Takes an Arrow batch or table, a pandas frame or a list of dicts, and returns the same kind,
    with every row in its place. Strings stand for rows of one column, `text`. A row that is
    rejected has a `reason` and no text. `html` is left out, since it cannot be masked.
    """
    settings = _settings(recipe_name(recipe), to_json(layer_of(overrides), fallback=os.fspath))
    batch = batch_of(rows)
    names = _names_read(batch.names)
    given = {column: batch.values(name) for column, name in names.items()}
    found = findings(given, settings)
    changes = {names.get(c, c): found[c] for c in found.column_names if c not in NAMES}
    if taken := sorted(changes.keys() & set(batch.names) - set(names.values())):
        raise CrawlsiftError(f"sift adds a column '{taken[0]}', so give yours another name.")
    for column in names.keys() & NAMES:
        if masked := _masked(given[column], found[column]):
            batch.amend(names[column], masked)
    if HTML in names:
        batch.drop(names[HTML])
    for name, values in changes.items():
        batch.put(name, values)
    return batch.rows


@lru_cache
def _settings(recipe: str, overrides: bytes) -> Recipe:
    settings = load_recipe(recipe, json.loads(overrides))
    if settings.filter.quality and settings.filter.quality.top_share is not None:
        raise CrawlsiftError(
            "sift cannot keep a top share, which takes the scores of a whole corpus. Set "
            "filter.quality.top_share to off, and filter.quality.min_score instead: a run's "
            "ledger has the limit that the share came to."
        )
    if settings.dedup and "dedup" in settings.model_fields_set:
        _log.warning("sift judges each row alone, so it leaves out the recipe's dedup.")
    return settings


def _names_read(names: Sequence[Any]) -> dict[str, str]:
    """By what they stand for. Spark and Flink tables often spell theirs in capitals."""
    read: dict[str, str] = {}
    for name in names:
        if (column := str(name).strip().lower()) in read:
            raise CrawlsiftError(f"The rows have '{read[column]}' and '{name}': rename one.")
        if column in _READ:
            read[column] = name
    if not read.keys() & {"text", HTML}:
        found = ", ".join(map(repr, names[:30])) or "none"
        raise CrawlsiftError(f"The rows need a column 'text' or 'html', and have: {found}.")
    return read


def _masked(given: Sequence[object], safe: pa.ChunkedArray) -> dict[int, str | bytes | None]:
    """The ids or URLs that masking has changed, by row.

    A URL that cannot be read goes, as in a release. Such an id stays, and so does a number.
    """
    masked = {}
    for row, (old, new) in enumerate(zip(given, safe.to_pylist(), strict=True)):
        spelt = new.encode() if new and isinstance(old, bytes | bytearray) else new
        if isinstance(old, str | bytes | bytearray) and old and spelt not in (old, ""):
            masked[row] = spelt
    return masked
