"""The engines on a real Ray and a real Spark."""

import json
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pyarrow as pa
import pytest

import crawlsift
from clusters import SHORT_LIVED_JAVA, ray_cluster, spark_variables
from corpus import by_id, prose, write_rows
from crawlsift import CrawlsiftError, pipeline
from crawlsift.jobs import ingest
from crawlsift.recipe import load_recipe
from crawlsift.runners.variables import having_variables
from crawlsift.stages.extract import Extract
from crawlsift.storage.sources import open_store
from processes import ROOT, eventually, with_path
from sifted import ROWS

pytestmark = [
    pytest.mark.servers,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]

STUMBLING = {"filter.custom": "unruly_steps.stumble"}
SECRET = "not-for-any-log"


@contextmanager
def _ray(folder):
    with ray_cluster(cores=2) as variables, having_variables(variables):
        import ray

        ray.init()
        yield Path(variables["RAY_TMPDIR"])
        ray.shutdown()


@contextmanager
def _spark(folder):
    variables = spark_variables(folder, cores=2) | {"PYSPARK_PYTHON": sys.executable}
    with having_variables(variables | SHORT_LIVED_JAVA):
        from pyspark.sql import SparkSession

        history = {"enabled": True, "dir": folder, "compress": False}
        settings = {f"spark.eventLog.{name}": str(value) for name, value in history.items()}
        with SparkSession.builder.config(map=settings).getOrCreate():
            yield folder


@pytest.fixture(scope="module", params=["ray", "spark"])
def cluster(request, engines, tmp_path_factory):
    """The engine's name, and the folder of its logs. This process is connected to it."""
    with pytest.MonkeyPatch.context() as patch, having_variables(with_path(engines / "packages")):
        patch.syspath_prepend(engines / "packages")
        start = {"ray": _ray, "spark": _spark}[request.param]
        with start(tmp_path_factory.mktemp(request.param)) as logs:
            yield request.param, logs


@pytest.fixture
def engine(cluster):
    return cluster[0]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The driver's current folder, with a module and inputs of the user's."""
    shutil.copy(Path(__file__).with_name("unruly_steps.py"), tmp_path)
    for number in range(2):
        write_rows(tmp_path / f"inputs/{number}.jsonl", [prose(number)])
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent)
        return crawlsift.run("sample", tmp_path_factory.mktemp("s"), overrides=STUMBLING, workers=1)


def from_docs(page, heading):
    """The first Python example under it."""
    section = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    return re.search(r"(?s)```python\n(.*?)```", section)[1]


def test_it_publishes_the_same_bytes_in_s3_though_a_worker_is_killed(
    cluster, sample, project, bucket, monkeypatch, caplog
):
    engine, logs = cluster
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    (project / "kill").touch()
    (project / "fail").touch()

    release = crawlsift.run("sample", bucket, overrides=STUMBLING, engine=engine)

    assert release.version.manifest == sample.version.manifest
    assert release.verify() == []
    assert caplog.text.count("A worker died at filter") == 1
    assert caplog.text.count("The disk is full. Trying filter") == 1
    logged = b"".join(path.read_bytes() for path in logs.rglob("*") if path.is_file())
    assert b"crawlsift" in logged
    assert SECRET.encode() not in logged + caplog.text.encode()


def test_a_mistake_is_not_retried_and_ends_the_other_tasks(engine, project):
    overrides = {"filter.custom": "unruly_steps.hang_or_refuse"}
    with pytest.raises(CrawlsiftError, match=r"^Mend your step\.$"):
        crawlsift.run("inputs", "store", recipe="extract", overrides=overrides, engine=engine)
    assert (project / "refusals").read_text() == "x"
    hanging = int((project / "hanging").readlink().name)
    eventually(lambda: not psutil.pid_exists(hanging), 60)


def test_a_dags_task_has_the_cluster_do_a_stage(engine, project, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(project))
    from crawlsift_airflow import clusters

    monkeypatch.setattr(clusters, "get_current_context", lambda: {"params": {"engine": engine}})
    store = open_store("store")
    tasks = pipeline.plan(store, Extract, [ingest.start(store, ["inputs"], load_recipe())])

    (bundle,) = json.loads(json.dumps(clusters.bundled(Extract.name, tasks)))
    run = pipeline.collect(store, [clusters.drive(store, bundle)])

    assert run.state == pipeline.collect(store, [pipeline.work(store, t) for t in tasks]).state
    assert run.manifest(Extract.name).tallies()["pages"] == 2


def test_it_reads_a_release_as_the_docs_say(engine, sample):
    names = {"release": sample}
    exec(from_docs("formats.md", {"ray": "With Ray Data", "spark": "With Spark"}[engine]), names)
    documents = names["documents"]
    rows = documents.take_all() if engine == "ray" else documents.toArrow().to_pylist()
    assert {row["id"]: row for row in rows} == by_id(sample.documents())


@pytest.mark.parametrize("cluster", ["spark"], indirect=True)
def test_spark_sifts_as_the_docs_say(cluster):
    from pyspark.sql import SparkSession

    given = pa.Table.from_pylist([row | {"own": [1, 2]} for row in ROWS])
    names = {"pages": SparkSession.active().createDataFrame(given)}
    exec(from_docs("extending.md", "In Spark"), names)
    assert names["sifted"].toArrow().to_pylist() == crawlsift.sift(given).to_pylist()
