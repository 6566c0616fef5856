"""The texts in a benchmark's files, whatever their layout."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.parquet as pq

from crawlsift.errors import CrawlsiftError
from crawlsift.settings import Names
from crawlsift.steps.lists import TABLES, text_of
from crawlsift.storage.user_files import UserFile, files_at

_DATA_FILE = re.compile(
    r"(?!(readme|licen[cs]e|dataset_info|state\.))"
    r".*\.(jsonl?|ndjson|parquet|csv|tsv|txt)(\.(gz|zst|lz4))?",
    re.IGNORECASE,
)
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[\[{"])')
_VALUE_START = re.compile(r"[^\s\ufeff]")
_TRIAL_ROWS = 100


def benchmark_files(addresses: Names) -> list[tuple[str, UserFile]]:
    """Each file with its benchmark's name: that of the file or folder that was named."""
    named = []
    for address in addresses:
        found = [
            (file.key.parts[0] if file.key.parts[1:] else file.name, file)
            for file in files_at(address)
            if not file.key.parts[1:] or _DATA_FILE.fullmatch(file.key.name)
        ]
        if not found:
            raise CrawlsiftError(f"There is no JSON, Parquet, CSV or text file in {address}.")
        named += found
    return named


def benchmark_texts(file: UserFile, fields: Names) -> list[str]:
    """The strings in or below the fields. A file without field names gives all of its text."""
    try:
        leaves = [leaf for row in _rows(file, fields) for leaf in _leaves(row, ".")]
    except (ValueError, RecursionError, csv.Error, pa.ArrowException, OSError) as error:
        raise CrawlsiftError(f"it is damaged or cut off ({error})") from error
    paths = {path for path, _ in leaves}
    chosen = {path for path in paths if any(f".{field.lower()}." in path for field in fields)}
    if not fields or paths <= {"."}:
        chosen = paths
    elif not chosen:
        offered = ", ".join(sorted({path.strip(".") for path in paths} - {""})[:30])
        raise CrawlsiftError(f"it has no field {' or '.join(fields)}, only {offered}")
    return [text for path, text in leaves if path in chosen]


def _rows(file: UserFile, fields: Names) -> Iterable[object]:
    with file.path.open("rb") as source:
        if source.read(4) == b"PAR1":
            return list(pq.read_table(source).to_pylist())
    text = text_of(file).read()
    if file.is_a(*TABLES):
        return _table_rows(text, {field.lower() for field in fields})
    is_json = file.is_a(".json", ".jsonl", ".ndjson") or _JSON_START.match(text)
    return _json_values(text) if is_json else _plain_texts(text)


def _table_rows(text: str, fields: set[str]) -> Iterator[object]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    rows = list(_cells(text, max("\t,;", key=lambda delimiter: _evenness(text, delimiter))))
    # A title may stand above the header. All rows are data, since MMLU has no header.
    naming = (row for row in rows[:_TRIAL_ROWS] if fields & {cell.strip().lower() for cell in row})
    header = max(naming, key=len, default=rows[0] if rows else [])
    for row in rows:
        yield [{name: cell} for name, cell in zip_longest(header, row, fillvalue="")]


def _cells(text: str, delimiter: str) -> Iterator[list[str]]:
    return (row for row in csv.reader(StringIO(text), delimiter=delimiter) if "".join(row).strip())


def _evenness(text: str, delimiter: str) -> float:
    """The share of the first rows that it cuts alike. Prose and code are full of the others."""
    widths = [len(row) for row in islice(_cells(text, delimiter), _TRIAL_ROWS)]
    return max((widths.count(width) / len(widths) for width in widths if width > 1), default=0)


def _json_values(text: str) -> Iterator[object]:
    """One value or many, on a line each or not."""
    decoder, at = json.JSONDecoder(strict=False), 0
    while value_start := _VALUE_START.search(text, at):
        value, at = decoder.raw_decode(text, value_start.start())
        yield value


def _plain_texts(text: str) -> set[str]:
    """A question may take one line, or be wrapped over a paragraph."""
    return {*text.split("\n"), *re.split(r"\n\s*\n", text)}


def _leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, f"{path}{name.strip().lower()}.")
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _leaves(inner, path)
