"""The contract of an engine. Queueing, retries and progress are not its work."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from typing import ClassVar

from crawlsift.pipeline import Task
from crawlsift.storage.store import Store

Begin = Callable[[Task], Future[str]]
"""Starts `pipeline.work`. The future fails with BrokenExecutor if the worker dies."""

_CAUSE = re.compile(r"(Caused by)?:? ?[\w.]+(Error|Exception): ")


class Engine(ABC):
    setbacks: ClassVar[tuple[type[Exception], ...]]
    """The failures after which a task is tried again."""

    @abstractmethod
    def __init__(self, count: int | None) -> None:
        """With the number of workers that the user asked for, if any."""

    @abstractmethod
    def slots(self, store: Store, stage: str, tasks: Sequence[Task]) -> int:
        """How many of a stage's tasks it takes at once. With 0, the driver does them itself."""

    @abstractmethod
    def prepare(self, store: Store, tasks: Sequence[Task]) -> Begin:
        """For the tasks of one stage."""

    @abstractmethod
    def cancel(self, futures: Collection[Future[str]]) -> None:
        """End the tasks in progress, which are these."""

    @abstractmethod
    def close(self) -> None:
        """End whatever the engine itself has started."""


def gist(error: BaseException) -> str:
    """An engine's errors may come with pages of its own stack."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    causes = [line for line in lines if _CAUSE.match(line)]
    return (causes[-1:] or lines or [type(error).__name__])[0]
