"""Documents, or a user's own samples, streamed from shards in a folder or in S3."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import ValidationError
from torch.utils.data import IterableDataset, get_worker_info

from crawlsift.algorithms.draws import seeds_of
from crawlsift.errors import CrawlsiftError
from crawlsift.exports.manifest import TOKENS
from crawlsift.exports.tokenizer import Tokenizer
from crawlsift.exports.tokenizer_files import load_tokenizer
from crawlsift.loading.lanes import Lanes, Lineup, Run, shuffled
from crawlsift.loading.loader import own_rank
from crawlsift.loading.plan import Loadable, Order, Plan, Share, ceiling, require_counts
from crawlsift.loading.readers import Sample
from crawlsift.loading.source import open_source
from crawlsift.loading.transforms import Transform, collated, emptied, transformed
from crawlsift.releases.release import TRAIN
from crawlsift.steps.augment import Augment, next_alike

_WINDOW_SAMPLES = 2048
_WINDOW_BYTES = 16 << 20


class Window(NamedTuple):
    samples: list[Sample]
    seeds: list[int]


class Stream(Loadable, IterableDataset[Sample]):
    """A parquet, webdataset or tfrecord export, or any WebDataset shards, a sample at a time.

    A sample is augmented, then transformed, then tokenized. Only `train` is ever augmented.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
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
        self.source, self.split = open_source(source, split), split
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

    def __len__(self) -> int:
        return sum(shard.samples for shard in self.source.shards)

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
        return StreamPlan(self, order, share, counts, len(self))

    def read(self, shard: int, start: int) -> Iterator[Sample]:
        return self.source.read(shard, start, self._read)

    def window_of(self, runs: Sequence[Run], cursor: "Cursor", seed: int) -> Window:
        """Read and augmented, in stored order."""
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
        """What makes the batch of each of a window's steps, which take `sizes` samples."""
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


class Cursor:
    """Keeps a shard open, since a lane's next window starts where its last one ended."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._open: dict[tuple[int, int], Iterator[Sample]] = {}

    def take(self, run: Run) -> list[Sample]:
        place = run.shard, run.samples.start
        samples = self._open.pop(place, None) or self._stream.read(*place)
        self._open.clear()
        taken = list(islice(samples, len(run.samples)))
        self._open[run.shard, run.samples.stop] = samples
        return taken


class _Lane:
    def __init__(self, stream: Stream) -> None:
        self.cursor = Cursor(stream)
        self.coming: dict[tuple[int, int], Callable[[], Iterable[Any]]] = {}
        """By epoch and step, what makes each batch that is left in the window."""


class StreamPlan(Plan):
    """A shard's weight is its part of the epoch, which is divided into `places`."""

    def __init__(
        self, stream: Stream, order: Order, share: Share, weights: list[int], places: int
    ) -> None:
        self._stream, self._order, self.share = stream, order, share
        self._weights, self._places = weights, places
        steps_a_window = ceiling(stream.window * share.steps * order.world_size, len(stream))
        self._lanes = Lanes(share, stream.lanes, steps_a_window)
        self.most_workers = self._lanes.count
        self._open: dict[int, _Lane] = {}

    def __len__(self) -> int:
        return len(self._stream)

    def tickets(self, first: int, workers: int) -> Iterator[range]:
        return self._lanes.tickets(first, workers)

    def batches(self, epoch: int, steps: range) -> Iterable[Any]:
        step = steps.start
        lane = self._open.setdefault(step % self._lanes.count, _Lane(self._stream))
        if (epoch, step) not in lane.coming:
            lane.coming.clear()
            window = self._lanes.window_of(step)
            sizes = [self.share.within(range(one, one + 1)) for one in window]
            samples = self._read(epoch, self._lanes.places(window), lane.cursor)
            batch = self._stream.deal(samples, sizes)
            for turn in range(window.index(step), len(window)):
                lane.coming[epoch, window[turn]] = partial(batch, turn)
        return lane.coming.pop((epoch, step))()

    def _read(self, epoch: int, places: range, cursor: Cursor) -> Window:
        stream, order = self._stream, self._order
        counts = [shard.samples for shard in stream.source.shards]
        seed = order.seed_for("shards", epoch) if order.shuffle else None
        runs = list(Lineup(counts, self._weights, self._places, seed).runs(places))
        # Validation is the same in every epoch, even with a random transform.
        noise = order.seed_for("noise", epoch if stream.split == TRAIN else 0)
        samples, seeds = window = stream.window_of(runs, cursor, int(noise))
        if not order.shuffle:
            return window
        turns = shuffled(len(samples), order.seed_for("window", epoch, places.start))
        return Window([samples[turn] for turn in turns], [seeds[turn] for turn in turns])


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
