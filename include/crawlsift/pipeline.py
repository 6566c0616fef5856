"""The calls that any runner drives any job with.

    done = [job.start(store, ...)]
    for stage in stages_of(job.GRAPH):
        done = [work(store, task) for task in plan(store, stage, done)]
    publish(store, done)

Everything that they pass one another is an address in the store.
"""

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, Self, TypedDict, TypeVar

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.releases.release import Release
from crawlsift.stages import claims
from crawlsift.stages.parts import finished_part, seal
from crawlsift.stages.publish.commit import commit
from crawlsift.stages.run import Manifest, Part, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.validate.checkpoint import Checkpoint
from crawlsift.storage.failures import attempt
from crawlsift.storage.files import DamagedFileError, Stored
from crawlsift.storage.store import WORK, Store

T = TypeVar("T")

Graph = Mapping[str, Sequence[type[Stage]]]
"""A job's stages in order, in named groups."""

MOST_TASKS = 1024
"""Airflow's default limit on mapped tasks. Beyond it, a task takes several shards."""

_CONCURRENT_REQUESTS = 8
"""Every core waits while a stage is planned, and a request to S3 takes tens of milliseconds."""

_log = logging.getLogger(__name__)


class StartAgainError(CrawlsiftError):
    """Damage that no task can mend, but that starting the run again does."""

    @classmethod
    def after(cls, damage: DamagedFileError) -> Self:
        return cls(f"{damage} Start the run again (in Airflow, clear it): finished work is kept.")


class Task(TypedDict):
    address: str
    label: str


class _Assignment(Stored):
    run: str
    stage: str
    siblings: int
    shards: list[dict[str, Any]]

    def opened(self) -> Iterator[Stage]:
        return map(Stage.at(self.stage).model_validate, self.shards)


class _Receipt(Stored):
    run: str
    stage: str | None = None
    siblings: int = 1
    parts: list[Part] = []  # noqa: RUF012 (pydantic copies defaults)


def stages_of(graph: Graph) -> list[type[Stage]]:
    return [stage for group in graph.values() for stage in group]


def started(run: Run) -> str:
    """What a job's `start` returns, for its first stage to be planned from."""
    return _Receipt(run=run.save()).save(run.store, run.folder)


def restarter(store: Store, start: str) -> Callable[[], str]:
    """A call that writes again what a job's `start` wrote, for a runner to go round again from."""
    run = collect(store, [start])
    asked = {key: store.get(key) or b"" for key in run.state.saved.values()}

    def restart() -> str:
        for key, data in asked.items():
            store.put(key, data)
        return started(run)

    return restart


def plan(store: Store, stage: type[Stage], done: Sequence[str]) -> list[Task]:
    """A stage's tasks, once the previous stage's are done.

    There is always one, if only with nothing to do: Airflow takes an empty list for a reason to
    skip everything after it, and calls the run a success.
    """
    return _mending(store, done, partial(_plan, store, stage, done))


def work(store: Store, task: Task) -> str:
    """Do a task's shards, skipping those that any run has finished."""
    return _mending(store, [task["address"]], partial(_do, store, task))


def first_shard(store: Store, task: Task) -> Stage | None:
    """For a runner that treats some kinds of work differently."""
    address = task["address"]
    assignment = _mending(store, [address], partial(_Assignment.load, store, address))
    return next(assignment.opened(), None)


def collect(store: Store, done: Sequence[str]) -> Run:
    """The run, with the manifest of the stage that has just ended."""
    return _mending(store, done, partial(_collect, store, done))


def publish(store: Store, done: Sequence[str]) -> Release:
    try:
        release = _mending(store, done, lambda: commit(_collect(store, done)))
    except CrawlsiftError as error:
        if not isinstance(error, TransientError):
            end(store, done)
        raise
    end(store, done)
    return release


def end(store: Store, done: Sequence[str]) -> None:
    """Say that the run is over, well or badly, so that `gc` may take its work files."""
    claims.give_up(store, _folder_of(done[0]))


