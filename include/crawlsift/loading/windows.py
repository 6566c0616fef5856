"""How a rank goes through a stream: each lane reads a window, and deals it out to its steps."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from crawlsift.loading.lanes import Lanes, Lineup, Run, shuffled
from crawlsift.loading.plan import Loadable, Order, Plan, Share, ceiling
from crawlsift.loading.readers import Sample
from crawlsift.loading.source import Source
from crawlsift.releases.release import TRAIN


class Window(NamedTuple):
    samples: list[Sample]
    seeds: list[int]


class Windowed(Loadable):
    """What a plan needs of a stream."""

    source: Source
    window: int
    lanes: int

    def __len__(self) -> int:
        return sum(shard.samples for shard in self.source.shards)

    @abstractmethod
    def read(self, shard: int, start: int) -> Iterator[Sample]: ...

    @abstractmethod
    def window_of(self, runs: Sequence[Run], cursor: "Cursor", seed: int) -> Window:
        """Read and augmented, in stored order."""

    @abstractmethod
    def deal(self, window: Window, sizes: Sequence[int]) -> Callable[[int], Iterable[Any]]:
        """What makes the batch of each of a window's steps, which take `sizes` samples."""


class Cursor:
    """Keeps a shard open, since a lane's next window starts where its last one ended."""

    def __init__(self, stream: Windowed) -> None:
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
    def __init__(self, stream: Windowed) -> None:
        self.cursor = Cursor(stream)
        self.coming: dict[tuple[int, int], Callable[[], Iterable[Any]]] = {}
        """By epoch and step, what makes each batch that is left in the window."""


class WindowPlan(Plan):
    """A shard's weight is its part of the epoch, which is divided into `places`."""

    def __init__(
        self, stream: Windowed, order: Order, share: Share, weights: list[int], places: int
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
