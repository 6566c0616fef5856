"""What a file costs whatever its size, on SeaweedFS, at a tenth and at full size.

First a crawl of tiny files, whose stages run in one process, as for `crawlsift run --workers 1`.

Then the planning of a whole crawl from its real listing, each step in a process of its own, as
under Airflow. No WARC is read: every shard is found done, with a part like that of the real pages.
Dedup is off, since its parts must fit one another; whole_crawl.py works out what it adds.

The servers' programs must be on PATH, as for the tests.
"""

from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from crawlsift import pipeline
from crawlsift.jobs import ingest
from crawlsift.storage.files import sha256
from crawlsift.storage.sources import open_store
from measuring import arguments
from rehearsal_crawl import records
from rehearsal_meter import measured, show_costs, take_costs
from rehearsal_stack import BUCKET, CRAWL, STORAGE, Stack, in_new_process, recipe_with, serving
from running import run_stages

PLANNED = ("extract", "filter", "select", "write", "takedown", "inspect")
"""The stages that have shards without dedup, and those that take in their results."""
NO_DEDUP = "dedup=off"


def run_tiny_files(data, files):
    with serving(data, files) as overrides:
        store, recipe = open_store(f"{BUCKET}/tiny-{len(files)}"), recipe_with(overrides)
        in_new_process(run_stages, store, [CRAWL], recipe, measured)
    show_costs(f"{len(files):,} files of one page", take_costs())


def real_run(data, store):
    """Of all the real pages as one file."""
    warc = b"".join(path.read_bytes() for path in sorted(Path(data, "pages").iterdir()))
    with serving(data, [warc]) as overrides:
        _, done = run_stages(store, [CRAWL], recipe_with([*overrides, NO_DEDUP]), nullcontext)
    return pipeline.collect(store, done)


def part_like(real, _, address):
    """With names and checksums of its own, or equal strings would share their memory."""
    (part,) = real.manifest(address.split("/")[1]).parts
    own = [
        file.model_copy(
            update={"key": (key := f"{address}/{file.name}"), "sha256": sha256(key.encode())}
        )
        # Planning reads some excerpts.
        if file.kind != "excerpts"
        else file
        for file in part.files
    ]
    return part.model_copy(update={"files": own})


def measured_call(name, function, *more):
    with measured(name):
        return function(*more)


def plan_crawl(data, real, count):
    store, step = real.store, partial(in_new_process, measured_call)
    with serving(data, [b""] * count) as overrides:
        done = [step("discover", ingest.start, store, [CRAWL], recipe_with([*overrides, NO_DEDUP]))]
    for name, stage in ingest.STAGES.items():
        if name not in PLANNED:
            tasks = pipeline.plan(store, stage, done)
        else:
            tasks = step(f"plan_{name}", pipeline.plan, store, stage, done)
        if name == PLANNED[-1]:
            break
        with patch.object(pipeline, "finished_part", partial(part_like, real)):
            done = [pipeline.work(store, task) for task in tasks]
    show_costs(f"Planning {count:,} files", take_costs())


def main(data, files, listed):
    with TemporaryDirectory() as logs, Stack(Path(logs), only=STORAGE) as stack:
        stack.up()
        if files:
            pages = list(islice(records(data), files))
            for count in (files // 10, files):
                run_tiny_files(data, pages[:count])
        if listed:
            real = real_run(data, open_store(f"{BUCKET}/planned"))
            for count in (listed // 10, listed):
                plan_crawl(data, real, count)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", files=5_000, listed=100_000))
