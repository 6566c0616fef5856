"""Driving a job on any engine: its stages in order, retries, restarts and progress bars."""

import logging
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.runners.engines import engine_named
from crawlsift.runners.engines.engine import Engine, gist
from crawlsift.stages.stage import Stage
from crawlsift.storage.store import Store

_PATIENCE_SECONDS = 3
_MOST_DEATHS = 3
"""Of the workers that take one task. Any other of an engine's setbacks counts as one."""
_MOST_RESTARTS = 2

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workers:
    engine: Engine
    bars: Progress
    stages: Sequence[type[Stage]] = ()
    """Of the job in hand."""

    def run(self, store: Store, graph: pipeline.Graph, started: str) -> list[str]:
        """Take a job through its stages, and return the last one's receipts."""
        team = replace(self, stages=pipeline.stages_of(graph))
        with pipeline.ending_on_failure(store, [started]):
            restart = pipeline.restarter(store, started)
            for _ in range(_MOST_RESTARTS):
                try:
                    return team._go_round(store, started)
                except pipeline.StartAgainError:
                    _log.warning("One of the run's files is damaged. Going round again.")
                    restart()
            return team._go_round(store, started)

    def work(self, store: Store, stage: str, tasks: Sequence[pipeline.Task]) -> list[str]:
        bar = self.bars.add_task(stage, total=len(tasks))
        if not (slots := self.engine.slots(store, stage, tasks)):
            return [pipeline.work(store, task) for task in self.bars.track(tasks, task_id=bar)]
        with closing(self._share(store, stage, tasks, slots)) as ending:
            done = dict(self.bars.track(ending, len(tasks), task_id=bar))
        return [done[number] for number in range(len(tasks))]

    def _go_round(self, store: Store, started: str) -> list[str]:
        done = [started]
        for stage in self.stages:
            done = self.work(store, stage.name, pipeline.plan(store, stage, done))
        return done

    def _share(
        self, store: Store, stage: str, tasks: Sequence[pipeline.Task], slots: int
    ) -> Generator[tuple[int, str]]:
        """Each task's number and receipt, as it ends. The first failure ends them all."""
        begin = self.engine.prepare(store, tasks)
        waiting, failures = deque(range(len(tasks))), Counter[int]()
        busy: dict[Future[str], int] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < slots:
                    number = waiting.popleft()
                    busy[begin(tasks[number])] = number
                ended = wait(busy, _PATIENCE_SECONDS, FIRST_COMPLETED).done
                # Unless the work is about to end, this process has nothing better to do.
                if not ended:
                    pipeline.preload(self.stages)
                for future in ended:
                    number, error = busy.pop(future), future.exception()
                    if not isinstance(error, self.engine.setbacks):
                        yield number, future.result()
                        _log.info("%s: %d tasks left", stage, len(waiting) + len(busy))
                        continue
                    failures[number] += 1
                    _report(error, f"{stage} {tasks[number]['label']}", failures[number])
                    waiting.appendleft(number)
        finally:
            self.engine.cancel(busy)


@contextmanager
def open_workers(engine: str, count: int | None, *, progress: bool) -> Iterator[Workers]:
    """At most `count` tasks at once: by default, as many as the engine has cores for."""
    if count is not None and count < 1:
        raise CrawlsiftError(f"The number of workers must be 1 or more, not {count}.")
    console = Console(stderr=True)
    columns = SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn()
    shown = progress and console.is_terminal
    with (
        closing(engine_named(engine)(count)) as opened,
        Progress(*columns, TimeElapsedColumn(), console=console, disable=not shown) as bars,
    ):
        yield Workers(opened, bars)


def _report(error: BaseException, task: str, failures: int) -> None:
    if isinstance(error, TransientError):
        if failures == _MOST_DEATHS:
            raise error
        _log.warning("%s Trying %s again.", error, task)
    elif failures == _MOST_DEATHS:
        raise CrawlsiftError(
            f"{failures} workers died at {task}, perhaps for lack of memory. Run again, with fewer "
            f"workers if need be: finished work is kept. The last: {gist(error)}"
        )
    else:
        _log.warning("A worker died at %s. Another takes over.", task)
