"""This machine's cores."""

import os
import signal
import time
from collections.abc import Collection, Sequence
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from threading import Thread

import loky

from crawlsift import pipeline
from crawlsift.runners.engines.engine import Begin, Engine
from crawlsift.stages.extract import Extract
from crawlsift.storage.store import Store


class _Process:
    """A pool of one, since a death in a larger pool would end every task in it."""

    def __init__(self) -> None:
        self._pool: loky.ProcessPoolExecutor | None = None
        self.latest: Future[str] | None = None

    def begin(self, store: Store, task: pipeline.Task) -> Future[str]:
        while True:
            # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in a user's script.
            self._pool = self._pool or loky.ProcessPoolExecutor(
                1, initializer=_die_with, initargs=(os.getpid(),)
            )
            try:
                future: Future[str] = self._pool.submit(pipeline.work, store, task)
            except BrokenExecutor:
                self.end()
            else:
                self.latest = future
                return future

    def end(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = self.latest = None


class Local(Engine):
    """By default a process for each core. They start when they are first needed."""

    setbacks = (BrokenExecutor,)

    def __init__(self, count: int | None) -> None:
        self._processes = [_Process() for _ in range(count or loky.cpu_count())]

    def slots(self, store: Store, stage: str, tasks: Sequence[pipeline.Task]) -> int:
        # Even a lone task needs a process of its own if a page could crash it.
        is_shared = len(self._processes) > 1 and (len(tasks) > 1 or stage == Extract.name)
        return len(self._processes) if is_shared else 0

    def prepare(self, store: Store, tasks: Sequence[pipeline.Task]) -> Begin:
        return partial(self._begin, store)

    def cancel(self, futures: Collection[Future[str]]) -> None:
        for process in self._processes:
            if process.latest in futures:
                process.end()

    def close(self) -> None:
        for process in self._processes:
            process.end()

    def _begin(self, store: Store, task: pipeline.Task) -> Future[str]:
        idle = (each for each in self._processes if not each.latest or each.latest.done())
        return next(idle).begin(store, task)


def _die_with(parent: int) -> None:
    """A run that is killed cannot end its workers."""
    # Ctrl-C reaches the whole process group, and what follows is for the driver to decide.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