@contextmanager
def ending_on_failure(store: Store, done: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(CrawlsiftError):  # The store may be what failed.
            end(store, done)
        raise


def preload(stages: Sequence[type[Stage]] = (Checkpoint,)) -> None:
    """Make the slow import that a checkpoint would otherwise keep every core waiting for."""
    if Checkpoint in stages:
        import_module("crawlsift.stages.validate.expectations")


def _plan(store: Store, stage: type[Stage], done: Sequence[str]) -> list[Task]:
    run = _collect(store, done)
    address = run.save()
    # A crawl's shards together would not fit in memory, and dealing them out needs their number.
    with attempt("write a temporary file"), TemporaryFile("w+", encoding="utf-8") as spool:
        total, needed = 0, set()
        for shard in stage.plan(run):
            line = json.dumps([shard.label(), shard.model_dump(mode="json")], ensure_ascii=False)
            print(line, file=spool)
            needed |= {shard.address(), *claims.folders_named(line)}
            total += 1
        claims.claim(store, run.folder, needed)
        spool.seek(0)
        count = min(total, MOST_TASKS) or 1

        def assign(number: int, lines: list[str]) -> Task:
            own = list(map(json.loads, lines))
            dumps = [dump for _, dump in own]
            assignment = _Assignment(run=address, stage=stage.path(), siblings=count, shards=dumps)
            label = (own and own[0][0]) or str(number)
            label += f" and {len(own) - 1} more" * (len(own) > 1)
            return Task(address=assignment.save(store, run.folder), label=label)

        tasks: list[Task] = []
        with ThreadPoolExecutor(_CONCURRENT_REQUESTS) as pool:
            while numbers := range(count)[len(tasks) :][:_CONCURRENT_REQUESTS]:
                shares = ((n + 1) * total // count - n * total // count for n in numbers)
                tasks += pool.map(assign, numbers, (list(islice(spool, n)) for n in shares))
    addresses = [task["address"] for task in tasks]
    store.put(_plan_key(run.folder, stage.name), json.dumps(addresses).encode())
    return tasks


def _do(store: Store, task: Task) -> str:
    assignment = _Assignment.load(store, task["address"])
    folder, parts = _folder_of(assignment.run), []
    claims.renew(store, folder)
    for number, shard in enumerate(assignment.opened(), 1):
        title = f"{shard.name} {number} of {len(assignment.shards)} {shard.label()}".rstrip()
        address, since = shard.address(), time.monotonic()
        if part := finished_part(store, address):
            _log.info("%s: already done", title)
        else:
            part = _work(Workspace(store, address), shard)
            _log.info("%s: done in %.1f s", title, time.monotonic() - since)
        parts.append(part)
    return _Receipt(**assignment.model_dump(exclude={"shards"}), parts=parts).save(store, folder)


def _collect(store: Store, done: Sequence[str]) -> Run:
    with ThreadPoolExecutor(_CONCURRENT_REQUESTS) as pool:
        receipts = list(pool.map(partial(_Receipt.load, store), done))
    if not receipts or len(receipts) != receipts[0].siblings:
        raise CrawlsiftError("Some tasks of the previous stage left no result: run them again.")
    run = Run.open(store, receipts[0].run)
    if not receipts[0].stage:
        return run
    stage = Stage.at(receipts[0].stage)
    manifest = Manifest(parts=[part for receipt in receipts for part in receipt.parts])
    return stage.conclude(run.having(stage.name, manifest))


def _work(space: Workspace, shard: Stage) -> Part:
    shard.work(space)
    return seal(space)


def _mending(store: Store, within: Sequence[str], action: Callable[[], T]) -> T:
    """If the action finds a work file damaged, make its part again on the spot, and go on.

    The same shard gives the same bytes, so the run's manifests still hold.
    """
    remade = set()
    while True:
        try:
            return action()
        except DamagedFileError as error:
            if not error.key.startswith(f"{WORK}/"):
                raise CrawlsiftError(str(error)) from None
            address = claims.folder_holding(error.key)
            if address in remade:  # It came out differently, so later stages must be planned anew.
                raise StartAgainError.after(error) from None
            shard = _shard_at(store, _folder_of(within[0]), address)
            if not shard:
                store.delete(error.key)  # Without it, its part counts as unfinished.
                raise StartAgainError.after(error) from None
            _log.warning("%s Making it again.", error)
            _mending(store, within, partial(_work_anew, store, shard))
            remade.add(address)


def _work_anew(store: Store, shard: Stage) -> Part:
    return _work(Workspace(store, shard.address()), shard)


def _shard_at(store: Store, folder: str, address: str) -> Stage | None:
    """The shard of the run in this folder that makes the part at this address."""
    with suppress(DamagedFileError, ValueError):
        for key in json.loads(store.get(_plan_key(folder, address.split("/")[1])) or "[]"):
            for shard in _Assignment.load(store, key).opened():
                if shard.address() == address:
                    return shard
    return None


def _plan_key(folder: str, stage: str) -> str:
    return f"{folder}/plans/{stage}.json"


def _folder_of(key: str) -> str:
    return key.rpartition("/")[0]
