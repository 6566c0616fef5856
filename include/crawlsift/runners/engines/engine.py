"""The contract of an engine. Queueing, retries and progress are not its work."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import ClassVar

from crawlsift.pipeline import Task
from crawlsift.storage.store import Store

Begin = Callable[[Task], Future[str]]
"""Starts `pipeline.work`. The future fails with BrokenExecutor if the worker dies."""


class Engine(ABC):
    is_remote: ClassVar[bool]

    slots: int
    """How many tasks it is given at once."""

    @abstractmethod
    def __init__(self, slots: int | None) -> None: ...

    @abstractmethod
    def prepare(self, store: Store, tasks: Sequence[Task]) -> Begin:
        """For the tasks of one stage."""

    @abstractmethod
    def cancel(self, future: Future[str]) -> None:
        """End a task that has begun."""

    @abstractmethod
    def close(self) -> None:
        """End whatever the engine itself has started."""
