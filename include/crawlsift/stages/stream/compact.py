"""Compact: neighbouring small blocks of a draft become one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Self

from crawlsift.stages.draft import Draft, numbered
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.storage.tables import TableWriter, read_batches

# Less than a run's blocks: inspect holds some fifty hashes for each of a stream's documents.
_MOST_ROWS = 100_000
_MOST_BYTES = 192 << 20


class Compact(Stage):
    name = "compact"

    files: list[Output]
    """Those of one name are joined."""

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        groups: list[list[Output]] = []
        for block in Draft.of(run).blocks:
            if not groups or not _fit(groups[-1] + block):
                groups.append([])
            groups[-1] += numbered(block, len(groups) - 1)
        return (cls(files=files) for files in groups)

    @classmethod
    def conclude(cls, run: Run) -> Run:
        blocks = [part.files for part in run.manifest(cls.name).parts]
        return Draft.of(run).model_copy(update={"blocks": blocks}).in_place(run)

    def work(self, space: Workspace) -> None:
        named = defaultdict(list)
        for file in self.files:
            named[file.name].append(file)
        for name, files in sorted(named.items()):
            # A file without rows has no batch to take the columns from.
            if len(full := [file for file in files if file.rows] or files[:1]) == 1:
                space.adopt(full[0])
                continue
            first = next(batches := read_batches(space.store, full))
            table = TableWriter.of(first, lasting=True)
            for batch in batches:
                table.write(batch)
            space.save_table(full[0].kind, name.removesuffix(".parquet"), table)


def _fit(files: list[Output]) -> bool:
    rows = sum(file.rows for file in files if file.kind != "index")
    return rows <= _MOST_ROWS and sum(file.size for file in files) <= _MOST_BYTES
