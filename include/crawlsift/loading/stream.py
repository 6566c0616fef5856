"""Documents, or a user's own samples, streamed from shards in a folder or in S3."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import ValidationError
from torch.utils.data import IterableDataset, get_worker_info

from crawlsift.algorithms.draws import seeds_of
from crawlsift.errors import CrawlsiftError
from crawlsift.exports.export import ExportOrAddress, address_of
from crawlsift.exports.manifest import TOKENS
from crawlsift.exports.tokenizer import Tokenizer
from crawlsift.exports.tokenizer_files import load_tokenizer
from crawlsift.loading.lanes import Run
from crawlsift.loading.loader import own_rank
from crawlsift.loading.plan import Order, Plan, Share, ceiling, require_counts
from crawlsift.loading.readers import Sample
from crawlsift.loading.source import open_source
from crawlsift.loading.transforms import Transform, collated, emptied, transformed
from crawlsift.loading.windows import Cursor, Window, Windowed, WindowPlan
from crawlsift.releases.release import TRAIN
from crawlsift.steps.augment import Augment, next_alike

_WINDOW_SAMPLES = 2048
_WINDOW_BYTES = 16 << 20


class Stream(Windowed, IterableDataset[Sample]):
    """A parquet, webdataset or tfrecord export, or any WebDataset shards, a sample at a time.

    A sample is augmented, then transformed, then tokenized. Only `train` is ever augmented.
    """

    def __init__(
        self,
        source: ExportOrAddress,
        *,
        split: str = TRAIN,
        columns: Sequence[str] | None = None,
        tokenizer: str | os.PathLike[str] | Tokenizer | None = None,
        max_length: int | None = None,
        augment: Augment | Mapping[str, float] | None = None,
        transform: Transform | None = None,
        collate: Callable[[list[Sample]], Any] | None = None,
        window: int | None = None,
        lanes: int = 12,
    ) -> None:
        require_counts(max_length=max_length, window=window, lanes=lanes)
        self.source, self.split = open_source(address_of(source), split), split
        self.max_length, self.lanes = max_length, lanes
        self.window = window or self._usual_window()
        self._transform, self._collate = _checked(transform), collate
        asked = _settings_of(augment)
        self.augment = asked if split == TRAIN else Augment()

        self._names = list(next(self.source.read(0, 0, None)))
        self._columns = [columns] if isinstance(columns, str) else columns and list(columns)
        self._require(self._columns or ())
        self.tokenizer = _loaded(tokenizer) if tokenizer else None
        if self._columns is None or TOKENS in self._columns:
            self.tokenizer = self.tokenizer or self.source.tokenizer
        if not self.tokenizer and (max_length or TOKENS in (self._columns or ())):
            raise CrawlsiftError(
                "These samples have no tokens. Give the stream a tokenizer, such as "
                "tokenizer='openai-community/gpt2'."
            )
        self.uses_stored_tokens = self._same_tokenizer() and not (transform or self.augment.enabled)
        self._tokenizes = bool(self.tokenizer) and not self.uses_stored_tokens
        self._read = self._columns_to_read()

    def __iter__(self) -> Iterator[Sample]:
        """Every sample in its stored order, for a look at them. Training takes `data_loader`."""
        if get_worker_info() or own_rank()[1] > 1:
            raise CrawlsiftError(
                "Every worker and rank would read the same samples. Use "
                "crawlsift.loading.data_loader, which shares them out."
            )
        cursor = Cursor(self)
        for number, shard in enumerate(self.source.shards):
            for start in range(0, shard.samples, self.window):
                run = Run(number, range(shard.samples)[start : start + self.window])
                for sample, seed in zip(*self.window_of([run], cursor, 0), strict=True):
                    yield from self.finished(Window([sample], [seed]))

    def identity(self) -> dict[str, Any]:
        facts = self.tokenizer and self.tokenizer.facts
        return {
            "data": self.source.digest,
            "split": self.split,
            "tokenizer": facts and f"{facts.sha256[:24]} {facts.end_of_text_id}",
            "max_length": self.max_length,
            "augment": self.augment.model_dump(),
            "window": self.window,
            "lanes": self.lanes,
        }

    def plan(self, order: Order, rank: int) -> Plan:
        share = Share.of(len(self), order.batch_size, rank, order.world_size)
        counts = [shard.samples for shard in self.source.shards]
        return WindowPlan(self, order, share, counts, len(self))

    def read(self, shard: int, start: int) -> Iterator[Sample]:
        return self.source.read(shard, start, self._read)

    def window_of(self, runs: Sequence[Run], cursor: Cursor, seed: int) -> Window:
        samples = [sample for run in runs for sample in cursor.take(run)]
        seeds = seeds_of((f"{run.shard} {at}" for run in runs for at in run.samples), seed)
        if self.augment.enabled:
            languages = pa.array([sample.get("language") for sample in samples], pa.string())
            texts = self.augment(
                pa.array(_texts(samples), pa.string()), seeds, next_alike(languages)
            )
            for sample, text in zip(samples, texts.to_pylist(), strict=True):
                sample["text"] = text
        return Window(samples, seeds.tolist())

    def finished(self, window: Window) -> list[Sample]:
        """Transformed and tokenized."""
        samples = transformed(*window, self._transform)
        if self.tokenizer and self._tokenizes:
            ids, lengths = self.tokenizer.encode(_texts(samples))
            for sample, stop, length in zip(samples, lengths.cumsum(), lengths, strict=True):
                sample[TOKENS] = ids[stop - length : stop]
        unwanted = (self._read or set()) - {*(self._columns or self._read or ()), TOKENS}
        for sample in samples:
            if self.tokenizer:
                sample[TOKENS] = sample[TOKENS][: self.max_length].astype(np.int64, copy=False)
            for name in unwanted:
                sample.pop(name, None)
        return samples

    def deal(self, window: Window, sizes: Sequence[int]) -> Callable[[int], Iterable[Any]]:
        bounds = np.cumsum([0, *sizes]).tolist()

        def batch(turn: int) -> list[Any]:
            part = slice(bounds[turn], bounds[turn + 1])
            if not sizes[turn]:
                # A rank with nothing left must still take the step that the others wait for.
                return [emptied(self._batch(self.window_of([Run(0, range(1))], Cursor(self), 0)))]
            return [self._batch(Window(window.samples[part], window.seeds[part]))]

        return batch

    def _batch(self, window: Window) -> Any:
        samples = self.finished(window)
        if self._collate:
            return self._collate(samples)
        return collated(samples, self.tokenizer.facts.end_of_text_id if self.tokenizer else None)

    def _usual_window(self) -> int:
        stored = sum(shard.size for shard in self.source.shards)
        return min(ceiling(_WINDOW_BYTES * len(self), stored), _WINDOW_SAMPLES)

    def _same_tokenizer(self) -> bool:
        ours, theirs = self.tokenizer, self.source.tokenizer
        if not (ours and theirs):
            return False
        return (ours.definition, ours.end_of_text) == (theirs.definition, theirs.end_of_text)

    def _columns_to_read(self) -> set[str] | None:
        changes_text = self._tokenizes or self.augment.enabled
        if changes_text and (self.augment.enabled or not self._transform):
            self._require(["text"])
        if self._columns is None and not (self._tokenizes and self.source.tokenizer):
            return None
        wanted = {*(self._names if self._columns is None else self._columns)} - {TOKENS}
        if changes_text:
            wanted.add("text")
        if self.augment.splice_documents:
            wanted.add("language")
        return wanted | {TOKENS} if self.uses_stored_tokens else wanted

    def _require(self, columns: Iterable[str]) -> None:
        if unknown := [name for name in columns if name not in (*self._names, TOKENS)]:
            raise CrawlsiftError(
                f"The samples at {self.source.address} have no '{unknown[0]}'. They have: "
                f"{', '.join(self._names)}."
            )


def _texts(samples: Iterable[Sample]) -> list[str]:
    return [sample.get("text") or "" for sample in samples]


def _loaded(tokenizer: object) -> Tokenizer:
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    if isinstance(tokenizer, str | os.PathLike):
        return load_tokenizer(tokenizer)
    raise CrawlsiftError("Give the tokenizer by its name on the Hub, or its file or folder.")


def _checked(transform: Transform | None) -> Transform | None:
    if transform is not None and (not callable(transform) or isinstance(transform, Augment)):
        raise CrawlsiftError(
            "A transform is a function of a sample, or an albumentations.Compose. Noise for text "
            "goes in `augment`."
        )
    return transform


def _settings_of(augment: object) -> Augment:
    try:
        return Augment.model_validate(augment or {})
    except ValidationError:
        raise CrawlsiftError(
            f"augment takes chances from 0 to 1 for {', '.join(Augment.model_fields)}. "
            "A function or an albumentations pipeline goes in `transform`."
        ) from None
