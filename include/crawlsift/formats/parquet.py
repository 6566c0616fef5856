"""Rows in Parquet."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawlsift.errors import CrawlsiftError
from crawlsift.formats.conversations import TURNS
from crawlsift.formats.records import Record
from crawlsift.formats.rows import known_columns, no_text_column, row_record

_BATCH_ROWS = 64
# A string that is not UTF-8, a date past the year 9999, or an unknown time zone.
_UNREADABLE = (ValueError, OverflowError, KeyError)


def read_parquet(path: Path, max_page_bytes: int) -> Iterator[Record]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            known = known_columns(*file.schema_arrow.names)
            turns = [f.name for f in file.schema_arrow if f.name in TURNS and f.type.num_fields]
            if "text" not in known and not turns:
                raise no_text_column(file.schema_arrow.names)
            offsets, columns = count(), [*known.values(), *turns]
            for batch in file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
                for values in zip(*map(_values, batch.columns), strict=True):
                    row = dict(zip(batch.column_names, values, strict=True))
                    yield row_record(row, next(offsets), max_page_bytes)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno:  # The disk's fault, and not the file's.
            raise
        raise CrawlsiftError(f"it is a damaged or cut-off Parquet file ({error})") from error


def _values(column: pa.Array) -> list[Any]:
    """Parquet's writers do not all check their values, so a bad one must not stop the rest."""
    with suppress(*_UNREADABLE):
        return list(column.to_pylist())
    return list(map(_value, column))


def _value(scalar: pa.Scalar) -> object:
    try:
        return scalar.as_py()
    except _UNREADABLE as error:
        return error.object if isinstance(error, UnicodeDecodeError) else None
