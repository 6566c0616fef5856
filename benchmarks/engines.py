"""What Ray and Spark add to a run, once they have started, on this machine's cores.

    python engines.py DATA FOLDER ENGINES

ENGINES is the folder that scripts/make_engines.py has filled. The WARCs are the rehearsal's first,
made in FOLDER once. Every engine has done the sample before it is timed, so its workers have
started and loaded their code: the local engine's too. The times are wall times, so the machine
must be quiet.
"""

import os
import sys
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import loky

from crawlsift import pipeline
from crawlsift.jobs import ingest
from crawlsift.recipe import load_recipe
from crawlsift.runners.variables import having_variables
from crawlsift.runners.workers import open_workers
from crawlsift.storage.sources import open_store
from measuring import arguments, show
from rehearsal_crawl import warcs

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from clusters import ray_cluster, spark_variables
from processes import with_path


@contextmanager
def started(engine, scratch):
    cores = loky.cpu_count()
    if engine == "ray":
        cluster = ray_cluster(cores)
    else:
        cluster = nullcontext(spark_variables(scratch, cores) if engine == "spark" else {})
    with (
        cluster as variables,
        having_variables(variables),
        open_workers(engine, None, progress=False) as team,
    ):
        yield team


def timed_run(team, inputs):
    with TemporaryDirectory() as folder:
        store, start = open_store(folder), time.perf_counter()
        done = team.run(store, ingest.GRAPH, ingest.start(store, inputs, load_recipe()))
        manifest = pipeline.publish(store, done).version.manifest
        return time.perf_counter() - start, manifest


def measure(engine, inputs, runs):
    """The seconds that it takes to start, those of its best run, and what it published."""
    start = time.perf_counter()
    with TemporaryDirectory() as scratch, started(engine, Path(scratch)) as team:
        timed_run(team, ["sample"])
        starting = time.perf_counter() - start
        seconds, manifests = zip(*(timed_run(team, inputs) for _ in range(runs)), strict=True)
    return starting, min(seconds), set(manifests)


def main(data, folder, engines, files, mebibytes, runs):
    inputs = list(map(str, warcs(data, folder, files, mebibytes << 20)))
    packages = Path(engines, "packages").resolve()
    results = {"local": measure("local", inputs, runs)}
    sys.path.insert(0, str(packages))
    os.environ |= with_path(packages)
    results |= {engine: measure(engine, inputs, runs) for engine in ("ray", "spark")}
    _, local, same = results["local"]
    rows = [
        [engine, f"{starting:.0f}", f"{seconds:.1f}", f"{seconds / local - 1:+.1%}", own == same]
        for engine, (starting, seconds, own) in results.items()
    ]
    heading = ["Engine", "Start and sample, s", "Run, s", "Added", "Same bytes"]
    show(f"{files} WARCs of {mebibytes:,} MiB on {loky.cpu_count()} cores", heading, rows)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "folder", "engines", files=2, mebibytes=1024, runs=1))
