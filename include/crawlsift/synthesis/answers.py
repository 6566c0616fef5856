"""A store's `answers/`: all that models have answered, by the digest of what they were asked.

Pieces are asked in the order of their digests, so each file covers a narrow range of them. Its
name gives that range and its checksum, and one listing tells which files a partition needs.
"""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.releases.takedowns import Takedowns
from crawlsift.storage.files import DamagedFileError, File, sha256
from crawlsift.storage.folder import DRAFT
from crawlsift.storage.store import Store
from crawlsift.storage.tables import TableWriter, read_whole
from crawlsift.storage.versioned import refuse_newer
from crawlsift.synthesis.prompts import Prompt

FORMAT = 1
"""Of the files and of their keys."""
ANSWERS = f"answers/v{FORMAT}"
ANSWERED = 200

_NAME = re.compile(r"/(?P<first>\w{24})-(?P<last>\w{24})-(?P<sha256>\w{64})(\.new)?\.parquet$")
_VERSION = re.compile(r"/v(\d+)$")
_NEW = ".new.parquet"
_MOST_SECONDS_UNSAVED = 1
_MOST_NEW_FILES = 500
_MOST_NEW_BYTES = 16 << 20
_LONGEST_WRITE = timedelta(minutes=1)

_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    key: str
    url: str | None
    domain: str | None
    """Of the page, for takedowns."""
    status: int
    """With any but ANSWERED, the next run asks again."""
    finish: str
    """The server's `finish_reason`, or else the ledger's reason."""
    text: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: int = 0
    """All that the server counted, or the most if it did not say. Stored, with earlier tries'."""


class Question(NamedTuple):
    key: str
    url: str | None
    domain: str | None
    request: dict[str, Any]
    most_cost: int
    refusal: Answer | None
    """That of an earlier run."""

    def answer(self, status: int, finish: str, *rest: Any) -> Answer:
        return Answer(self.key, self.url, self.domain, status, finish, *rest)


_SCHEMA = pa.schema(
    (name, pa.int64() if kind is int else pa.string())
    for name, kind in Answer.__annotations__.items()
)


def folder_for(prompt: Prompt) -> str:
    model = re.sub(r"[^A-Za-z0-9]+", "-", prompt.model)[-60:].strip("-")
    return f"{ANSWERS}/{model}-{prompt.key(prompt.template)[:12]}"


def answer_files(store: Store, folder: str) -> list[File]:
    # Passing over a later version's would mean paying for them again, or missing a takedown.
    for other in store.children(ANSWERS.partition("/")[0])[1]:
        if found := _VERSION.search(other):
            refuse_newer(int(found[1]), FORMAT, store.locate(other))
    named = ((entry, _NAME.search(entry.key)) for entry in sorted(store.walk(folder)))
    return [File(key=e.key, size=e.size, sha256=name["sha256"]) for e, name in named if name]


def settled(files: Iterable[File]) -> list[File]:
    """Without those that a run in progress is about to merge."""
    return [file for file in files if not file.key.endswith(_NEW)]


def overlapping(files: Iterable[File], first: str, last: str) -> list[File]:
    return [file for file in files if (span := _span(file))[0] <= last and span[1] >= first]


def read_answers(store: Store, files: Iterable[File], keys: pa.StringArray) -> dict[str, Answer]:
    found: dict[str, Answer] = {}
    for file in files:
        rows = read_whole(store, file)
        for answer in _answers(rows.filter(pc.is_in(rows["key"], keys))):
            known = found.get(answer.key)
            if not known or (known.status != ANSWERED and _rank(answer) >= _rank(known)):
                found[answer.key] = answer
    return found


def intact_answers(store: Store, files: list[File], keys: pa.StringArray) -> dict[str, Answer]:
    """For a run that can ask again for what a damaged file held."""
    try:
        return read_answers(store, files, keys)
    except DamagedFileError as error:
        _discard(store, error)
        # A file that is gone may have been written again, by `gc` or a merge, under a new name.
        listed, span = answer_files(store, error.key.rpartition("/")[0]), pc.min_max(keys).as_py()
        return intact_answers(store, overlapping(listed, span["min"], span["max"]), keys)


