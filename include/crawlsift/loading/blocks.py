"""Fixed-length blocks of a `tokens` or `megatron` export, memory-mapped."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import Dataset

from crawlsift.algorithms.permutation import permuted
from crawlsift.errors import CrawlsiftError
from crawlsift.exports.export import ExportOrAddress, open_export
from crawlsift.loading.plan import Loadable, Order, Plan, Share, ceiling, require_counts
from crawlsift.loading.rows import Rows
from crawlsift.releases.release import TRAIN
from crawlsift.storage.failures import attempt
from crawlsift.storage.files import DamagedFileError, File, short_digest
from crawlsift.storage.sources import kept_copy
from crawlsift.storage.store import Store

# Each map holds a file descriptor, of which macOS allows 256, and page tables.
_MOST_MAPS = 128
# A worker's answer costs as much to send as a hundred blocks do to read.
_TOKENS_A_TICKET = 1 << 19


class Blocks(Loadable, Dataset[dict[str, torch.Tensor]]):
    """A split's tokens, end to end across documents and shards, cut every `length`.

    A block is `input_ids`, and `targets`, which are one token ahead. The last block is padded.
    """

    def __init__(self, export: ExportOrAddress, length: int, *, split: str = TRAIN) -> None:
        require_counts(length=length)
        opened = open_export(export)
        facts, file_format = opened.manifest.tokenizer, opened.manifest.file_format
        if not facts or file_format not in ("tokens", "megatron"):
            raise CrawlsiftError(
                f"Blocks reads tokens and megatron exports, and {opened.location} is "
                f"{file_format}. Export with `--format tokens`, or use PackedStream."
            )
        shards = opened.shards(split)
        self.length, self.split, self.tokenizer = length, split, opened.tokenizer()
        self._facts = facts
        self._bounds = np.cumsum([0, *(shard.tokens for shard in shards)])
        if self._bounds[-1] < 2:
            raise CrawlsiftError(f"The {split} split of {opened.location} is empty.")
        self._paths = [_on_disk(opened.store, shard.files[0]) for shard in shards]
        self._digest = short_digest("".join(shard.files[0].sha256 for shard in shards).encode())
        self._maps: dict[int, NDArray[Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Pickling a map would copy its file."""
        return vars(self) | {"_maps": {}}

    def __len__(self) -> int:
        return ceiling(int(self._bounds[-1]) - 1, self.length)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        [batch] = self.read(np.array([range(len(self))[index]]), [0, 1])
        return {name: rows[0] for name, rows in batch.items()}

    def identity(self) -> dict[str, Any]:
        return {"data": self._digest, "length": self.length}

    def plan(self, order: Order, rank: int) -> Plan:
        return _BlockPlan(self, order, rank)

    def read(self, numbers: NDArray[np.int64], bounds: list[int]) -> Rows:
        """The blocks with these numbers, as batches that start at `bounds`."""
        width, starts = self.length + 1, numbers * self.length
        shards = np.searchsorted(self._bounds, starts, "right") - 1
        tokens = np.empty((len(numbers), width), self._facts.dtype)
        places = zip(shards.tolist(), (starts - self._bounds[shards]).tolist(), strict=True)
        for row, (shard, start) in enumerate(places):
            block = self._mapped(shard)[start : start + width]
            while len(block) < width and (shard := shard + 1) < len(self._paths):
                block = np.concatenate([block, self._mapped(shard)[: width - len(block)]])
            tokens[row, : len(block)] = block
        sizes = np.minimum(self._bounds[-1] - 1 - starts, self.length)
        return Rows(tokens, sizes, bounds, self._facts.end_of_text_id)

    def _mapped(self, shard: int) -> NDArray[Any]:
        if shard not in self._maps:
            if len(self._maps) == _MOST_MAPS:
                del self._maps[next(iter(self._maps))]
            with attempt(f"read {self._paths[shard]}"), self._paths[shard].open("rb") as file:
                pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            # Reading ahead would fetch a hundred times the block from a cold disk.
            pages.madvise(mmap.MADV_RANDOM)
            self._maps[shard] = np.frombuffer(pages, self._facts.dtype)
        return self._maps[shard]


class _BlockPlan(Plan):
    def __init__(self, blocks: Blocks, order: Order, rank: int) -> None:
        self._blocks, self._order = blocks, order
        self.share = Share.of(len(blocks), order.batch_size, rank, order.world_size)
        self._steps_a_ticket = ceiling(_TOKENS_A_TICKET, order.batch_size * blocks.length)
        self.most_workers = ceiling(self.share.steps, self._steps_a_ticket)

    def __len__(self) -> int:
        return len(self._blocks)

    def tickets(self, first: int, workers: int) -> Iterator[range]:
        for step in range(first, self.share.steps, self._steps_a_ticket):
            yield range(step, min(step + self._steps_a_ticket, self.share.steps))

    def batches(self, epoch: int, steps: range) -> Rows:
        cuts = [self.share.first + self.share.before(step) for step in (*steps, steps.stop)]
        if self._order.shuffle:
            numbers = permuted(cuts[0], cuts[-1], len(self), self._order.seed_for(epoch))
        else:
            numbers = np.arange(cuts[0], cuts[-1])
        return self._blocks.read(numbers, [cut - cuts[0] for cut in cuts])


def _on_disk(store: Store, file: File) -> Path:
    path = kept_copy(store.locate(file.key), file.sha256)
    if not path.is_file():
        raise DamagedFileError(store, file.key, None)
    if path.stat().st_size != file.size:
        raise DamagedFileError(store, file.key, b"")
    return path
