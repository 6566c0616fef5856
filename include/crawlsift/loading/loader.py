"""The DataLoader, which counts the steps that training has really taken."""

import os
import warnings
from collections.abc import Iterator, Mapping
from multiprocessing.context import BaseContext
from typing import Any

import torch
from loky import cpu_count
from torch import distributed
from torch.utils.data import DataLoader, Sampler

from crawlsift.errors import CrawlsiftError
from crawlsift.loading.plan import Loadable, Order, Plan, Ticket, require_counts
from crawlsift.releases.release import TRAIN
from crawlsift.storage.versioned import refuse_newer

FORMAT = 1
"""Of a saved state. Raise it with any change to the order of samples."""
_USUAL_WORKERS = 4
_PREFETCH = 4


class _Tickets(Sampler[Ticket]):
    """Runs in the main process, so persistent workers learn of each epoch from their tickets."""

    def __init__(self, plan: Plan, workers: int) -> None:
        self._plan, self._workers = plan, max(workers, 1)
        self.epoch = self.first = 0
        self.taken = 0
        """By the latest pass, since the epoch was last set."""

    def set_epoch(self, epoch: int) -> None:
        if epoch != self.epoch:
            self.epoch, self.first = int(epoch), 0
        self.taken = 0

    def __iter__(self) -> Iterator[Ticket]:
        epoch = self.epoch
        return (Ticket(epoch, steps) for steps in self._plan.tickets(self.first, self._workers))


class Loader(DataLoader[Any]):
    """Made by `data_loader`. Each complete pass over it is an epoch, and moves it to the next."""

    def __init__(self, plan: Plan, settings: dict[str, Any], workers: int, **options: Any) -> None:
        self._steps, self._settings = plan.share.steps, settings
        self._tickets = _Tickets(plan, workers)
        self._reached = (0, 0)
        super().__init__(
            plan,
            batch_size=None,
            sampler=self._tickets,
            collate_fn=_unchanged,
            num_workers=workers,
            # Otherwise each pass would draw from the generator that the model's dropout uses.
            generator=torch.Generator(),
            **options,
        )

    def __len__(self) -> int:
        """The steps in an epoch, on every rank."""
        return self._steps

    @property
    def epoch(self) -> int:
        return self._tickets.epoch

    @property
    def step(self) -> int:
        """How many of this epoch's batches have been handed out."""
        epoch, step = self._reached
        return step if epoch == self.epoch else 0

    def set_epoch(self, epoch: int) -> None:
        """Needed only after a loop that stops early. A loaded state keeps its place in its own."""
        self._tickets.set_epoch(epoch)

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        self._settle_last_pass()
        epoch, step = self._reached = self.epoch, self._tickets.first
        for batches in super().__iter__():
            for batch in batches:
                reached = self._reached = epoch, (step := step + 1)
                self._tickets.taken += 1
                yield batch
                # Passes share persistent workers, so this one would go on with another's batches.
                if self._reached is not reached or self.epoch != epoch:
                    raise CrawlsiftError(
                        "The loader was restarted in the middle of this loop. Start a new loop, or "
                        "make a second loader."
                    )
        self.set_epoch(epoch + 1)

    def _settle_last_pass(self) -> None:
        """A loop that counts its steps takes the last batch, and never comes back to end the epoch.

        Any other starts again. Were it to go on, one rank's look at a batch would cost it a step.
        """
        if self._tickets.taken and self.step == len(self):
            self.set_epoch(self.epoch + 1)
        elif self._tickets.taken > 1 and self._settings["shuffle"]:
            warnings.warn(
                f"The last loop stopped early, so this one repeats its batches of epoch "
                f"{self.epoch}. For others, keep one iterator or call `set_epoch`.",
                stacklevel=3,
            )
        self._tickets.taken = 0

    def state_dict(self) -> dict[str, Any]:
        """Plain values, and the same on every rank that has taken the same number of steps."""
        return {"format": FORMAT, "epoch": self.epoch, "step": self.step, **self._settings}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next pass starts with the batch after the last one that was handed out."""
        if not isinstance(state, Mapping) or None in map(state.get, ("format", "epoch", "step")):
            raise CrawlsiftError("This is not a loader's state. Pass what `state_dict()` returned.")
        epoch, step = state["epoch"], state["step"]
        require_counts(0, format=state["format"], epoch=epoch, step=step)
        refuse_newer(state["format"], FORMAT, "The loader's state")
        differences = [
            f"{name} was {state.get(name)!r} and is now {value!r}"
            for name, value in {"format": FORMAT, **self._settings}.items()
            if state.get(name) != value
        ]
        if differences:
            raise CrawlsiftError(
                f"The state is of other data or settings: {'; '.join(differences)}. Restore them, "
                "or leave the state out and start a new epoch with `set_epoch`."
            )
        if step > len(self):
            raise CrawlsiftError(f"The state is at step {step}, but an epoch has {len(self)}.")
        self.set_epoch(epoch)
        self._tickets.first, self._reached = step, (epoch, step)


def data_loader(
    dataset: Loadable,
    batch_size: int,
    *,
    shuffle: bool | None = None,
    seed: int = 0,
    workers: int | None = None,
    rank: int | None = None,
    world_size: int | None = None,
    pin_memory: bool | None = None,
    multiprocessing_context: str | BaseContext | None = None,
) -> Loader:
    """This rank's batches. Give every rank the same arguments, the seed included.

    By default only the training split is shuffled, the ranks are those of `torch.distributed`, and
    memory is pinned if there is a GPU.
    """
    if not isinstance(dataset, Loadable):
        raise CrawlsiftError(
            f"data_loader takes Blocks, a Stream or a PackedStream, not {type(dataset).__name__}."
        )
    require_counts(batch_size=batch_size, world_size=world_size)
    require_counts(0, workers=workers, rank=rank, seed=seed)
    if rank is None and world_size is None:
        rank, world_size = own_rank()
    if rank is None or world_size is None or rank >= world_size:
        raise CrawlsiftError("Give both rank and world_size, with rank the smaller, or neither.")
    shuffle = dataset.split == TRAIN if shuffle is None else shuffle
    order = Order(batch_size, shuffle, seed, world_size)
    plan = dataset.plan(order, rank)
    workers = min(_spare_cores() if workers is None else workers, plan.most_workers)
    return Loader(
        plan,
        {"kind": type(dataset).__name__, **dataset.identity(), **order._asdict()},
        workers,
        pin_memory=torch.cuda.is_available() if pin_memory is None else pin_memory,
        persistent_workers=workers > 0,
        prefetch_factor=_PREFETCH if workers else None,
        multiprocessing_context=multiprocessing_context if workers else None,
    )


def own_rank() -> tuple[int, int]:
    """And the number of ranks. torchrun's variables tell both before the process group does."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


def _spare_cores() -> int:
    """This rank's share of the machine's cores, less one for training."""
    cores = cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return min(max(cores - 1, 1), _USUAL_WORKERS)


def _unchanged(batches: Any) -> Any:
    return batches