class Journal:
    """Saves answers a few at a time, and merges those small files as it goes."""

    def __init__(self, store: Store, folder: str, most_unsaved: int) -> None:
        self._store, self._folder, self._most_unsaved = store, folder, most_unsaved
        self._unsaved: list[Answer] = []
        self._saved_at = time.monotonic()
        self._new: dict[str, pa.RecordBatch] = {}
        for file in answer_files(store, folder):
            if file.key.endswith(_NEW):  # Left by a run that was killed.
                try:
                    self._new[file.key] = read_whole(store, file)
                except DamagedFileError as error:
                    _discard(store, error)
                self._merge_if_many()
        self._merge()

    def add(self, answer: Answer) -> None:
        self._unsaved.append(answer)

    def patience(self) -> float | None:
        """The seconds until `save_if_due` has something to do, unless more answers come."""
        if not self._unsaved:
            return None
        return max(self._saved_at + _MOST_SECONDS_UNSAVED - time.monotonic(), 0)

    def save_if_due(self) -> None:
        if len(self._unsaved) >= self._most_unsaved or self.patience() == 0:
            self._save()
            self._merge_if_many()

    def close(self) -> None:
        self._save()
        self._merge()

    def _save(self) -> None:
        if self._unsaved:
            rows = pa.record_batch(list(zip(*self._unsaved, strict=True)), schema=_SCHEMA)
            self._new[_write(self._store, self._folder, rows, _NEW)] = rows
        self._unsaved, self._saved_at = [], time.monotonic()

    def _merge_if_many(self) -> None:
        size = sum(rows.nbytes for rows in self._new.values())
        if len(self._new) >= _MOST_NEW_FILES or size >= _MOST_NEW_BYTES:
            self._merge()

    def _merge(self) -> None:
        if self._new:
            _write(self._store, self._folder, pa.concat_batches(self._new.values()).sort_by("key"))
            self._store.purge(list(self._new), self._folder)
        self._new = {}


def files_to_forget(store: Store, *, copy_the_rest: bool) -> dict[str, int]:
    """Those with answers on pages taken down, and about how many bytes each has of them.

    They may be deleted once their other answers have been copied.
    """
    if not (takedowns := Takedowns.read(store)):
        return {}
    # What a killed run was writing cannot say whose text it holds, and nor can a damaged file.
    before = datetime.now(UTC) - _LONGEST_WRITE
    drafts = (entry for entry in store.walk(ANSWERS) if entry.key.endswith(DRAFT))
    sizes = {draft.key: draft.size for draft in drafts if draft.modified < before}
    for file in answer_files(store, ANSWERS):
        try:
            rows = read_whole(store, file)
        except DamagedFileError:
            sizes[file.key] = file.size
            continue
        if len(rest := rows.filter(_are_allowed(rows, takedowns))) < len(rows):
            sizes[file.key] = file.size - file.size * len(rest) // len(rows)
            if copy_the_rest and len(rest):
                # The copy may take the place of a damaged one, from an earlier gc.
                sizes.pop(_write(store, file.key.rpartition("/")[0], rest), None)
    return sizes


def _are_allowed(rows: pa.RecordBatch, takedowns: Takedowns) -> list[bool]:
    pages = zip(rows["url"].to_pylist(), rows["domain"].to_pylist(), strict=True)
    return [not takedowns.covers(*page) for page in pages]


def _write(store: Store, folder: str, rows: pa.RecordBatch, ending: str = ".parquet") -> str:
    data, span = TableWriter.of(rows, lasting=True).close(), pc.min_max(rows["key"])
    key = f"{folder}/{span['min']}-{span['max']}-{sha256(data)}{ending}"
    store.put(key, data)
    return key


def _rank(answer: Answer) -> tuple[bool, int]:
    return answer.status == ANSWERED, answer.cost


def _span(file: File) -> list[str]:
    return file.key.rpartition("/")[2].split("-")[:2]


def _answers(rows: pa.RecordBatch) -> Iterator[Answer]:
    return map(Answer, *rows.to_pydict().values())


def _discard(store: Store, damage: DamagedFileError) -> None:
    if store.entry(damage.key):
        _log.warning("%s Its answers will be asked for again.", damage)
        store.delete(damage.key)
