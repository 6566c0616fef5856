"""What the engines of clusters share. Each task is one call, which a thread waits for."""

import socket
from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.pipeline import MOST_TASKS, Task, first_shard, work
from crawlsift.runners.engines import POLITE_DOWNLOADS
from crawlsift.runners.engines.engine import Begin, Engine
from crawlsift.runners.engines.errands import Errand, receipt_from
from crawlsift.stages.extract import Extract
from crawlsift.stages.validate.checkpoint import Checkpoint
from crawlsift.storage import web
from crawlsift.storage.store import Store

_CONCURRENT_READS = 8
_MOST_INTERRUPTIONS = 20
_CONNECT_SECONDS = 10


class Cluster(Engine):
    setbacks = (BrokenExecutor, TransientError)
    """Among many machines, one with a full disk or a bad link must not end the run."""

    def __init__(self, count: int | None) -> None:
        self._count = count
        self._threads = ThreadPoolExecutor(count or MOST_TASKS)

    @abstractmethod
    def call(self, function: Callable[[], str], label: str) -> str:
        """On one core of the cluster. Raises BrokenExecutor if its worker dies."""

    @abstractmethod
    def interrupt(self) -> None:
        """End this engine's calls, and nobody else's."""

    def slots(self, store: Store, stage: str, tasks: Sequence[Task]) -> int:
        # A checkpoint is little but a slow import, which the driver makes while it waits.
        if stage == Checkpoint.name:
            return 0
        if not self._count and stage == Extract.name and _any_download(store, tasks):
            return POLITE_DOWNLOADS
        # All of them, so that the cluster can grow to meet them.
        return self._count or MOST_TASKS

    def prepare(self, store: Store, tasks: Sequence[Task]) -> Begin:
        if not (shard := first_shard(store, tasks[0])):  # Nothing to do is not worth the journey.
            return lambda task: self._threads.submit(work, store, task)
        errand = Errand.of(store, tasks[0], shard)
        return lambda task: self._threads.submit(self._send, replace(errand, task=task))

    def cancel(self, futures: Collection[Future[str]]) -> None:
        # Over again, since a call may have been on its way.
        for _ in range(_MOST_INTERRUPTIONS):
            if not (futures := [each for each in futures if not (each.cancel() or each.done())]):
                return
            self.interrupt()
            wait(futures, 0.5)

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def _send(self, errand: Errand) -> str:
        return receipt_from(self.call(errand.packed(), errand.task["label"]))


def _any_download(store: Store, tasks: Sequence[Task]) -> bool:
    """Inputs are in order of address, so URLs that begin no task are all within one."""
    with ThreadPoolExecutor(_CONCURRENT_READS) as pool:
        return any(
            isinstance(shard, Extract) and shard.source.address.startswith(web.SCHEMES)
            for shard in pool.map(partial(first_shard, store), tasks)
        )


def require_listening(variable: str, address: str, default_port: int) -> None:
    """The clients themselves would go on trying for minutes. An address may hold a token."""
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        host, port = url.hostname or "", url.port or default_port
    except ValueError:
        raise CrawlsiftError(f"{variable} does not name a host and a port.") from None
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise CrawlsiftError(
            f"Nothing answers at {host}:{port}: {error.strerror or error}. Start the cluster, or "
            f"correct {variable}."
        ) from None
