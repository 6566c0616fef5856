"""The Compose file's services as processes with one task slot, and Common Crawl on loopback."""

import gzip
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from airflow_overhead import tree_cpu, tree_total
from crawlsift.recipe import load_recipe, parse_overrides
from crawlsift.stages.discover import spread
from measuring import show
from rehearsal_meter import METRICS, READINGS

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
from airflow_api import Airflow  # noqa: E402
from compose import Cluster  # noqa: E402
from processes import eventually, free_ports  # noqa: E402
from web_server import WebServer  # noqa: E402

CRAWL = "CC-MAIN-2025-33"
BUCKET = "s3://crawlsift"
STORAGE = ("seaweedfs", "s3", "bucket")
_LONGEST_RUN_SECONDS = 6 * 3600


class Stack(Cluster):
    """Once it is entered, this process and its children have the store's settings too."""

    def __init__(self, logs, only=None):
        logs.mkdir(parents=True, exist_ok=True)
        super().__init__(logs, WORKERS=1, WORKER_SLOTS=1)
        (port,) = free_ports(1)
        self.seaweed_ports["metricsPort"] = port
        plugins = self.folder / "plugins"
        plugins.mkdir()
        (plugins / "listener.py").symlink_to(HERE / "rehearsal_listener.py")
        given = self.services["worker"]["environment"]
        given["AIRFLOW__CORE__PLUGINS_FOLDER"] = str(plugins)
        os.environ.pop("AWS_PROFILE", None)
        os.environ.update({name: given[name] for name in given if name.startswith("AWS_")})
        os.environ |= {
            "AWS_ENDPOINT_URL": self.url("s3:8333"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parent / "include")]),
            METRICS: f"http://127.0.0.1:{port}/metrics",
            READINGS: str(self.folder / "readings"),
        }
        self.services = {name: self.services[name] for name in only or self.services}

    def run_dag(self, dag, **form):
        airflow = Airflow(self.url("api-server:8080"), self.secrets["UI_PASSWORD"])
        eventually(lambda: airflow.call("PATCH", f"/dags/{dag}", is_paused=False), 300)
        run = airflow.trigger(dag, **form)
        if run.wait(_LONGEST_RUN_SECONDS) != "success":
            failed = (task for task in run.tasks() if task["state"] == "failed")
            sys.exit("\n".join(run.log(task["task_id"], task["map_index"]) for task in failed))
        # Otherwise the next release would start it.
        airflow.call("PATCH", f"/dags/{dag}", is_paused=True)

    @contextmanager
    def showing_services(self, title):
        lasting = {name: each for (name, _), each in self.processes.items() if each.poll() is None}
        before = {name: tree_cpu(each) for name, each in lasting.items()}
        start = time.perf_counter()
        yield
        title += f", which took {time.perf_counter() - start:,.0f} s by the clock"
        rows = (
            [name, f"{tree_cpu(each) - before[name]:,.0f}", f"{_held(each) >> 20:,}"]
            for name, each in lasting.items()
        )
        show(f"{title}; load {os.getloadavg()[1]:.1f}", ["", "CPU seconds", "MiB afterwards"], rows)


def _held(process):
    return tree_total(process, lambda each: each.memory_full_info().pss)


@contextmanager
def serving(data, files):
    """The overrides under which CRAWL is these files, at keys from its real listing."""
    real = gzip.decompress(Path(data, f"listings/{CRAWL}.warc.paths.gz").read_bytes())
    keys = spread(sorted(real.decode().split()), len(files))
    with WebServer() as web:
        web.tagged = False  # It would read the whole file for each tag.
        web.files = dict(zip(keys, files, strict=True))
        web.files[f"crawl-data/{CRAWL}/warc.paths.gz"] = gzip.compress("\n".join(keys).encode())
        yield [f"discover.base={web.url}", f"discover.catalogue={web.url}/collinfo.json"]


def recipe_with(overrides):
    return load_recipe("default", parse_overrides(overrides))
