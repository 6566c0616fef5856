"""Extract: one input file becomes documents, and ledger rows for the pages that give none."""

import logging
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Self, TypeVar

from crawlsift.algorithms.domains import registered_domain
from crawlsift.documents import DOCUMENTS, LEDGER, made_id
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.formats import EmptyFileError, Html, Record, read_records
from crawlsift.recipe.sections import ExtractSettings
from crawlsift.releases.manifest import TAKEDOWNS
from crawlsift.releases.takedowns import TAKEDOWN, Takedowns
from crawlsift.stages.discover import ARC_FOLDERS
from crawlsift.stages.isolation import Extracting, guarded
from crawlsift.stages.ledger import kept_and_rejected
from crawlsift.stages.run import Run, Source
from crawlsift.stages.segments import SEGMENT_BYTES, SEGMENT_ROWS
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage import web
from crawlsift.storage.failures import attempt
from crawlsift.storage.files import File, short_digest
from crawlsift.storage.sources import local_copy
from crawlsift.storage.store import WORK
from crawlsift.storage.tables import TableWriter

Row = dict[str, Any]
T = TypeVar("T")

PAGES = "pages"
"""The tally of records read, which the release and its ledger must add up to."""

_BATCH_ROWS = 1_000
_BATCH_SIZE = 4 << 20
_DUMP_IN_PATH = re.compile(r"CC-MAIN-\d{4}(-\d{4}|-\d\d)?(?![\d-])|CC-NEWS")
_ROWS_FILE = re.compile(r"\.(nd)?jsonl?(\.\w+)?$", re.IGNORECASE)

_log = logging.getLogger(__name__)


class UnreadableError(CrawlsiftError):
    """An input was fetched, but is in no known format."""


class Extract(Stage):
    name = "extract"

    source: Source
    settings: ExtractSettings
    takedowns: File | None
    """Here, so that text which has been taken down never enters the store again."""

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        # One file for all shards, at an address that does not depend on the run.
        data = run.takedowns.model_dump_json().encode()
        key = f"{WORK}/takedowns/{short_digest(data)}/{TAKEDOWNS}"
        takedowns = File.write(run.store, key, data) if run.takedowns else None
        for source in run.sources:
            yield cls(source=source, settings=run.recipe.extract, takedowns=takedowns)

    def version(self) -> str:
        """Raised by hand when the text changes, so that an upgrade need not download crawls."""
        return "4"

    def label(self) -> str:
        return web.public(self.source.address).rpartition("/")[2]

    def work(self, space: Workspace) -> None:
        with guarded(self.settings.extractor, space) as extractor:
            rows = self._rows(extractor, space)
            self._save(batched(rows, lambda row: len(row.get("text", ""))), space)

    def _save(self, batches: Iterator[list[Row]], space: Workspace) -> None:
        for number, first in enumerate(batches):
            documents, ledger = TableWriter(DOCUMENTS), TableWriter(LEDGER)
            for rows in chain([first], batches):
                kept, rejected = kept_and_rejected(rows, DOCUMENTS, space.rejected)
                documents.write(kept)
                ledger.write(rejected)
                _log.info("%s: %d pages read", self.label(), space.tallies[PAGES])
                pages, size = documents.rows + ledger.rows, documents.raw_size + ledger.raw_size
                if pages >= SEGMENT_ROWS or size >= SEGMENT_BYTES:
                    break
            space.save_table("documents", f"documents-{number:05}", documents)
            space.save_table("ledger", f"ledger-{number:05}", ledger)

    def _rows(self, extractor: Extracting, space: Workspace) -> Iterator[Row]:
        address = web.public(self.source.address)
        defaults: Row = {"file_path": address, "dump": _dump_of(address)}
        listed = Takedowns()
        if self.takedowns:
            listed = Takedowns.model_validate_json(self.takedowns.read(space.store))
        # Parsing a page empties the CPU's caches, so what comes before and after is done in bursts.
        for records in batched(self._records(space), Record.size):
            outcomes = [self._text_or_reason(record, extractor, listed) for record in records]
            for record, outcome in zip(records, outcomes, strict=True):
                row = defaults | record.columns | outcome
                row["file_path"] = web.public(row["file_path"])
                if self.settings.new_ids or "id" not in row:
                    row["id"] = made_id(f"{self.source.address}#{space.tallies[PAGES]}")
                if "url" in row and "domain" not in row:
                    row["domain"] = registered_domain(row["url"])
                space.tallies[PAGES] += 1
                yield row

    def _records(self, space: Workspace) -> Iterator[Record]:
        address = web.public(self.source.address)
        with local_copy(self.source.address) as path, attempt(f"read {address}"):
            try:
                yield from read_records(path, self.settings.max_page_bytes)
            except CrawlsiftError as error:
                # Jobs that write rows leave empty shards, while an empty archive is an accident.
                if not (isinstance(error, EmptyFileError) and _ROWS_FILE.search(address)):
                    raise UnreadableError(f"Cannot read {address}: {error}") from error

    def _text_or_reason(self, record: Record, extractor: Extracting, listed: Takedowns) -> Row:
        try:
            if listed and listed.covers(*map(record.columns.get, ("url", "domain"))):
                raise BadPageError(TAKEDOWN)
            if isinstance(record.content, BadPageError):
                raise record.content
            return {"text": page_text(record.content, record.columns, self.settings, extractor)}
        except BadPageError as fault:
            return {"stage": self.name, **vars(fault)}


def page_text(
    content: Html | str, columns: Row, settings: ExtractSettings, extractor: Extracting
) -> str:
    if settings.blocklist:
        settings.blocklist.check(columns.get("url") or columns.get("domain") or "")
    if isinstance(content, Html):
        if settings.opt_outs:
            settings.opt_outs.check(content)
        content = extractor(content.utf8)
    if not content or content.isspace():
        raise BadPageError("no_text")
    return content


def _dump_of(address: str) -> str | None:
    if named := _DUMP_IN_PATH.search(address):
        return named[0]
    return next((crawl for crawl, folder in ARC_FOLDERS.items() if f"/{folder}/" in address), None)


def batched(items: Iterator[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == _BATCH_ROWS or size >= _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
