"""How documents are portioned between tasks.

A segment is a file of documents and the ledger file of the pages rejected beside them: a WARC's
worth, or less. A block is a stretch of segments, whose documents are numbered across the run.
"""

from collections.abc import Iterator
from itertools import accumulate

from crawlsift.stages.run import Manifest, Output, Run
from crawlsift.storage.files import Stored

SEGMENT_ROWS = 50_000
SEGMENT_BYTES = 256 << 20

# Small runs get smaller blocks, so that several workers have something to do.
_BLOCKS_WANTED = 16
_FEWEST_BLOCK_ROWS = 4_000
_MOST_BLOCK_ROWS = 200_000
_MOST_BLOCK_BYTES = 1 << 30


class Segment(Stored):
    documents: Output
    ledger: Output


class Block(Stored):
    first: int
    """The number of its first document."""
    documents: list[Output]
    ledgers: list[Output]

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.documents)


def segments(manifest: Manifest) -> Iterator[Segment]:
    for documents, ledger in zip(
        manifest.files("documents"), manifest.files("ledger"), strict=True
    ):
        yield Segment(documents=documents, ledger=ledger)


def blocks(run: Run) -> list[Block]:
    """The documents as the last stage to have rewritten them left them."""
    manifests = (run.manifest(stage) for stage in ("select", "filter", "extract"))
    manifest = next((each for each in manifests if each.parts), Manifest(parts=[]))
    wanted = sum(file.rows for file in manifest.files("documents")) // _BLOCKS_WANTED
    most_rows = min(max(wanted, _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
    groups: list[list[Segment]] = []
    rows = size = 0
    for segment in segments(manifest):
        more = segment.documents.raw_size + segment.ledger.size
        if not groups or rows >= most_rows or size + more > _MOST_BLOCK_BYTES:
            groups.append([])
            rows = size = 0
        groups[-1].append(segment)
        rows += segment.documents.rows
        size += more
    firsts = accumulate((sum(s.documents.rows for s in group) for group in groups), initial=0)
    return [
        Block(
            first=first,
            documents=[segment.documents for segment in group],
            ledgers=[segment.ledger for segment in group],
        )
        for first, group in zip(firsts, groups, strict=False)
    ]
