"""Every batch is a function of the settings, the epoch, the rank and the step, and of nothing else.

So workers hold nothing that matters, their number changes nothing, ranks need not talk to agree on
the number of steps, and a saved state is two numbers.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from torch.utils.data import Dataset

from crawlsift.algorithms.draws import seeds_of
from crawlsift.errors import CrawlsiftError


class Order(NamedTuple):
    """What decides an epoch's batches, besides the data and the rank."""

    batch_size: int
    shuffle: bool
    seed: int
    world_size: int

    def seed_for(self, *purpose: object) -> np.uint64:
        return np.uint64(seeds_of([" ".join(map(str, purpose))], self.seed)[0])


class Ticket(NamedTuple):
    """What a worker is asked for."""

    epoch: int
    steps: range


@dataclass(frozen=True)
class Share:
    """One rank's run of an epoch's samples, and how many of them each step takes."""

    first: int
    samples: int
    steps: int
    """The same for every rank."""
    batch_size: int

    @classmethod
    def of(cls, samples: int, batch_size: int, rank: int, world_size: int) -> "Share":
        each, extra = divmod(samples, world_size)
        steps = ceiling(samples, batch_size * world_size)
        return cls(rank * each + min(rank, extra), each + (rank < extra), steps, batch_size)

    def before(self, step: int) -> int:
        """Batches are full, but for the last two: a sample is kept back for the very last."""
        taken = min(step * self.batch_size, self.samples - (self.steps - step))
        return min(max(taken, step), self.samples)

    def within(self, steps: range) -> int:
        last = [step for step in (self.steps - 2, self.steps - 1) if step in steps]
        in_last = sum(self.before(step + 1) - self.before(step) for step in last)
        return (len(steps) - len(last)) * self.batch_size + in_last


class Plan(Dataset[Iterable[Any]], ABC):
    """A dataset as one rank goes through it."""

    share: Share
    most_workers: int
    """Any more would have nothing to do."""

    @abstractmethod
    def __len__(self) -> int:
        """The samples of all ranks."""

    @abstractmethod
    def tickets(self, first: int, workers: int) -> Iterator[range]:
        """The steps from `first` on, in order, in runs that go to each worker in turn."""

    @abstractmethod
    def batches(self, epoch: int, steps: range) -> Iterable[Any]: ...

    def __getitem__(self, ticket: Ticket) -> Iterable[Any]:
        return self.batches(*ticket) if ticket.steps else ()


class Loadable(ABC):
    split: str

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """What a saved state must agree with, by the names that a refusal shows."""

    @abstractmethod
    def plan(self, order: Order, rank: int) -> Plan: ...


def ceiling(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def require_counts(least: int = 1, /, **counts: object) -> None:
    """None stands for a default."""
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int) and count >= least):
            raise CrawlsiftError(f"{name} must be a whole number, {least} or more, not {count!r}.")
