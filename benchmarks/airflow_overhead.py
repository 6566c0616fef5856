"""What Airflow adds to the CPU time of a full-size WARC, on a real scheduler.

    python airflow_overhead.py DATA FOLDER

The DAG runs on files of one page, whose own cost is next to nothing. All of Airflow's processes are
counted: scheduler, API server, DAG processor, and each task with its DAG parsing and imports.
The WARC is the rehearsal's first, made in FOLDER once.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from crawlsift import pipeline, run
from crawlsift.jobs import ingest
from crawlsift.recipe import load_recipe
from crawlsift.storage.sources import open_store
from measuring import Stopwatch, arguments, show
from rehearsal_crawl import warcs
from running import run_stages

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from airflow_api import Airflow
from processes import AIRFLOW, background, free_ports

PER_FILE = ("extract", "filter")
CRAWL_FILES = 100_000


def tree_total(process, measure):
    """Over a process and its descendants, any of which may end meanwhile."""
    root, total = psutil.Process(process.pid), 0
    for each in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += measure(each)
    return total


def tree_cpu(process):
    """Processes that have ended count towards their parents."""
    return tree_total(process, lambda each: sum(each.cpu_times()[:4]))


def dag_runs(page, counts, scratch):
    """The CPU and wall seconds and the number of tasks, of a run on each count of files."""
    home, (port,) = scratch / "airflow", free_ports(1)
    environment = os.environ | {"CRAWLSIFT_AIRFLOW_HOME": str(home), "AIRFLOW_PORT": str(port)}
    with background([AIRFLOW, "up"], scratch / "log", env=environment) as process:
        airflow = Airflow.once_ready(f"http://127.0.0.1:{port}", home)
        airflow.trigger("gc", store=scratch / "warm").wait()
        for count in counts:
            inputs = [scratch / f"{number}.warc.gz" for number in range(count)]
            for path in inputs:
                path.write_bytes(page)
            form = {"store": scratch / f"store-{count}", "overrides": ["extract.new_ids=true"]}
            cpu, start = tree_cpu(process), time.perf_counter()
            ingested = airflow.trigger("ingest_crawl", inputs=inputs, **form)
            if ingested.wait() != "success":
                sys.exit(f"The DAG failed: {ingested.states()}")
            yield tree_cpu(process) - cpu, time.perf_counter() - start, len(ingested.tasks())


def main(data, folder, files):
    inputs, page = warcs(data, folder, 1), Path(data, "commoncrawl/2024-22.warc.gz")
    with TemporaryDirectory() as scratch:
        run("sample", Path(scratch, "warm"), workers=1)
        watch = Stopwatch()
        run_stages(open_store(Path(scratch, "store")), inputs, load_recipe(), watch)
        one, more = dag_runs(page.read_bytes(), (1, 1 + files), Path(scratch))
    warc, per_task = (
        sum(watch[stage] for stage in PER_FILE),
        (more[0] - one[0]) / (more[2] - one[2]),
    )
    most_tasks = len(ingest.STAGES) * pipeline.MOST_TASKS
    seconds = {
        "Extract and filter, without Airflow": warc,
        "One more task": per_task,
        "One more WARC, with tasks of its own": per_task * len(PER_FILE),
        "A WARC of a whole crawl, if every stage had 1,024 tasks": (
            per_task * most_tasks / CRAWL_FILES
        ),
        f"Once for a run: {one[2]} tasks, which took {one[1]:.0f} s": one[0],
    }
    rows = [[title, f"{cpu:.2f}", f"{cpu / warc:.1%}"] for title, cpu in seconds.items()]
    show("What Airflow adds", ["", "CPU seconds", "Of a 1 GiB WARC"], rows)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "folder", files=6))
