"""A draft: the files of a release to be, and how they were made."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Self

from crawlsift.releases.manifest import Input, Origin, Position
from crawlsift.releases.profile import Sample, added_up, few_of_each
from crawlsift.releases.release import Release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.run import Output, Run
from crawlsift.storage.files import File, Stored

KINDS = ("data", "ledger", "index")


class Advance(Stored):
    """A stream's progress by one batch."""

    source: str
    keep_minutes: float
    start: Position | None
    """None for its first."""
    end: Position


class Draft(Origin):
    blocks: list[list[Output]]
    """Each block has files of these KINDS, named KIND/…/part-NNNNN.parquet; one is its ledger."""
    samples: tuple[Sample, ...] = ()
    """Rejected pages with an excerpt, which the ledger does not keep."""
    honoured: Takedowns = Takedowns()
    """What its files are known to be free of."""
    amends: File | None = None
    """The manifest of the version that it replaces, if it is only that version less some pages."""
    advance: Advance | None = None
    """If it is a stream's next piece."""
    replaces: tuple[str, ...] = ()
    """The folders of a stream's pieces, if it is one in their place."""

    @property
    def is_piece(self) -> bool:
        return bool(self.advance or self.replaces)

    @classmethod
    def of(cls, run: Run) -> Self:
        return run.load("draft", cls)

    @classmethod
    def amending(cls, release: Release, pieces: Sequence[Release]) -> Self:
        """Some of a release's pieces as one, in their place."""
        origin, blocks = pieces[-1].manifest.origin(), list(chain(*map(blocks_of, pieces)))
        if len(pieces) > 1:
            manifests = [piece.manifest for piece in pieces]
            earlier = {folder for each in manifests for folder in each.deduplicated_against}
            origin |= {
                "stages": added_up([each.stages for each in manifests]),
                "inputs": joined(chain.from_iterable(each.inputs for each in manifests)),
                "deduplicated_against": sorted(earlier),
            }
            blocks = [numbered(files, number) for number, files in enumerate(blocks)]
        samples = chain.from_iterable(piece.profile.figures.samples for piece in pieces)
        return cls(
            **origin,
            blocks=blocks,
            samples=tuple(few_of_each(sample for sample in samples if sample.excerpt)),
            amends=release.version.manifest,
            replaces=tuple(piece.version.folder for piece in pieces if release.version.is_stream),
        )

    def tables(self) -> list[list[Output]]:
        """Each block's files that the lookup leads to."""
        kinds = KINDS if self.is_piece else ("data", "ledger")
        return [[file for file in block if file.kind in kinds] for block in self.blocks]

    def in_place(self, run: Run) -> Run:
        return run.having("draft", self)


def blocks_of(release: Release) -> list[list[Output]]:
    return [block for piece in release.pieces for block in in_blocks(_outputs(piece))]


def numbered(block: Iterable[Output], number: int) -> list[Output]:
    """A block's files, under the names that they have as another block."""
    return [
        file.model_copy(update={"name": f"{file.name.rpartition('/')[0]}/part-{number:05}.parquet"})
        for file in block
    ]


def joined(inputs: Iterable[Input]) -> list[Input]:
    """One for each address."""
    pages, cut_off = Counter[str](), set()
    for each in inputs:
        pages[each.address] += each.pages
        cut_off |= {each.address} if each.cut_off else set()
    return [Input(address=key, pages=count, cut_off=key in cut_off) for key, count in pages.items()]


def in_blocks(files: Iterable[Output]) -> list[list[Output]]:
    return [list(own) for _, own in groupby(sorted(files, key=_block), _block)]


def _outputs(piece: Release) -> Iterator[Output]:
    skip = len(piece.version.folder) + 1
    for kind in KINDS:
        for file in piece.files(kind):
            yield Output(kind=kind, name=file.key[skip:], **file.model_dump())


def _block(file: Output) -> str:
    return file.name.rpartition("/")[2]
