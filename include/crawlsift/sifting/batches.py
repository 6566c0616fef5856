"""The kinds of batch that `sift` takes. Each is changed in a copy, and no more than is asked."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from crawlsift.errors import CrawlsiftError


@dataclass
class Batch(ABC):
    rows: Any
    names: list[Any]

    @abstractmethod
    def values(self, name: str) -> list[Any]:
        """None where there is none."""

    @abstractmethod
    def amend(self, name: str, values: Mapping[int, object]) -> None:
        """Change a column in these rows."""

    @abstractmethod
    def put(self, name: str, values: pa.ChunkedArray) -> None:
        """Replace a column, or add it."""

    @abstractmethod
    def drop(self, name: str) -> None: ...

    def _amended(self, name: str, values: Mapping[int, object]) -> list[Any]:
        return [values.get(row, old) for row, old in enumerate(self.values(name))]


class _Arrow(Batch):
    def values(self, name: str) -> list[Any]:
        return list(self.rows[name].to_pylist())

    def amend(self, name: str, values: Mapping[int, object]) -> None:
        field = self.rows.schema.field(name)
        amended = pa.array(self._amended(name, values), field.type)
        self.rows = self.rows.set_column(self.rows.schema.get_field_index(name), field, amended)

    def put(self, name: str, values: pa.ChunkedArray) -> None:
        place = self.rows.schema.get_field_index(name)
        if place >= 0 and self.rows[name].type in (pa.large_string(), pa.string_view()):
            values = values.cast(self.rows[name].type)
        column = values if isinstance(self.rows, pa.Table) else values.combine_chunks()
        if place >= 0:
            self.rows = self.rows.set_column(place, name, column)
        else:
            self.rows = self.rows.append_column(name, column)

    def drop(self, name: str) -> None:
        self.rows = self.rows.drop_columns(name)


class _Frame(Batch):
    def values(self, name: str) -> list[Any]:
        return list(self.rows[name].to_numpy(object, copy=True, na_value=None))

    def amend(self, name: str, values: Mapping[int, object]) -> None:
        self.rows[name] = self._amended(name, values)

    def put(self, name: str, values: pa.ChunkedArray) -> None:
        self.rows[name] = values.to_pandas().set_axis(self.rows.index)

    def drop(self, name: str) -> None:
        del self.rows[name]


class _Dicts(Batch):
    def values(self, name: str) -> list[Any]:
        return [row.get(name) for row in self.rows]

    def amend(self, name: str, values: Mapping[int, object]) -> None:
        for row, value in values.items():
            self.rows[row][name] = value

    def put(self, name: str, values: pa.ChunkedArray) -> None:
        for row, value in zip(self.rows, values.to_pylist(), strict=True):
            row[name] = value

    def drop(self, name: str) -> None:
        for row in self.rows:
            row.pop(name, None)


def batch_of(rows: Any) -> Batch:
    # Whoever has a frame has imported pandas, and nobody else need wait for it.
    pandas = sys.modules.get("pandas")
    if isinstance(rows, pa.Array | pa.ChunkedArray):
        rows = pa.table({"text": rows})
    elif pandas and isinstance(rows, pandas.Series):
        rows = rows.to_frame("text")
    if isinstance(rows, pa.RecordBatch | pa.Table):
        return _Arrow(rows, rows.column_names)
    if pandas and isinstance(rows, pandas.DataFrame):
        return _Frame(rows.copy(), list(rows.columns))
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise _unknown(f"one {type(rows).__name__}")
    dicts = list(map(_as_dict, rows))
    names = dict.fromkeys(name for row in dicts for name in row)
    return _Dicts(dicts, list(names) or ["text"])


def _as_dict(row: object) -> dict[Any, Any]:
    if isinstance(row, Mapping):
        return dict(row)
    if row is None or isinstance(row, str | bytes):
        return {"text": row}
    raise _unknown(f"a series of {type(row).__name__}")


def _unknown(given: str) -> CrawlsiftError:
    return CrawlsiftError(
        "sift takes one Arrow batch or table, one pandas frame, or a list of dicts or strings, "
        f"and not {given}."
    )
