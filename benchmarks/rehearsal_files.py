"""What a file costs whatever its size, on SeaweedFS, at a tenth and at full size.

First a crawl of tiny files, whose stages run in one process, as for `crawlsift run --workers 1`.

Then the planning of a whole crawl from its real listing, each step in a process of its own, as
under Airflow. No WARC is read: each shard is handed a part like that of the real pages.
Dedup's shuffle files have rows for every partition that they could, which makes the most to plan.

The servers' programs must be on PATH, as for the tests.
"""

from base64 import b64encode
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from crawlsift import pipeline
from crawlsift.jobs import ingest
from crawlsift.storage.files import sha256
from crawlsift.storage.sources import open_store
from measuring import arguments, in_new_process
from rehearsal_crawl import records
from rehearsal_meter import measured, show_costs, take_costs
from rehearsal_stack import BUCKET, CRAWL, STORAGE, Stack, recipe_with, serving
from running import run_stages

LAST_PLANNED = "inspect"
"""The stages after it have few shards, or no more than it has."""
SHUFFLE_BYTES = 16 << 20
"""Of each file. It decides only the rounds of `elect`, and is about a partition's pairs."""


def run_tiny_files(data, files):
    with serving(data, files) as overrides:
        store, recipe = open_store(f"{BUCKET}/tiny-{len(files)}"), recipe_with(overrides)
        in_new_process(run_stages, store, [CRAWL], recipe, measured)
    show_costs(f"{len(files):,} files of one page", take_costs())


def real_run(data, store):
    """Of all the real pages as one file."""
    warc = b"".join(path.read_bytes() for path in sorted(Path(data, "pages").iterdir()))
    with serving(data, [warc]) as overrides:
        _, done = run_stages(store, [CRAWL], recipe_with(overrides), nullcontext)
    return pipeline.collect(store, done)


def shuffles_of(shard):
    """For each shuffle file that it would write: its kind, and which partitions have rows."""
    hashes = [True] * getattr(shard, "partitions", 0)
    blocks = [True] * len(getattr(shard, "block_starts", ()))
    match shard.name:
        case "index":
            return [("digests", hashes), ("bands", hashes)]
        case "match":
            return [("pairs", hashes)]
        case "elect":
            return [("removals", blocks)] * len(shard.rounds)
        case "cluster":
            return [("verdicts", blocks)]
        case "sentences":
            own = [start == shard.block.first for start in shard.block_starts]
            return [("cuts", own), ("passages", hashes)]
        case "repeats":
            return [("cuts", blocks)]
    return []


def part_like(real, space, shard):
    """With names and checksums of its own, or equal strings would share their memory."""
    (part,) = real.manifest(shard.name).parts or [space.part()]

    def own(file, **changes):
        key = f"{space.folder}/{changes.get('name', file.name)}"
        return file.model_copy(update={"key": key, "sha256": sha256(key.encode()), **changes})

    for file in part.files:
        if file.kind == "excerpts":  # Planning reads some of these.
            space.adopt(file)
        elif file.kind == "fingerprints":
            space.adopt(own(file, rows=sum(each.rows for each in shard.documents)))
        elif not file.offsets:
            space.adopt(own(file))
    shuffle = real.manifest("index").files("bands")[0]
    for number, (kind, has_rows) in enumerate(shuffles_of(shard)):
        ends = np.cumsum([0, *has_rows]) * (SHUFFLE_BYTES // len(has_rows))
        offsets = b64encode(ends.astype("<u4").tobytes()).decode()
        space.adopt(own(shuffle, kind=kind, name=f"{kind}-{number:05}.shuffle", offsets=offsets))
    return part.model_copy(update={"files": space.part().files})


def measured_call(name, function, *more):
    with measured(name):
        return function(*more)


def plan_crawl(data, real, count):
    store, step = real.store, partial(in_new_process, measured_call)
    with serving(data, [b""] * count) as overrides:
        done = [step("discover", ingest.start, store, [CRAWL], recipe_with(overrides))]
    for name, stage in ingest.STAGES.items():
        tasks = step(f"plan_{name}", pipeline.plan, store, stage, done)
        if name == LAST_PLANNED:
            break
        with patch.multiple(
            pipeline, finished_part=lambda *_: None, _work=partial(part_like, real)
        ):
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
