"""The graph, declared once, and the four calls that any runner drives it with.

    done = [start(...)]
    for stage in STAGES:
        done = [work(store, task) for task in plan(store, stage, done)]
    publish(store, done)

Everything that they pass one another is an address in the store.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, TypedDict

from pydantic import ValidationError

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import Recipe
from crawlsift.releases.pointer import RELEASES, folder_of
from crawlsift.releases.release import DEFAULT_NAME, Release
from crawlsift.stages.dedup.cluster import Cluster
from crawlsift.stages.dedup.earlier import earlier_names, earlier_releases, required_releases
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.dedup.index import Index
from crawlsift.stages.dedup.match import Match
from crawlsift.stages.dedup.sentences import Repeats, Sentences
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.discover import crawl_id, discover
from crawlsift.stages.extract import Extract
from crawlsift.stages.filter import Filter
from crawlsift.stages.publish.commit import commit
from crawlsift.stages.publish.copy import Copy
from crawlsift.stages.run import RUNS, WORK, Manifest, Part, Run, RunState, Sources
from crawlsift.stages.select import Select
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.validate.checkpoint import Checkpoint
from crawlsift.stages.validate.inspect import Inspect
from crawlsift.storage.failures import attempt
from crawlsift.storage.files import DamagedFileError, Stored
from crawlsift.storage.store import Store

GRAPH: dict[str, Sequence[type[Stage]]] = {
    "extract": [Extract],
    "filter": [Filter, Select],
    "dedup": [Index, Match, Elect, Cluster, Sentences, Repeats, Write],
    "validate": [Inspect, Checkpoint],
    "publish": [Copy],
}
STAGES = {stage.name: stage for group in GRAPH.values() for stage in group}

MOST_TASKS = 1024
"""Airflow's default limit on mapped tasks. Beyond it, a task takes several shards."""


class Task(TypedDict):
    address: str
    label: str


class _Assignment(Stored):
    run: str
    stage: str
    siblings: int
    shards: list[dict[str, Any]]


class _Receipt(Stored):
    run: str
    stage: str
    siblings: int
    parts: list[Part]


def start(
    store: Store,
    inputs: Sequence[str],
    recipe: Recipe,
    name: str | None = None,
    max_files: int | None = None,
    *,
    can_wait: bool = False,
) -> str:
    """Check what was asked for and find its files.

    A runner that `can_wait` polls `awaited` before dedup, for the crawls of `dedup.since`.
    Otherwise the releases to deduplicate against must exist already.
    """
    # A blank one, from a form or an unset variable, must not stand for the current folder.
    inputs = [text.strip() for text in inputs if text.strip()]
    crawls = {crawl_id(text) for text in inputs}
    name = name or (len(crawls) == 1 and crawls.pop()) or DEFAULT_NAME
    folder_of(name)
    models = {"crawlsift": version("crawlsift"), **recipe.models()}
    against = earlier_names(name, recipe)
    own_folders = (store.locate(WORK), store.locate(RELEASES))
    sources = Sources(files=discover(inputs, recipe.discover, max_files, own_folders))
    state = RunState(
        name=name,
        recipe=recipe,
        models=models,
        against=against,
        sources=sources.save(store, RUNS),
        manifests={},
    )
    if not (can_wait and recipe.dedup and recipe.dedup.since):
        required_releases(Run(store, state))
    return _Receipt(run=state.save(store, RUNS), stage="discover", siblings=1, parts=[]).save(
        store, RUNS
    )


def awaited(store: Store, done: Sequence[str]) -> list[str]:
    """The releases that the run's dedup needs, and that are not yet published."""
    return earlier_releases(collect(store, done))[1]


def plan(store: Store, stage: str, done: Sequence[str]) -> list[Task]:
    """A stage's tasks, once the previous stage's are done.

    There is always one, if only with nothing to do: Airflow takes an empty list for a reason to
    skip everything after it, and calls the run a success.
    """
    run = collect(store, done)
    address = run.state.save(store, RUNS)
    # A crawl's shards together would not fit in memory, and dealing them out needs their number.
    with attempt("write a temporary file"), TemporaryFile("w+") as spool:
        total = 0
        for shard in STAGES[stage].plan(run):
            print(json.dumps([shard.label(), shard.model_dump(mode="json")]), file=spool)
            total += 1
        spool.seek(0)
        count, tasks = min(total, MOST_TASKS) or 1, []
        for number in range(count):
            share = (number + 1) * total // count - number * total // count
            own = [json.loads(line) for line in islice(spool, share)]
            dumps = [dump for _, dump in own]
            assignment = _Assignment(run=address, stage=stage, siblings=count, shards=dumps)
            label = (own and own[0][0]) or str(number)
            label += f" and {share - 1} more" * (share > 1)
            tasks.append(Task(address=assignment.save(store, RUNS), label=label))
    return tasks


def work(store: Store, task: Task) -> str:
    """Do a task's shards, skipping those that any run has finished."""
    assignment = _Assignment.load(store, task["address"])
    shards = map(STAGES[assignment.stage].model_validate, assignment.shards)
    try:
        parts = [_finished(store, shard) or _work(store, shard) for shard in shards]
    except DamagedFileError as error:
        if not error.key.startswith(f"{WORK}/"):
            raise CrawlsiftError(str(error)) from None
        # Without the file its part counts as unfinished.
        store.delete(error.key)
        raise CrawlsiftError(f"{error} Start the run again to rebuild it.") from None
    return _Receipt(**assignment.model_dump(exclude={"shards"}), parts=parts).save(store, RUNS)


def publish(store: Store, done: Sequence[str]) -> Release:
    return commit(collect(store, done))


def preload() -> None:
    """Make the slow import that the checkpoint would otherwise keep every core waiting for."""
    import_module("crawlsift.stages.validate.expectations")


def _work(store: Store, shard: Stage) -> Part:
    space = Workspace(store, shard.address())
    shard.work(space)
    part = space.part()
    # Written last, so that it vouches for the files.
    store.put(_part_key(shard), part.model_dump_json().encode())
    return part


def _finished(store: Store, shard: Stage) -> Part | None:
    with suppress(ValidationError):
        part = Part.model_validate_json(store.get(_part_key(shard)) or b"")
        if all((entry := store.entry(file.key)) and entry.size == file.size for file in part.files):
            return part
    return None


def _part_key(shard: Stage) -> str:
    return f"{shard.address()}/part.json"


def collect(store: Store, done: Sequence[str]) -> Run:
    """The run, with the manifest of the stage that has just ended."""
    receipts = [_Receipt.load(store, address) for address in done]
    if not receipts or len(receipts) != receipts[0].siblings:
        raise CrawlsiftError("Some tasks of the previous stage left no result: run them again.")
    manifest = Manifest(parts=[part for receipt in receipts for part in receipt.parts])
    return Run.open(store, receipts[0].run).after(receipts[0].stage, manifest)
