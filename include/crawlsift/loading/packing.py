"""Streamed documents, tokenized on the fly and packed into rows of one length.

Nobody knows how many rows that makes until it is done, so ranks could not agree on a number of
full batches without dropping tokens or waiting for each other. Instead the steps are fixed first,
from an estimate, and the rows that a window turns out to hold are dealt evenly to its steps.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from crawlsift.exports.export import ExportOrAddress
from crawlsift.exports.manifest import TOKENS
from crawlsift.exports.tokenizer import Tokenizer
from crawlsift.loading.lanes import Run
from crawlsift.loading.plan import Order, Plan, Share, ceiling, require_counts
from crawlsift.loading.rows import Rows
from crawlsift.loading.stream import Stream
from crawlsift.loading.transforms import Transform
from crawlsift.loading.windows import Cursor, Window, WindowPlan
from crawlsift.releases.release import TRAIN
from crawlsift.steps.augment import Augment

_PROBED_SHARDS = 8
_PROBED_SAMPLES = 2048


class PackedStream(Stream):
    """Batches as `Blocks` gives them, whose size is `batch_size` rows on average."""

    def __init__(
        self,
        source: ExportOrAddress,
        length: int,
        *,
        split: str = TRAIN,
        tokenizer: str | os.PathLike[str] | Tokenizer | None = None,
        augment: Augment | Mapping[str, float] | None = None,
        transform: Transform | None = None,
        window: int | None = None,
        lanes: int = 12,
    ) -> None:
        require_counts(length=length)
        super().__init__(
            source,
            split=split,
            columns=[TOKENS],
            tokenizer=tokenizer,
            augment=augment,
            transform=transform,
            window=window,
            lanes=lanes,
        )
        self.length, self._facts = length, cast(Tokenizer, self.tokenizer).facts

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"length": self.length, "tokens": sum(self._expected_tokens)}

    def plan(self, order: Order, rank: int) -> Plan:
        tokens_a_step = self.length * order.batch_size * order.world_size
        places = ceiling(sum(self._expected_tokens), tokens_a_step) * order.world_size
        share = Share.of(places, 1, rank, order.world_size)
        return WindowPlan(self, order, share, self._expected_tokens, places)

    def deal(self, window: Window, sizes: Sequence[int]) -> Callable[[int], Iterable[Any]]:
        documents = [sample[TOKENS] for sample in self.finished(window)]
        size, end = sum(map(len, documents)), self._facts.end_of_text_id
        count = ceiling(size, self.length)
        # The first document follows an end of text, as the others do, so all tokens are targets.
        tokens = np.full(max(count, 1) * self.length + 1, end, self._facts.dtype)
        if documents:
            np.concatenate(documents, out=tokens[1 : size + 1], casting="unsafe")
        rows = np.lib.stride_tricks.sliding_window_view(tokens, self.length + 1)[:: self.length]
        real = np.minimum(size - np.arange(count) * self.length, self.length)

        def batch(turn: int) -> Rows:
            start, stop = (ceiling(at * count, len(sizes)) for at in (turn, turn + 1))
            return Rows(rows[start:stop].copy(), real[start:stop], [0, stop - start], end)

        return batch

    @cached_property
    def _expected_tokens(self) -> list[int]:
        """In each shard, and the same on every rank. An error only changes batch sizes."""
        shards = self.source.shards
        if self.uses_stored_tokens:
            return [shard.tokens for shard in shards]
        probed = range(0, len(shards), ceiling(len(shards), _PROBED_SHARDS))
        tokens = 0
        for number in probed:
            samples = range(min(shards[number].samples, _PROBED_SAMPLES // len(probed)))
            window = self.window_of([Run(number, samples)], Cursor(self), 0)
            found = sum(len(sample[TOKENS]) for sample in self.finished(window))
            tokens += found * shards[number].samples // len(samples)
        # The others are in proportion to the export's own tokens, or else to their bytes.
        measures = [shard.tokens or shard.size for shard in shards]
        measured = sum(measures[number] for number in probed)
        return [ceiling(measure * tokens, measured) for measure in measures]
