"""A Ray cluster: the one that this process is connected to, or else the one at RAY_ADDRESS."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any

import ray
from ray import exceptions

from crawlsift.errors import CrawlsiftError
from crawlsift.runners.engines.cluster import Cluster, require_listening
from crawlsift.runners.engines.engine import gist

_DEATHS = (
    exceptions.WorkerCrashedError,
    exceptions.OutOfMemoryError,
    exceptions.NodeDiedError,
    exceptions.LocalRayletDiedError,
    exceptions.ObjectLostError,
)


class Ray(Cluster):
    def __init__(self, count: int | None) -> None:
        super().__init__(count)
        self._is_own = not ray.is_initialized()
        if self._is_own:
            _connect(os.environ.get("RAY_ADDRESS", ""))
        self._remote = ray.remote(num_cpus=1, max_retries=0)(lambda function: function())
        self._calls: set[Any] = set()

    def call(self, function: Callable[[], str], label: str) -> str:
        call = self._remote.options(name=f"crawlsift {label}").remote(function)
        self._calls.add(call)
        try:
            return str(ray.get(call))
        except _DEATHS as error:
            raise BrokenExecutor(gist(error)) from None
        except exceptions.RayError as error:
            raise CrawlsiftError(f"Ray could not run a task: {gist(error)}") from error
        finally:
            self._calls.remove(call)

    def interrupt(self) -> None:
        for call in list(self._calls):
            ray.cancel(call, force=True)

    def close(self) -> None:
        super().close()
        if self._is_own:
            ray.shutdown()


def _connect(address: str) -> None:
    if not address or address.startswith("http"):
        raise CrawlsiftError(
            "Set RAY_ADDRESS to the Ray cluster: ray://HOST:10001, or auto on one of its "
            "machines. Its dashboard's address will not do. In Python, ray.init() serves too."
        )
    if address not in ("auto", "local"):
        require_listening("RAY_ADDRESS", address, 10001)
    try:
        ray.init(address, logging_level=logging.WARNING)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        raise CrawlsiftError(f"Cannot join the Ray cluster at RAY_ADDRESS: {error}") from error
